"""What `doctor` prints. A store adds its own checks by having a `diagnose` method."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol, runtime_checkable


class Verdict(StrEnum):
    OK = "ok"
    NOTE = "note"  # it works, with something missing
    FAIL = "FAIL"  # `doctor` exits 1


@dataclass(frozen=True)
class Finding:
    """People paste these into bug reports, so neither sentence may hold a secret."""

    verdict: Verdict
    detail: str
    remedy: str = ""


@runtime_checkable
class Diagnosable(Protocol):
    def diagnose(self) -> Iterable[Finding]:
        """It may call out, but changes nothing. What it raises is shown as a failure."""
