"""Each speed beside its baseline, measured in one run."""
