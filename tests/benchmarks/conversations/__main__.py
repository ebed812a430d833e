import importlib
import json
import os
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import mkdtemp

from filelock import FileLock, Timeout

from tests.benchmarks.conversations.api import Api
from tests.benchmarks.conversations.exchange import Exchange, write

parser = ArgumentParser(prog="python -m tests.benchmarks.conversations")
add = parser.add_argument
add("--retail", type=Path, metavar="DIR", help="default: $COUNTERHAND_EVAL_DATA/tau-retail")
add("--split", choices=["train", "test"], default="train")
add("--store", type=Path, nargs="+", metavar="FILE", help="another shop, as for import_data")
add("--scenarios", type=Path, metavar="FILE", help='lines of {"id", "customer", "scenario"}')
add("--tasks", nargs="+", default=[], metavar="ID", help="default: all")
add("--trials", type=int, default=1)
add("--no-key", action="store_true", help="the shop has no key, so the embedded reader reads")
folders = parser.add_mutually_exclusive_group()
folders.add_argument("--files", type=Path, metavar="DIR", help="other models answer, through DIR")
folders.add_argument("--out", type=Path, metavar="DIR", help="the Claude API answers")
options = parser.parse_args()

environ = dict(os.environ)  # the tests' settings clear it
if bool(options.store) != bool(options.scenarios) or (options.store and options.retail):
    parser.error("give either --retail, or --store with --scenarios")
if not (options.store or options.retail):
    if "COUNTERHAND_EVAL_DATA" not in environ:
        parser.error("give --retail, or set COUNTERHAND_EVAL_DATA")
    options.retail = Path(environ["COUNTERHAND_EVAL_DATA"]) / "tau-retail"
if options.trials < 1:
    parser.error("--trials must be at least 1")
if not (options.files or environ.get("ANTHROPIC_API_KEY")):
    parser.error("set ANTHROPIC_API_KEY, or have other models answer with --files DIR")

folder = (options.files or options.out or Path(mkdtemp(prefix="conversations-"))).resolve()
folder.mkdir(parents=True, exist_ok=True)
given = vars(options) | {"files": bool(options.files), "out": None}
given = json.dumps(given, default=lambda path: str(path.resolve()))
saved = folder / "options.json"
if saved.exists() and saved.read_text() != given:
    sys.exit(f"{folder} holds a run with other options: {saved.read_text()}")

os.environ.pop("COUNTERHAND_TEST_DATABASE_URL", None)
importlib.import_module("tests.benchmarks.configured")
runs = importlib.import_module("tests.benchmarks.conversations.runs")
shops = importlib.import_module("tests.benchmarks.conversations.shops")
try:
    with FileLock(folder / "run.lock", timeout=0):
        if options.store:
            shop = shops.Imported(options.store)
            scenarios = shops.read_scenarios(options.scenarios)
        else:
            shop = shops.Retail(options.retail)
            scenarios = shop.scenarios(options.split)
        scenarios = shops.choose(scenarios, options.tasks)
        exchange = Exchange(folder)
        runs.configure(environ, key=not options.no_key)
        run = runs.Run(exchange, shop, scenarios, options.trials)
        write(saved, given)
        run.finish(None if options.files else Api(exchange, environ))
except Timeout:
    sys.exit(f"Another process is playing the run in {folder}.")
except (shops.BadInput, Api.Failed) as error:
    sys.exit(str(error))
except KeyboardInterrupt:
    sys.exit(
        f"Stopped. To go on, run it again with {'--files' if options.files else '--out'} {folder}"
    )
