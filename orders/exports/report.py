"""What an import found and did, so that every row is imported or accounted for."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

SHOWN = 5
# Hears the stage ("reading", "checking" or "saving"), and how much of it is done, from 0 to 1.
Progress = Callable[[str, float], None]


@dataclass
class Report:
    kind: str
    rows: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)  # rows, by reason
    examples: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    columns: list[str] = field(default_factory=list)
    first: list[list[str]] = field(default_factory=list)

    def note(self, what: str, example: str) -> None:
        self.counts[what] += 1
        self._remember(what, example)

    def leave_out(self, why: str, example: str, rows: int = 1) -> None:
        self.left_out[why] += rows
        self._remember(why, example)

    def lines(self) -> list[str]:
        lines = [self._line(what, count) for what, count in self.counts.items()]
        if self.rows:
            left_out = self.left_out.total()
            lines.append(f"rows: {self.rows} ({self.rows - left_out} used, {left_out} left out)")
        return lines + [f"left out, {self._line(*each)}" for each in self.left_out.items()]

    def _remember(self, what: str, example: str) -> None:
        if len(self.examples[what]) < SHOWN:
            self.examples[what].append(example)

    def _line(self, what: str, count: int) -> str:
        examples = self.examples.get(what, [])
        lead = "such as " if len(examples) == SHOWN else ""
        return f"{what}: {count}" + (f" ({lead}{', '.join(examples)})" if examples else "")
