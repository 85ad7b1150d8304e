"""Understand a person in a room."""
