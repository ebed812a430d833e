"""Replays tau2-bench's retail ground truth through the real gate.

    python -m tests.benchmarks.retail DIR [--mcp]

It plays the gold actions, the customer's confirmation and, where a limit needs it, a supervisor's
approval. No reader is involved, so it measures rules and tools, not language. With --mcp the store
is a real `counterhand mcp_server` process.
"""
