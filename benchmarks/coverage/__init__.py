"""Coverage of each default interval: `python -m benchmarks.coverage`."""
