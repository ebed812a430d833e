import os
import shutil
import sys
import time
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from random import Random
from tempfile import mkdtemp

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from tests.faults.chaos.cluster import open_cluster  # noqa: E402
from tests.faults.chaos.customers import plan_visits  # noqa: E402
from tests.faults.chaos.storm import ROUND, rage, under_load  # noqa: E402
from tests.faults.chaos.verdict import UNFINISHED, judge  # noqa: E402
from tests.servers import wait_for  # noqa: E402

MODES = ["embedded", "scaled"]
VISITS_A_ROUND = 150  # more than a fast machine gets through
RECOVERY = 120  # seconds


def run(mode, rounds, seed):
    """Returns whether every promise held. If not, the logs and the data are kept."""
    began, folder = time.monotonic(), Path(mkdtemp(prefix=f"counterhand-chaos-{mode}-"))
    print(f"{mode}: {rounds * len(ROUND)} kills, with logs in {folder}", flush=True)
    visits = plan_visits((rounds + 1) * VISITS_A_ROUND)
    with open_cluster(folder, visits, scaled=mode == "scaled") as cluster:
        with under_load(cluster, visits):
            faults = rage(cluster, rounds, Random(seed))
        with suppress(AssertionError):  # the verdict names whatever is left
            wait_for(lambda: time.sleep(1) or not cluster.sql(UNFINISHED), RECOVERY)
        verdict = judge(cluster, visits)
    counts = [*sorted(faults.items()), *verdict.counts.items()]
    lines = [f"\n{mode}, {time.monotonic() - began:.0f} s"]
    lines += [f"{count:6}  {what}" for what, count in counts]
    lines += [f"{len(verdict.violations):6}  violations", *verdict.violations]
    print("\n".join(lines), flush=True)
    if not verdict.violations:
        shutil.rmtree(folder)
    return not verdict.violations


parser = ArgumentParser(prog="make chaos ARGS=")
parser.add_argument("--mode", choices=MODES, help="default: both, side by side")
parser.add_argument("--rounds", type=int, default=10, help=f"of {len(ROUND)} kills, in each mode")
parser.add_argument("--seed", type=int, default=0, help="for the order and spacing of the kills")
options = parser.parse_args()
with ThreadPoolExecutor() as pool:
    runs = [
        pool.submit(run, mode, options.rounds, options.seed)
        for mode in MODES
        if options.mode in (None, mode)
    ]
sys.exit(0 if all(each.result() for each in runs) else 1)
