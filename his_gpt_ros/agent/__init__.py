"""The agent node."""
