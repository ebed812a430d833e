import importlib
import sys
from argparse import ArgumentParser
from pathlib import Path

FILES = ("db.json", "tasks.jsonl", "must_refuse.jsonl")

parser = ArgumentParser(prog="python -m tests.benchmarks.retail")
parser.add_argument("folder", type=Path, metavar="DIR")
parser.add_argument("--mcp", action="store_true", help="reach the store through `mcp_server`")
options = parser.parse_args()
if missing := [name for name in FILES if not (options.folder / name).is_file()]:
    sys.exit(f"{options.folder} has no {', '.join(missing)}")

importlib.import_module("tests.benchmarks.scratch")
replay = importlib.import_module("tests.benchmarks.retail.replay").replay
passed, failures, skipped = replay(options.folder, mcp=options.mcp)
for category, count in sorted(skipped.items()):
    print(f"skipped {count} of {category}: a quirk of that shop")
print(*failures, f"{passed} passed, {len(failures)} failed", sep="\n")
sys.exit(bool(failures))
