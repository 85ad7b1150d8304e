"""Free, occupied and unknown space, and the routes through it."""
