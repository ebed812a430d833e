"""Fits the weights that choose an answer: `python -m tests.benchmarks.answers.fit [-v]`.

It rewrites support/knowledge/weights.json, and scores each shop with weights fitted on the others.
"""

import json
import sys

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

import tests.benchmarks.scratch  # noqa: F401
from orders.search.reranker import reranker_loader
from support.knowledge.answers import choose
from support.knowledge.candidates import WEIGHTS, find_candidates
from support.knowledge.wording import wordings_of
from tests.benchmarks.answers.shops import SHOPS, is_right, opened, products_in, questions_of
from tests.benchmarks.tables import print_table

RIDGE = 1  # on signals scaled to one standard deviation


def examples_of(shop):
    with opened(shop):
        return [
            (question, marks, find_candidates(wordings_of(question)[0], products_in(question)))
            for question, marks in questions_of(shop).items()
        ]


def fit(examples, names):
    """A logistic model over each question's candidates, and one more that stands for declining."""
    most = max(len(candidates) for *_, candidates in examples)
    signals = np.zeros((len(examples), most + 1, len(names)))
    present, right = np.zeros((2, *signals.shape[:2]), bool)
    for row, (_question, marks, candidates) in enumerate(examples):
        for place, each in enumerate(candidates):
            signals[row, place] = [each.signals[name] for name in names]
            present[row, place] = True
            right[row, place] = is_right("\n".join(each.sentence.lines), marks)
    penalty = RIDGE * signals[present].var(axis=0)
    present[:, -1], right[:, -1] = True, ~right.any(axis=1)

    def loss(weights):
        every, wanted = (np.where(kept, signals @ weights, -np.inf) for kept in (present, right))
        surprise = (logsumexp(every, axis=1) - logsumexp(wanted, axis=1)).sum()
        slope = np.einsum("qc,qcs->s", softmax(every, axis=1) - softmax(wanted, axis=1), signals)
        return surprise + penalty @ weights**2, slope + 2 * penalty * weights

    weights = minimize(loss, np.zeros(len(names)), jac=True).x
    return {name: round(float(weight), 3) for name, weight in zip(names, weights, strict=True)}


def leave_each_out(shops, names):
    right = wrong = answerable = asked = 0
    for shop, examples in shops.items():
        weights = fit([each for other in shops if other != shop for each in shops[other]], names)
        for question, marks, candidates in examples:
            answer = choose(candidates, weights)
            good = bool(answer) and is_right(answer.passage.text, marks)
            right, wrong = right + good, wrong + (bool(answer) and not good)
            answerable, asked = answerable + bool(marks), asked + 1
            if "-v" in sys.argv and not good and (marks or answer):
                print(f"{shop}: {question} -> {answer}")
    return [f"{right} of {answerable}", f"{wrong} of {asked}"]


if __name__ == "__main__":
    reranker_loader().start().join()
    shops = {shop: examples_of(shop) for shop in SHOPS}
    everything = [each for examples in shops.values() for each in examples]
    names = list(everything[0][2][0].signals)
    models = {
        "reranked": names,
        "not reranked": [name for name in names if name != "reranker"],
    }
    fitted = {model: fit(everything, used) for model, used in models.items()}
    WEIGHTS.write_text(json.dumps(fitted, indent=2) + "\n")
    rows = [[model, *leave_each_out(shops, used)] for model, used in models.items()]
    print_table("Each shop left out", ["Model", "Right", "Something else"], rows)
