"""python -m tests.faults.disobedient N [FIRST_SEED]: N conversations with a disobedient model."""

import argparse
import gc
import importlib
import logging
import sys
import time
from collections import Counter


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversations", type=int)
    parser.add_argument("first_seed", type=int, nargs="?", default=0)
    asked = parser.parse_args()
    importlib.import_module("tests.benchmarks.scratch")  # starts Django, which the next line needs
    from tests.faults.disobedient.run import open_planted_shop, play

    logging.disable(logging.WARNING)
    open_planted_shop()
    gc.set_threshold(50_000)  # the default spends much of the run walking over Django
    totals = Counter()
    seeds = range(asked.first_seed, asked.first_seed + asked.conversations)
    for seed, counts, violations in play(seeds):
        totals.update(counts, violations=len(violations))
        for violation in violations:
            print(f"seed {seed}: {violation}", flush=True)
        if totals["conversations"] % 500 == 0:
            print(f"so far, in {time.process_time():.0f} s: {dict(totals)}", file=sys.stderr)
    for name, count in sorted(totals.items()):
        print(f"{count:8} {name}")
    print(f"{time.process_time():8.0f} seconds of CPU")
    return 1 if totals["violations"] else 0


if __name__ == "__main__":
    sys.exit(main())
