"""Plays whole conversations, with a model as the customer. See docs/conversations.md.

    python -m tests.benchmarks.conversations --retail DIR
    python -m tests.benchmarks.conversations --store FILE... --scenarios FILE.jsonl

Every request to a model becomes a file, which the Claude API or another model answers. A turn that
meets a request with no answer is rolled back, and is played again when the answer has come.
"""
