"""Places a text among the topics that shops are commonly asked about.

The encoder alone does not know that "do I need to be home?" is answered by "someone must sign".
"""

from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import softmax

from orders.search.encoder import Encoder, Floats
from orders.search.vectors import encoder
from orders.search.words import english

TOPICS = Path(__file__).with_name("topics.txt")
NO_TOPIC = 0.42  # the cosine at which a topic is as likely as none
SPREAD = 0.05


def topic_chances(vector: Floats) -> Floats:
    """One for each topic. What they lack of 1 is the chance that it has none of them."""
    cosines = np.append(_centres(encoder()) @ vector, NO_TOPIC)
    return np.asarray(softmax(cosines / SPREAD)[:-1], np.float32)


@cache
def _centres(model: Encoder) -> Floats:
    """Each lies midway between a topic's questions and its answers."""

    def centre(vectors: Floats) -> Floats:
        total = vectors.sum(axis=0)
        return np.asarray(total / np.linalg.norm(total), np.float32)

    def of_line(line: str) -> Floats:
        return centre(model.encode(english(line).split(" | ")))

    _comment, *blocks = TOPICS.read_text("utf-8").split("\n\n")
    return np.array([centre(np.array([*map(of_line, each.splitlines())])) for each in blocks])
