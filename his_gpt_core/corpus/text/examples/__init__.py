"""Model-written questions, each with its draft query. README.md has the conventions."""
