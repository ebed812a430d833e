"""Runs the checks behind `doctor`. Each tries the real thing, and says how to mend it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from django.utils.module_loading import autodiscover_modules

# These subjects are printed first, and any others after them.
ORDER = "folder database broker worker encoder reranker model spending mail secrets address store stripe"


class Verdict(StrEnum):
    OK = "ok"
    NOTE = "note"  # it works, with something missing
    FAIL = "FAIL"  # `doctor` exits 1


@dataclass(frozen=True)
class Finding:
    """What a check found. People paste these into bug reports, so it must hold no secret."""

    verdict: Verdict
    detail: str
    remedy: str = ""


Examine = Callable[[], Iterable[Finding]]


@dataclass(frozen=True)
class Check:
    examine: Examine
    remedy: str
    needs: str


CHECKS = defaultdict[str, list[Check]](list, {subject: [] for subject in ORDER.split()})


def check(subject: str, *, remedy: str, needs: str = "") -> Callable[[Examine], Examine]:
    """Register a check. It may call out, but changes nothing.

    If it raises, that is shown as a failure with `remedy`. It is skipped if a check of the
    subject that it `needs` has raised.
    """

    def register(examine: Examine) -> Examine:
        CHECKS[subject].append(Check(examine, remedy, needs))
        return examine

    return register


def run_checks(*subjects: str) -> Iterator[tuple[str, Finding]]:
    """Yield each finding with its subject, for these subjects or else for all."""
    autodiscover_modules("health")
    broken = set()
    for subject in subjects or CHECKS:
        for each in CHECKS[subject]:
            if each.needs in broken:
                yield subject, Finding(Verdict.NOTE, f"Not checked without the {each.needs}.")
                continue
            try:
                for finding in each.examine():
                    yield subject, finding
            except Exception as error:
                broken.add(subject)
                detail = " ".join(str(error).split()) or repr(error)
                yield subject, Finding(Verdict.FAIL, detail, each.remedy)
