"""The benchmark's shops and their questions."""

import os
import tomllib
from contextlib import contextmanager
from io import StringIO
from math import inf
from pathlib import Path

from django.core.management import call_command
from django.db import transaction
from django.utils.text import slugify

from demo.shop import demo_store
from orders.imports.store_file import StoreFile
from orders.models import Product
from orders.port import get_store
from orders.search.vectors import store_vectors
from orders.search.words import terms
from support.uploads.files import load_store
from tests.benchmarks.turns import plain, read_lines

HERE = Path(__file__).parent
OUTSIDE = Path(os.environ.get("COUNTERHAND_EVAL_DATA", HERE))
QUESTIONS = tomllib.loads((HERE / "questions.toml").read_text("utf-8"))
PRODUCTS = tomllib.loads((HERE / "products.toml").read_text("utf-8"))
REQUESTS = QUESTIONS.pop("requests").splitlines()
BLIND = HERE.parent / "blind"  # whole shops, by an author who had not seen the code
SHOPS = [
    shop for shop in QUESTIONS if shop == "demo" or shop in PRODUCTS or (OUTSIDE / shop).is_dir()
] + ["music"]  # "toys" is never fitted on, and is measured only when named


@contextmanager
def opened(shop):
    with transaction.atomic():
        if shop == "demo":
            load_store(demo_store())
        elif shop in PRODUCTS:
            load_store(StoreFile(products=[*map(_product, PRODUCTS[shop].splitlines())]))
            _import(HERE / shop)
        else:
            folder = (OUTSIDE if shop in QUESTIONS else BLIND) / shop
            _import(folder / "store.json", folder / "help")
        store_vectors(seconds=inf)
        yield
        transaction.set_rollback(True)


def questions_of(shop):
    if shop not in QUESTIONS:
        asked = read_lines(BLIND / shop / "questions.jsonl")
        return {each["question"]: [*filter(None, [each["answer"]])] for each in asked}
    lines = (line.split(" | ") for line in QUESTIONS[shop].splitlines())
    return {question: marks for question, *marks in lines}


def is_right(text, marks):
    return any(plain(mark) in plain(text) for mark in marks)


def products_in(question):
    """The product that it names best, much as a turn would find it."""
    said = {*terms(question)}
    named = [each for each in Product.objects.order_by("pk") if terms(each.title)[-1] in said]
    named.sort(key=lambda each: -len(said.intersection(terms(each.title))))
    return [get_store().get_product(each.pk) for each in named[:1]]


def _import(*paths):
    call_command("import_data", *map(str, paths), stdout=StringIO())


def _product(line):
    title, description, *specs = line.split(" | ")
    return {
        "id": slugify(title),
        "title": title,
        "description": description,
        "specs": dict(each.split(": ") for each in specs),
        "variants": [{"sku": slugify(title), "price": "30.00"}],
    }
