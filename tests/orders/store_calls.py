"""Calls that every store is tested with."""

from uuid import uuid4

import pytest

from orders import writes
from orders.errors import Refusal

TERMS = writes.Terms(return_window_days=30)
CANCEL = writes.CancelOrder(order="1002")
MUG = {"line": 1, "quantity": 1}


def do(store, write, key=None, terms=TERMS):
    return store.perform("c1", write, terms, store.quote("c1", write, terms), key or str(uuid4()))


def refusal_of(call, *arguments):
    with pytest.raises(Refusal) as caught:
        call(*arguments)
    return caught.value
