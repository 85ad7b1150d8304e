"""The query language: its types, operators and executor, and watches. See docs/queries.md."""
