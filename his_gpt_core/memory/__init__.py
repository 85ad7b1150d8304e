"""What was observed, as intervals of time in SQLite."""
