"""Many customers at once, over real HTTP and sockets: `python -m tests.benchmarks.load`."""
