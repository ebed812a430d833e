import argparse
import json
import os
import shutil
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

from tests.benchmarks.peers.journeys import JOURNEYS
from tests.benchmarks.peers.stand_in import stand_in, take_counts
from tests.benchmarks.tables import print_table

PACKAGES = [
    "langchain==1.7.1",
    "langgraph==1.3.6",
    "langchain-anthropic==1.9.3",
    "langgraph-checkpoint-sqlite==3.2.0",
    "anthropic==2.25.0",
]
NO_TELEMETRY = {
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "ANTHROPIC_OPEN_TELEMETRY": "false",
    "OTEL_SDK_DISABLED": "true",
}
US, PEER, DELTA, FLOOR = "Counterhand", "LangGraph", "LangGraph, delta", "Bare SDK loop"


def install_peers(folder):
    """Returns the interpreter of a scratch environment that has them."""
    python = f"{folder}/peers/bin/python"
    subprocess.run([sys.executable, "-m", "venv", f"{folder}/peers"], check=True)
    uv = shutil.which("uv", path=Path(__file__).parents[3] / ".uv" / "bin")
    installer = (
        [uv, "pip", "install", "--python", python] if uv else [python, "-m", "pip", "install"]
    )
    subprocess.run([*installer, "--quiet", *PACKAGES], check=True, stdout=sys.stderr)
    return python


def measure(repeats, delay):
    """The agents take turns, so that whatever else the machine does falls on all alike."""
    runs = defaultdict(list)
    with TemporaryDirectory() as folder, stand_in(delay) as url, ExitStack() as stack:
        peer = [install_peers(folder), "-m", f"{__package__}.peer_agents"]
        commands = {US: [sys.executable, "-m", f"{__package__}.ours", url]}
        commands |= {name: [*peer, name, url, folder] for name in (PEER, DELTA, FLOOR)}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        agents = {
            name: stack.enter_context(
                subprocess.Popen(command, env=os.environ | NO_TELEMETRY, **pipes)
            )
            for name, command in commands.items()
        }
        for journey in JOURNEYS:
            for repeat in range(-1, repeats):  # the first is a warm-up
                for name, agent in agents.items():
                    print(journey, file=agent.stdin, flush=True)
                    line, counts = agent.stdout.readline(), take_counts(url)
                    if not line or counts["errors"]:
                        sys.exit(f"{name} failed on the journey “{journey}”.")
                    if repeat >= 0:
                        runs[name, journey].append(json.loads(line) | counts)
    return {key: summarise(each) for key, each in runs.items()}


def summarise(runs):
    means = {key: fmean(run[key] for run in runs) for key in runs[0]}
    return means | {"cpu": median(run["cpu"] for run in runs)}


def main():
    parser = argparse.ArgumentParser(description="Counterhand beside LangGraph.")
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--delay", type=float, default=0, help="seconds for each model call")
    options = parser.parse_args()
    results = measure(options.repeats, options.delay)

    def cell(name, key, unit=1, digits=1):
        return " / ".join(f"{results[name, each][key] / unit:.{digits}f}" for each in JOURNEYS)

    print_table(
        f"Beside the peers ({' / '.join(JOURNEYS)})",
        ["", "Model calls", "kB sent to the model", "CPU a turn, ms", "kB stored, 20 turns"],
        [
            [
                name,
                cell(name, "model_calls", digits=0),
                cell(name, "request_bytes", 1000),
                cell(name, "cpu"),
                f"{results[name, '20 turns']['storage'] / 1000:.0f}",
            ]
            for name in (US, PEER, DELTA, FLOOR)
        ],
    )
    ratios = {
        key: fmean(results[US, each][key] / results[PEER, each][key] for each in JOURNEYS)
        for key in ("model_calls", "request_bytes", "cpu")
    }
    ratios["storage"] = results[US, "20 turns"]["storage"] / results[DELTA, "20 turns"]["storage"]
    print(json.dumps({key: round(ratio, 3) for key, ratio in ratios.items()}))


main()
