"""How many questions `find_answer` gets right: `python -m tests.benchmarks.answers [SHOP...] [-v]`.

The cut-offs were set on the demo, the second shop and the coffee shop, and never on the others.
"""

import os
import sys
import time
import tomllib
from io import StringIO
from math import inf
from pathlib import Path

from django.core.management import call_command

import tests.benchmarks.scratch  # noqa: F401
from demo.shop import demo_store
from orders.imports.store_file import StoreFile
from orders.search.reranker import reranker_loader
from orders.search.vectors import store_vectors
from support.knowledge.answers import CLEAR, find_answer
from support.knowledge.passages import find_passages
from support.models import Article
from support.uploads.files import load_store
from tests.benchmarks.tables import print_table

HERE = Path(__file__).parent
QUESTIONS = tomllib.loads((HERE / "questions.toml").read_text("utf-8"))
REQUESTS = QUESTIONS.pop("requests").splitlines()
HEADER = ["Shop", "Right", "Something else", "Clear: right, wrong", "Requests with a clear answer"]
HEADER += ["In Claude's passages", "CPU ms"]


def open_shop(shop):
    """False if its articles are not on this machine."""
    Article.objects.all().delete()
    folders = [HERE / shop, Path(os.environ.get("COUNTERHAND_EVAL_DATA", HERE), shop, "help")]
    if shop == "demo":
        load_store(StoreFile(articles=demo_store().articles))
    elif folder := next(filter(Path.is_dir, folders), None):
        call_command("import_data", str(folder), stdout=StringIO())
    store_vectors(seconds=inf)
    return Article.objects.exists()


def questions_of(shop):
    lines = (line.split(" | ") for line in QUESTIONS[shop].splitlines())
    return {question: marks for question, *marks in lines}


def is_right(passage, marks):
    return any(mark in passage.text for mark in marks)


def measure(shop):
    asked, started = questions_of(shop), time.process_time()
    answers = {question: answer for question in asked if (answer := find_answer(question))}
    cpu = (time.process_time() - started) / len(asked)
    right = {q for q in answers if is_right(answers[q].passage, asked[q])}
    clear = {q for q in answers if answers[q].score >= CLEAR}
    answerable = [q for q in asked if asked[q]]
    seen = [q for q in answerable if any(is_right(p, asked[q]) for p in find_passages(q))]
    overruled = [r for r in REQUESTS if (answer := find_answer(r)) and answer.score >= CLEAR]
    if "-v" in sys.argv:
        for question in sorted({*answerable, *answers} - right):
            print(f"{shop}: {question} -> {answers.get(question)}")
        print(f"{shop}: clear requests: {overruled}")
    return [
        shop,
        f"{len(right)} of {len(answerable)}",
        f"{len(answers) - len(right)} of {len(asked)}",
        f"{len(clear & right)}, {len(clear - right)}",
        f"{len(overruled)} of {len(REQUESTS)}",
        f"{len(seen)} of {len(answerable)}",
        round(cpu * 1000),
    ]


if __name__ == "__main__":
    reranker_loader().start().join()
    shops = [name for name in sys.argv[1:] if name != "-v"] or QUESTIONS
    print_table("Answers", HEADER, [measure(shop) for shop in shops if open_shop(shop)])
