"""A second `make run` beside a bare `django-admin check`: `python -m tests.benchmarks.startup`."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.request import urlopen

import tests.benchmarks.configured  # noqa: F401
from tests.benchmarks.tables import print_table
from tests.servers import free_port, wait_for

ROOT = Path(__file__).parents[2]
RUNS = 3


def check(env):
    started = time.perf_counter()
    command = [
        Path(sys.executable).with_name("django-admin"),
        "check",
        "--settings=config.settings",
    ]
    subprocess.run(command, env=env, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def make_run(env):
    """Until `/healthz` says that it can take a turn."""
    port, started = free_port(), time.perf_counter()

    def ready():
        assert server.poll() is None, "the demo did not start"
        with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/healthz"):
            return True
        return False

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    command = ["make", "run", f"ARGS=--port {port}"]
    with subprocess.Popen(command, cwd=ROOT, env=env, start_new_session=True, **quiet) as server:
        try:
            wait_for(ready, 300)
            return time.perf_counter() - started
        finally:
            os.killpg(server.pid, signal.SIGTERM)


def main():
    with TemporaryDirectory() as folder:
        env = os.environ | {"COUNTERHAND_DATA_DIR": folder, "ANTHROPIC_API_KEY": ""}
        # Nothing calls it: a key only makes the start load the SDK.
        keyed = env | {"ANTHROPIC_API_KEY": "none", "ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}
        first = make_run(env)
        runs = [(check(env), make_run(env), make_run(keyed)) for _ in range(RUNS)]
    bare, again, with_key = map(median, zip(*runs, strict=True))
    rows = {
        "django-admin check": bare,
        "make run, seeding the demo": first,
        "make run again": again,
        "make run again, with a key": with_key,
    }
    print_table(
        "Start-up",
        ["", "Seconds", "Times the check"],
        [[name, f"{seconds:.1f}", f"{seconds / bare:.1f}"] for name, seconds in rows.items()],
    )


if __name__ == "__main__":
    main()
