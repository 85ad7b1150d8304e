"""The simulated sensors behind each style of scan. `places` are where a sensor can stand."""
