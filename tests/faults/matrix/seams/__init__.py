"""Each module here has a list, `SEAMS`. To put another store through the matrix, add a module."""

from contextlib import nullcontext
from importlib import import_module
from pkgutil import iter_modules

from orders.models import Operation
from tests.faults.disobedient.checker import read_store
from tests.faults.matrix import cases
from tests.faults.matrix.visits import VISITS


class Seam:
    """The place where one store can be made to fail. Its double asks `Saboteur` when to."""

    name = ""
    visits = VISITS
    sends_records = True  # if not, `failures` has to give its damage and its refusals too

    def sites(self, tool):
        """None for a tool that this store does not have."""
        return cases.sites_of(self, tool)

    def failures(self, site):
        """Those that every store can have. Damage to the result comes on top."""
        return cases.failures_at(site)

    def wording(self, case):
        """Part of what a customer is told when this store refuses with the case's code."""
        raise NotImplementedError

    def serving(self):
        """Entered once, after the cast's shop has been opened."""
        return nullcontext()

    def spoiling(self, case):
        """Inside the block, this is the store, and it has the case's fault."""
        raise NotImplementedError

    def mended(self):
        """Inside the block, this is the store, and it works."""
        return nullcontext()

    def snapshot(self):
        """Anything that differs after a write."""
        return read_store()

    def writes(self):
        return Operation.objects.count()


def find_seams():
    modules = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__))
    return [seam for module in modules for seam in module.SEAMS]
