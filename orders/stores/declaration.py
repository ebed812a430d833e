"""Reads what each store package declares in its `settings.py`. This runs before Django is set up."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Protocol

from orders.stores import PACKAGES


class Environment(Protocol):
    """Reads environment variables. One that is unset is empty."""

    def text(self, name: str, default: str = "") -> str: ...

    def items(self, name: str) -> list[str]: ...


@dataclass(frozen=True, kw_only=True)
class Declaration:
    store: str  # the dotted path of its `Store` class
    chosen: bool  # whether the environment asks for this store
    variables: tuple[str, ...]  # how their names begin, so that `demo` and `simulate` drop them
    settings: Mapping[str, object] = field(default_factory=dict)  # added to Django's
    jobs: Mapping[str, int] = field(default_factory=dict)  # task: seconds apart, while it is chosen
    product_url: str = ""  # a product's page, unless the operator gives another


def read_declarations(env: Environment) -> list[Declaration]:
    return [import_module(f"{package}.settings").declare(env) for package in PACKAGES]
