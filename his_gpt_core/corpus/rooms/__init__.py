"""Generated rooms, and simulated scans of them."""
