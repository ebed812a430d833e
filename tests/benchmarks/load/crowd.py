"""The stages of a load run. Each active customer writes once in every period."""

import asyncio
import random
import time
from dataclasses import dataclass

from tests.benchmarks.load.customers import Customer
from tests.benchmarks.peers.journeys import CANCEL, PERSON, SCRIPT, STATUS
from tests.benchmarks.peers.stand_in import take_counts
from tests.benchmarks.shops import cpu_seconds

PERIOD = 20
PROBES = 10  # of each kind
# None needs a look-up, so the model calls behind each reply are known.
QUESTIONS = [
    STATUS,
    "Do you deliver on Saturdays?",
    "Can I see the tracking for A1001?",
    "Remind me when A1001 arrives?",
]


@dataclass
class Stage:
    active: int
    waits: list[float]
    waits_per_call: list[float]
    cpu: float  # of the product's processes, in seconds
    told_busy: int
    turned_away: int

    def within(self, share, *, per_call=False):
        waits = sorted(self.waits_per_call if per_call else self.waits)
        return waits[int(share * (len(waits) - 1))]


class Crowd:
    def __init__(self, server, model_url, sockets):
        self.server, self.model_url, self.dice = server, model_url, random.Random(0)
        self.everyone = [Customer(server.port, number) for number in range(sockets)]
        self.writers, self.probes = self.everyone[: -3 * PROBES], self.everyone[-3 * PROBES :]

    async def arrive(self):
        door = asyncio.Semaphore(8)

        async def enter(customer):
            async with door:
                await customer.arrive()

        await asyncio.gather(*map(enter, self.everyone))
        for customer in self.probes[:PROBES]:
            await customer.ask(CANCEL)

    async def stage(self, active, rounds=1, meanwhile=None):
        writers, waits, calls = self.writers[:active], [], []
        take_counts(self.model_url)
        before, began = self._totals(), time.monotonic()

        async def write(customer):
            offset = self.dice.uniform(0, PERIOD)
            for turn in range(rounds):
                await asyncio.sleep(began + offset + turn * PERIOD - time.monotonic())
                # The same reply twice in a row would count as a failure.
                text = self.dice.choice([each for each in QUESTIONS if each != customer.last_sent])
                waits.append(await customer.ask(text))
                calls.append(SCRIPT[text].model_calls)

        await asyncio.gather(*map(write, writers), *([meanwhile] if meanwhile else []))
        counts = take_counts(self.model_url)
        assert not counts["errors"], "the stand-in was asked something that it has no answer to"
        assert counts["model_calls"] >= sum(calls), "the embedded reader answered for the model"
        grown = [after - start for start, after in zip(before, self._totals(), strict=True)]
        per_call = [wait / count for wait, count in zip(waits, calls, strict=True)]
        return Stage(len(writers), waits, per_call, *grown)

    async def probe(self):
        """Late in a stage: the longest that each urgent thing took."""

        async def confirm(customer):
            card = customer.frame["proposal"]["id"]
            await customer.post(f"actions/{card}/confirm/")
            await customer.until(lambda: customer.frame["cards"][card] == "done")

        async def press(customer):
            await customer.post("person/")
            await customer.until(lambda: customer.frame["control"] == "waiting")

        async def type_it(customer):
            await customer.send(PERSON)
            await customer.until(lambda: customer.frame["control"] == "waiting")

        async def timed(number, customer):
            await asyncio.sleep(PERIOD * self.dice.uniform(0.6, 1))
            started = time.monotonic()
            await [confirm, press, type_it][number // PROBES](customer)
            return time.monotonic() - started

        waits = await asyncio.gather(*(timed(*each) for each in enumerate(self.probes)))
        return [max(waits[start : start + PROBES]) for start in range(0, len(waits), PROBES)]

    async def check(self):
        await asyncio.sleep(3)  # a second reply would come from the sweeper's next round
        for customer in self.everyone:
            customer.check_order()
        for customer in self.writers:
            assert len(customer.said_by("agent")) == customer.sent, customer.messages

    def _totals(self):
        return [
            sum(map(cpu_seconds, self.server.processes.values())),
            sum(len(customer.said_by("system")) for customer in self.writers),
            sum(customer.turned_away for customer in self.everyone),
        ]
