"""Benchmarks, judges and baselines."""
