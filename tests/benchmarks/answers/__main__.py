"""How many questions get their answer: `python -m tests.benchmarks.answers [SHOP...] [-v]`.

Each is put to `find_answer` alone, and then asked by a guest in a whole turn with no key.
"""

import sys
import time
from collections import Counter

import tests.benchmarks.scratch  # noqa: F401
from orders.search.reranker import reranker_loader
from support.knowledge.answers import CLEAR, find_answer, find_maybes
from support.knowledge.passages import find_passages
from tests.benchmarks.answers.shops import (
    REQUESTS,
    SHOPS,
    is_right,
    opened,
    products_in,
    questions_of,
)
from tests.benchmarks.tables import print_table
from tests.benchmarks.turns import declines, say

COLUMNS = {
    "Turn: right": "answerable",
    "Turn: one press away": "answerable",
    "Turn: something else": "asked",
    "Alone: right": "answerable",
    "Alone: something else": "asked",
    "In Claude's passages": "answerable",
    "Requests with a clear answer": "requests",
}


def measure(shop):
    counts = Counter(requests=len(REQUESTS))
    for question, marks in questions_of(shop).items():
        products, started = products_in(question), time.process_time()
        answer = find_answer(question, products)
        counts.update(asked=1, answerable=bool(marks), seconds=time.process_time() - started)
        if answer:
            good = is_right(answer.passage.text, marks)
            counts["Alone: right" if good else "Alone: something else"] += 1
            counts.update(quotes=1, characters=len(answer.passage.text))
        shown = "\n".join(each.text for each in find_passages(question))
        counts["In Claude's passages"] += is_right(shown, marks)
        turn = say(question)
        if is_right(turn["reply"], marks):
            counts["Turn: right"] += 1
            continue
        if declines(turn) and "I'm not sure." in turn["reply"]:
            offered = "\n".join(each.text for each in find_maybes(question))
            counts["Turn: one press away"] += is_right(offered, marks)
        counts["Turn: something else"] += not declines(turn)
        if "-v" in sys.argv and (marks or not declines(turn)):
            alone = answer and is_right(answer.passage.text, marks)
            print(f"{shop}: {question} {marks}, alone {alone} -> {turn['reply']!r}")
    for answer in filter(None, map(find_answer, REQUESTS)):
        counts["Requests with a clear answer"] += answer.score >= CLEAR
    return counts


def as_row(name, counts):
    shares = [f"{counts[column]} of {counts[whole]}" for column, whole in COLUMNS.items()]
    means = counts["characters"] / counts["quotes"], 1000 * counts["seconds"] / counts["asked"]
    return [name, *shares, *map(round, means)]


if __name__ == "__main__":
    reranker_loader().start().join()
    results = {}
    for shop in [name for name in sys.argv[1:] if name != "-v"] or SHOPS:
        with opened(shop):
            results[shop] = measure(shop)
    results["all"] = sum(results.values(), Counter())
    header = ["Shop", *COLUMNS, "Characters quoted", "CPU ms"]
    print_table("Answers", header, [as_row(*each) for each in results.items()])
