"""Finding a model's files, and running it quickly on a CPU."""
