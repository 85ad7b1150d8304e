"""The networks that read a body's motion."""
