import subprocess
import sys

from django.conf import settings


def test_every_task_and_refusal_of_the_retail_benchmark_replays(outside_data):
    command = [sys.executable, "-m", "tests.benchmarks.retail", outside_data / "tau-retail"]
    done = subprocess.run(command, cwd=settings.ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.endswith("\n313 passed, 0 failed\n")
