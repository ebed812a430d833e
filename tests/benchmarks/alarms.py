"""How often the embedded classifier overrules Claude, on messages that it was not trained on.

python -m tests.benchmarks.alarms
"""

from pathlib import Path

MESSAGES = Path(__file__).with_name("alarms.txt")  # model-written


def read_messages():
    """By kind, which the file gives in brackets above each group."""
    kinds = {}
    for line in MESSAGES.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            group = kinds.setdefault(line.strip("[]"), [])
        else:
            group.append(line)
    return kinds


def measure():
    """For each kind, how many messages hand off, and how many there are."""
    from support.agent.embedded.alarms import find_alarms

    return {
        kind: (sum(bool(find_alarms([text])) for text in texts), len(texts))
        for kind, texts in read_messages().items()
    }


if __name__ == "__main__":
    import tests.benchmarks.scratch  # noqa: F401

    for kind, (handed_off, total) in measure().items():
        print(f"{kind}: {handed_off} of {total} hand off")
