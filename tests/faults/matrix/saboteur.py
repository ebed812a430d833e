"""Knows when the call that a case names is being made, so that the fault strikes nowhere else."""

from contextlib import contextmanager
from unittest.mock import patch

from django.test import override_settings
from pydantic_core import to_jsonable_python

from support.tools import gate
from support.tools.hooks import Hook
from tests.faults.matrix.damage import marked


class Saboteur(Hook):
    case, armed, strikes = None, False, 0

    def before(self, call):
        site = self.case.site
        Saboteur.armed = (call.tool, call.stage) == (site.tool, site.stage)

    @classmethod
    def strikes_at(cls, operation):
        strikes = cls.armed and operation == cls.case.site.operation
        cls.strikes += strikes
        return strikes


def spoil(case, result):
    result = marked(to_jsonable_python(result))
    if case.damage and case.site.operation == "list_orders":  # one among others is withheld
        result = [order for order in result if order["number"] == "1005"]
    if case.damage:
        case.damage.edit(result)
    return result


@contextmanager
def sabotage(case):
    Saboteur.case, Saboteur.armed, Saboteur.strikes = case, False, 0
    with (
        case.site.seam.spoiling(case),
        override_settings(HOOKS=[f"{__name__}.Saboteur"]),
        patch.object(gate, "RETRY_WAITS", [0] * len(gate.RETRY_WAITS)),
    ):
        yield
