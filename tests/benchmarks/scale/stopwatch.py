"""Keeps each thing's best time, the routes that were visited, and what failed."""

import time
import traceback
from contextlib import contextmanager
from math import inf


class Stopwatch:
    def __init__(self):
        self.times, self.routes, self.failures = {}, set(), set()

    def time(self, label, function, /, *arguments, **options):
        """A request must succeed."""
        started = time.perf_counter()
        result = function(*arguments, **options)
        taken = (time.perf_counter() - started) * 1000
        if hasattr(result, "status_code"):
            assert result.status_code < 400, (label, result.status_code, result.content[:300])
        if hasattr(result, "resolver_match"):
            self.routes.add(result.resolver_match.route)
        self.times[label] = min(taken, self.times.get(label, inf))
        return result

    @contextmanager
    def part(self, name):
        """One that fails is reported at the end, so that it does not cost the other figures."""
        try:
            yield
        except Exception as error:
            traceback.print_exc()
            self.failures.add(f"{name}: {error!r:.200}")


def routes_in(patterns, prefix=""):
    """Spelt as a response's `resolver_match` has them."""
    for each in patterns:
        route = prefix + (str(each.pattern).removeprefix("^") if prefix else str(each.pattern))
        yield from routes_in(each.url_patterns, route) if hasattr(each, "url_patterns") else [route]
