"""Answers that a language model writes, and the check on them."""
