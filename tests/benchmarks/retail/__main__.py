import importlib
import sys
from pathlib import Path

FILES = ("db.json", "tasks.jsonl", "must_refuse.jsonl")

if len(sys.argv) != 2:
    sys.exit("usage: python -m tests.benchmarks.retail DIR")
folder = Path(sys.argv[1])
if missing := [name for name in FILES if not (folder / name).is_file()]:
    sys.exit(f"{folder} has no {', '.join(missing)}")

importlib.import_module("tests.benchmarks.scratch")
passed, failures, skipped = importlib.import_module("tests.benchmarks.retail.replay").replay(folder)
for category, count in sorted(skipped.items()):
    print(f"skipped {count} of {category}: a quirk of that shop")
print(*failures, f"{passed} passed, {len(failures)} failed", sep="\n")
sys.exit(bool(failures))
