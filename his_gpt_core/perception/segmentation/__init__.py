"""Cutting a cloud into the floor, the walls and objects."""
