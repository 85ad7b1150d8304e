"""Giving each object a label and an embedding."""
