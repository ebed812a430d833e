"""What is killed and when, while the customers keep coming."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2

from tests.faults.chaos.boundaries import AT_RANDOM, BOUNDARIES
from tests.faults.chaos.customers import Customer

AT_ONCE = 24  # a lease takes 10 to 15 s to expire, so many customers wait side by side
ROUND = [*BOUNDARIES, AT_RANDOM, AT_RANDOM]
OUTAGE = 2  # seconds


@contextmanager
def under_load(cluster, visits):
    """On leaving, nobody new arrives, and those who have begun finish their scripts."""
    closed = threading.Event()

    def arrive(visit):
        if not closed.is_set():
            Customer(http, visit).play()

    with (
        httpx2.Client(base_url=cluster.url, timeout=60) as http,
        ThreadPoolExecutor(AT_ONCE) as pool,
    ):
        arrivals = pool.map(arrive, visits)
        try:
            yield
        finally:
            closed.set()
        list(arrivals)  # raises what went wrong in a thread


def rage(cluster, rounds, dice):
    """Returns how often each fault happened."""
    faults = Counter()
    for left in reversed(range(rounds)):
        for moment in dice.sample(ROUND, len(ROUND)):
            time.sleep(dice.uniform(0, 1))
            cluster.kill(moment)
            faults[f"kills {'' if moment == AT_RANDOM else 'at: '}{moment}"] += 1
        # The last round ends with these, so no later kill can mend a process that they broke.
        if left % 4 == 0:
            for service in filter(None, [cluster.redis, cluster.postgres]):
                time.sleep(OUTAGE)
                service.crash()
                time.sleep(OUTAGE)
                service.start()
                faults[f"restarts of {type(service).__name__}"] += 1
    return faults
