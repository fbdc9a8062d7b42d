"""The library's speed and memory against its peers: `python -m benchmarks.speed`."""
