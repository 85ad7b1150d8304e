"""Reads a generated sentence as queries. A word that no rule here takes leaves it unread."""
