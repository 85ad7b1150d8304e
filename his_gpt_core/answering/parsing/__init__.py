"""From a question's words to a Query."""
