"""Every page, endpoint and command on a large shop and a tenth of it: `python -m tests.benchmarks.scale`.

It exits with 1 if a route or a command was not timed.
"""

import argparse
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from django.urls import get_resolver

import tests.benchmarks.configured  # noqa: F401
from config.asgi import sockets
from tests.benchmarks.scale.commands import Commands, our_commands
from tests.benchmarks.scale.stopwatch import Stopwatch, routes_in
from tests.benchmarks.shops import EMBEDDED, MODES, SCALED, scratch_services
from tests.benchmarks.tables import print_table
from tests.servers import environment

MESSAGES, PRODUCTS, ALLOWED = 1_000_000, 100_000, 2
DATABASES = {EMBEDDED: "SQLite", SCALED: "PostgreSQL"}
STARTED = time.monotonic()


class Shop:
    def __init__(self, stack, mode, share):
        folder, services = stack.enter_context(scratch_services(mode))
        env = environment(folder, COUNTERHAND_CONVERSATIONS_PER_MINUTE="1000", **services)
        env["ANTHROPIC_API_KEY"] = ""
        sizes = [str(round(size * share)) for size in (MESSAGES, PRODUCTS)]
        command = [sys.executable, "-m", f"{__package__}.shop", *sizes]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = stack.enter_context(subprocess.Popen(command, env=env, **pipes))
        stack.callback(self.process.kill)
        self.watch = Stopwatch()
        self.commands = Commands(env, self.watch)

    def wait_until_built(self):
        built = self._hear()
        self.counts, self.session = built["counts"], built["session"]

    def tour(self, name):
        print(name, file=self.process.stdin, flush=True)
        heard = self._hear()
        self.watch.times |= heard["times"]
        self.watch.routes.update(heard["routes"])
        self.watch.failures.update(heard["failures"])

    def _hear(self):
        return json.loads(self.process.stdout.readline() or sys.exit("The shop's process failed."))


def say(stage):
    print(f"{time.monotonic() - STARTED:4.0f} s  {stage}", file=sys.stderr, flush=True)


def time_commands(pair):
    for shop in pair:
        shop.tour("verify")
        shop.commands.time_all(shop.session)


def compare(database, small, large):
    """Prints the tables, and returns the rows that are over the target."""
    rows = [
        [label, f"{before:.1f}", f"{after:.1f}", f"{after / before:.2f}"]
        for label, after in large.watch.times.items()
        if (before := small.watch.times.get(label))
    ]
    sizes = ", ".join(f"{count:,} {name}" for name, count in large.counts.items())
    print_table(f"At scale on {database}: {sizes}", ["", "A tenth, ms", "All, ms", "Ratio"], rows)
    both = [small.commands, large.commands]
    print_table(
        f"Commands on {database}",
        ["", "A tenth, s", "All, s", "A tenth, MB", "All, MB"],
        [
            [name]
            + [f"{each.seconds[name]:.1f}" for each in both]
            + [round(each.megabytes.get(name, 0)) for each in both]
            for name in large.commands.seconds
            if name in small.commands.seconds
        ],
    )
    return [[database, *row] for row in rows if float(row[-1]) > ALLOWED]


def find_gaps(mode, shop, demo):
    patterns = [*get_resolver().url_patterns, *get_resolver("demo.urls").url_patterns]
    routes = {*routes_in([*patterns, *sockets])} - shop.watch.routes - demo.watch.routes
    commands = our_commands() - {*shop.commands.seconds, *demo.seconds}
    commands -= {"worker"} if mode == EMBEDDED else set()  # `serve` runs its own
    gaps = [f"NOT TIMED: /{route}" for route in routes]
    gaps += [f"NOT TIMED: counterhand {command}" for command in commands]
    return {*gaps, *(f"FAILED: {failure}" for failure in shop.watch.failures | demo.watch.failures)}


def main():
    parser = argparse.ArgumentParser(description="Counterhand on a large shop and a tenth of it.")
    parser.add_argument("--mode", choices=MODES, action="append")
    parser.add_argument("--share", type=float, default=1, help="of the full size")
    parser.add_argument("--tours", type=int, default=5)
    options = parser.parse_args()
    with ExitStack() as stack:
        say("Building the shops")
        pairs = {
            mode: [Shop(stack, mode, options.share / divisor) for divisor in (10, 1)]
            for mode in options.mode or MODES
        }
        shops = [shop for pair in pairs.values() for shop in pair]
        for shop in shops:
            shop.wait_until_built()
        say("Timing pages and endpoints")
        # They take turns, so that whatever else the machine does falls on all alike.
        for shop in shops * options.tours:
            shop.tour("everything")
        say("Timing the demo")
        demo = Commands(shops[0].commands.env, Stopwatch())
        with demo.watch.part("demo"):
            demo.time_demo()
        say("Timing commands, the databases side by side")
        with ThreadPoolExecutor() as pool:
            list(pool.map(time_commands, pairs.values()))
    say("Done")
    over = [row for mode, pair in pairs.items() for row in compare(DATABASES[mode], *pair)]
    times = {f"{name}, seeding": 1000 * s for name, s in demo.seconds.items()} | demo.watch.times
    print_table("The demo", ["", "ms"], [[label, f"{ms:.1f}"] for label, ms in times.items()])
    print_table(
        f"Over {ALLOWED} times as long, with ten times the data: {len(over)}",
        ["", "", "A tenth, ms", "All, ms", "Ratio"],
        over,
    )
    gaps = {gap for mode in pairs for shop in pairs[mode] for gap in find_gaps(mode, shop, demo)}
    if gaps:
        sys.exit("\n".join(sorted(gaps)))
    print("Every route and every command was timed.")


main()
