"""Advice, plans and routes."""
