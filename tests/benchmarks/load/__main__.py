import argparse
import asyncio
import gc
import resource

import tests.benchmarks.configured  # noqa: F401
from tests.benchmarks.load.crowd import PERIOD, Crowd
from tests.benchmarks.peers.our_shop import catalogue, shopper
from tests.benchmarks.peers.stand_in import stand_in
from tests.benchmarks.shops import MODES, running_shop
from tests.benchmarks.tables import print_table

ALLOWED = 1.25  # times the delay of its model calls, for 95% of replies
HEADER = ["Active", "A second", "Replies", "Median, s", "95%, s", "Longest, s"]
HEADER += ["CPU a reply, ms", "Told “busy”", "503"]


def store_for(sockets):
    shoppers = [shopper(f"shopper{number}", f"{number}A") for number in range(sockets)]
    return catalogue() | {
        part: [row for each in shoppers for row in each[part]] for part in ("customers", "orders")
    }


async def run(mode, crowd, options):
    await crowd.arrive()
    gc.freeze()  # or the generator's own pauses would count as waiting
    await crowd.stage(options.active // 5)  # a warm-up
    stages = [await crowd.stage(options.active, options.rounds)]

    def keeps_up(stage):
        return stage.within(0.95, per_call=True) <= ALLOWED * options.delay

    # Up while it keeps up, or down until it does.
    step = options.active // 2 if keeps_up(stages[0]) else -options.active // 4
    while keeps_up(stages[-1]) == keeps_up(stages[0]):
        if not 0 < stages[-1].active + step < len(crowd.writers):
            break
        stages.append(await crowd.stage(stages[-1].active + step))
    probing = asyncio.ensure_future(crowd.probe())
    stages.append(await crowd.stage(len(crowd.writers), meanwhile=probing))
    await crowd.check()

    print_table(
        f"Under load: {MODES[mode]}, {options.sockets} sockets, a model of {options.delay} s",
        HEADER,
        [
            [each.active, round(each.active / PERIOD), len(each.waits)]
            + [f"{each.within(share):.2f}" for share in (0.5, 0.95, 1)]
            + [round(each.cpu * 1000 / len(each.waits)), each.told_busy, each.turned_away]
            for each in stages
        ],
    )
    most = max((each.active for each in stages if keeps_up(each)), default=0)
    print(f"It kept 95% within {ALLOWED} times the model's time with up to {most} active.")
    print("No message or reply was lost, doubled or out of order.")
    confirmed, pressed, typed = probing.result()
    print(
        f"In the last stage a confirmation took at most {confirmed:.2f} s, and reaching the queue "
        f"for a person {pressed:.2f} s by the button and {typed:.2f} s in words.",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description="Counterhand under load.")
    parser.add_argument("--mode", choices=MODES, action="append")
    parser.add_argument("--sockets", type=int, default=2000)
    parser.add_argument("--active", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--delay", type=float, default=1, help="seconds for each model call")
    options = parser.parse_args()
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4 * options.sockets + 1024), most))
    for mode in options.mode or MODES:
        with stand_in(options.delay) as url:
            claude = {"ANTHROPIC_API_KEY": "none", "ANTHROPIC_BASE_URL": url}
            with running_shop(mode, store_for(options.sockets), **claude) as server:
                try:
                    asyncio.run(run(mode, Crowd(server, url, options.sockets), options))
                finally:
                    logged = [
                        line for line in server.log.read_text().splitlines() if line[:1] == "{"
                    ]
                    print(*[line for line in logged if '"status": 503' not in line][-20:], sep="\n")


main()
