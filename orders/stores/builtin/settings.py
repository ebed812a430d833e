"""Declares the built-in store, which serves when no other is chosen."""

from orders.stores.declaration import Declaration, Environment


def declare(env: Environment) -> Declaration:
    return Declaration(store="orders.stores.builtin.store.BuiltinStore", chosen=True, variables=())
