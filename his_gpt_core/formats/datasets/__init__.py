"""Published datasets, each in its own layout."""
