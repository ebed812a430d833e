import argparse
import json
import subprocess
import sys
from contextlib import ExitStack

import tests.benchmarks.configured  # noqa: F401
from tests.benchmarks.scale.commands import time_commands
from tests.benchmarks.shops import MODES, SCALED, scratch_services
from tests.benchmarks.tables import print_table
from tests.cast import store_data
from tests.servers import environment

MESSAGES, PRODUCTS, ALLOWED = 1_000_000, 100_000, 2


class Shop:
    def __init__(self, stack, mode, share):
        folder, services = stack.enter_context(scratch_services(mode))
        self.env = environment(folder, COUNTERHAND_CONVERSATIONS_PER_MINUTE="1000", **services)
        sizes = [str(round(size * share)) for size in (MESSAGES, PRODUCTS)]
        command = [sys.executable, "-m", f"{__package__}.shop", *sizes]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = stack.enter_context(subprocess.Popen(command, env=self.env, **pipes))

    def hear(self):
        return json.loads(self.process.stdout.readline() or sys.exit("The shop's process failed."))

    def tour(self):
        print(file=self.process.stdin, flush=True)
        return self.hear()


def compare(mode, options):
    with ExitStack() as stack:
        shops = [Shop(stack, mode, options.share / divisor) for divisor in (10, 1)]
        built = [shop.hear() for shop in shops]
        # They take turns, so that whatever else the machine does falls on both alike.
        tours = [[shop.tour() for shop in shops] for _ in range(options.tours)]
        commands = [time_commands(shop.env, store_data()) for shop in shops]
    sizes = ", ".join(f"{count:,} {name}" for name, count in built[1]["counts"].items())
    database = "PostgreSQL" if mode == SCALED else "SQLite"
    rows = []
    for label in tours[0][1]:
        small, large = (min(pair[size][label] for pair in tours) for size in (0, 1))
        verdict = "missed" if large > ALLOWED * small else ""
        rows.append([label, f"{small:.1f}", f"{large:.1f}", f"{large / small:.1f}", verdict])
    header = ["", "A tenth, ms", "All, ms", "Ratio", f"Over {ALLOWED}"]
    print_table(f"At scale on {database}: {sizes}", header, rows)
    print("Not timed:", ", ".join(built[1]["missed"]))
    print_table(
        f"Commands on {database}",
        ["", "A tenth, s", "All, s", "A tenth, MB", "All, MB"],
        [
            [name, f"{small[0]:.1f}", f"{large[0]:.1f}", round(small[1]), round(large[1])]
            for (name, small), large in zip(commands[0].items(), commands[1].values(), strict=True)
        ],
    )


def main():
    parser = argparse.ArgumentParser(description="Counterhand on a large shop and a tenth of it.")
    parser.add_argument("--mode", choices=MODES, action="append")
    parser.add_argument("--share", type=float, default=1, help="of the full size")
    parser.add_argument("--tours", type=int, default=5)
    options = parser.parse_args()
    for mode in options.mode or MODES:
        compare(mode, options)


main()
