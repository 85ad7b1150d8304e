"""The networks that read a question."""
