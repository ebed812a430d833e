"""The product's retriever beside plain BM25: `python -m tests.benchmarks.retrieval`.

Only totals are printed. Looking at single errors would turn the test sets into training data.
"""

import csv
import json
import logging
import os
import sys
from collections import defaultdict
from math import inf, log2
from pathlib import Path

import bm25s
import django
import numpy as np
from django.test.utils import setup_databases, teardown_databases
from Stemmer import Stemmer

EPQA, ESCI = "epqa/questions.csv", "esci-mini/esci_subset.json"
OURS, SHOWN = "Counterhand", "Counterhand, with its cut-off"
BASELINES = {"BM25": None, "BM25, stemmed": Stemmer("english")}


class Baseline:
    """The library's defaults, with its English stop words."""

    def __init__(self, texts: list[str], stemmer: Stemmer | None) -> None:
        self.stemmer, self.index = stemmer, bm25s.BM25()
        self.index.index(self.tokenize(texts), show_progress=False)

    def tokenize(self, texts: list[str]) -> list[list[str]]:
        return bm25s.tokenize(texts, stemmer=self.stemmer, return_ids=False, show_progress=False)

    def scores(self, query: str) -> np.ndarray:
        return self.index.get_scores_from_ids(self.index.get_tokens_ids(self.tokenize([query])[0]))


def answer_questions(path: Path) -> dict[str, list[float]]:
    """Precision at 1, over the questions that one of their passages answers."""
    from orders.records import Product, Review
    from support.knowledge.passages import product_passages, score_product_passages

    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    questions = defaultdict(list)
    for number, row in enumerate(rows):
        questions[row["qid"]].append(number)
    # The baselines learn which words are rare from the whole file, which only helps them.
    texts = [row["candidate"] for row in rows]
    baselines = {name: Baseline(texts, stemmer) for name, stemmer in BASELINES.items()}
    results = defaultdict(list)
    for numbers in questions.values():
        right = {texts[n] for n in numbers if rows[n]["label"] == "2"}
        if not right:
            continue
        # In a fixed order that says nothing of the labels, so that no tie is broken by them.
        numbers.sort(key=texts.__getitem__)
        question, title = rows[numbers[0]]["question"], rows[numbers[0]]["title"]
        for name, baseline in baselines.items():
            results[name].append(texts[max(numbers, key=baseline.scores(question).item)] in right)
        product = Product(
            **dict.fromkeys(["id", "description", "category"], ""),
            title=title,
            returnable=True,
            currency="USD",
            specs={},
            reviews=[Review(rating=3, text=texts[n]) for n in numbers],
            variants=[],
        )
        for name, find in {OURS: score_product_passages, SHOWN: product_passages}.items():
            results[name].append(any(p.text in right for p in find(product, question)[:1]))
    return results


def search_catalogue(path: Path) -> dict[str, list[float]]:
    """nDCG at 10 over the whole catalogue. A product that was not judged counts as irrelevant."""
    from orders.imports.store_file import StoreFile
    from orders.search.vectors import store_vectors
    from orders.stores.builtin.search import rank_products, score_products
    from support.uploads.files import load_store

    searches = json.loads(path.read_text(encoding="utf-8"))
    titles = {p["product_id"]: p["product_text"] for each in searches for p in each["products"]}
    ids = sorted(titles)
    products = [{"id": i, "title": titles[i], "variants": [{"sku": i, "price": 1}]} for i in ids]
    load_store(StoreFile(products=products))
    store_vectors(seconds=inf)
    baselines = {name: Baseline([titles[i] for i in ids], s) for name, s in BASELINES.items()}
    results = defaultdict(list)
    for each in searches:
        gains, query = {p["product_id"]: p["relevance"] for p in each["products"]}, each["query"]
        if not (ideal := gain(sorted(gains.values(), reverse=True))):
            continue
        rankings = {
            name: [ids[row] for row in np.argsort(-baseline.scores(query), kind="stable")[:10]]
            for name, baseline in baselines.items()
        }
        rankings[OURS] = [hit.entry.source_id for hit in score_products(query, None)]
        rankings[SHOWN] = rank_products(query, None, 10)
        for name, ranking in rankings.items():
            results[name].append(gain([gains.get(id, 0) for id in ranking]) / ideal)
    return results


def gain(relevances: list[int]) -> float:
    return sum(relevance / log2(place) for place, relevance in enumerate(relevances[:10], 2))


def interval(values: np.ndarray) -> str:
    """The mean, with its 95% bootstrap interval."""
    means = np.random.default_rng(0).choice(values, (10_000, len(values))).mean(axis=1)
    low, high = np.percentile(means, [2.5, 97.5])
    return f"{values.mean():.3f} ({low:.3f} to {high:.3f})"


def report(title: str, results: dict[str, list[float]]) -> None:
    scores = {name: np.array(values, float) for name, values in results.items()}
    print(f"{title}, {len(scores[OURS])} queries")
    for name, values in scores.items():
        print(f"  {name:<36}{interval(values)}")
    for name in BASELINES:
        print(f"  {f'{OURS} minus {name}':<36}{interval(scores[OURS] - scores[name])}")


def main() -> None:
    folder = os.environ.get("COUNTERHAND_EVAL_DATA")
    if not folder or not all(Path(folder, file).is_file() for file in (EPQA, ESCI)):
        sys.exit(f"Set COUNTERHAND_EVAL_DATA to a folder that holds {EPQA} and {ESCI}.")
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    logging.getLogger("bm25s").setLevel(logging.WARNING)
    scratch = setup_databases(verbosity=0, interactive=False, serialized_aliases=[])
    try:
        report("ePQA, precision at 1", answer_questions(Path(folder, EPQA)))
        report("ESCI, nDCG at 10", search_catalogue(Path(folder, ESCI)))
    finally:
        teardown_databases(scratch, verbosity=0)


if __name__ == "__main__":
    main()
