"""Each person's recent motion and event log."""
