"""Counterhand beside LangGraph and a bare SDK loop: `python -m tests.benchmarks.peers`."""
