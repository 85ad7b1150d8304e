"""The renderer: from a query's result to a sentence or two."""
