"""Clouds and meshes of rooms."""
