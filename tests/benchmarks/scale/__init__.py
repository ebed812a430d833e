"""Every page, endpoint and command on a large shop and a tenth of it: `python -m tests.benchmarks.scale`."""
