"""Fits a classifier by kernel ridge regression. Imported only when no weights are cached.

The fit has a closed form, and so does each example's score had it been left out. Those scores
calibrate the probabilities without a second fit.
"""

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from threadpoolctl import threadpool_limits

from orders.search.encoder import Floats
from support.agent.embedded.classifier import Classifier, grams, likeness, meaning_share

RIDGE = 0.1
SPELLING = 0.25  # the weight of n-grams beside the encoder's 1
BLOCK = 128


def fit(texts: list[str], labels: list[str], vectors: Floats) -> tuple[Classifier, Floats]:
    """The classifier, and each example's probabilities when it is left out."""
    names, truth = np.unique(labels, return_inverse=True)
    targets = np.eye(len(names), dtype=np.float32)[truth]
    shares = np.array([[meaning_share(text)] for text in texts], np.float32)
    tfidf = TfidfVectorizer(analyzer=grams, dtype=np.float32)
    spelling = tfidf.fit_transform(texts)

    # BLAS threads spin while they wait for each other, which is ruinous on a busy machine.
    with threadpool_limits(1):
        kernel = np.empty((len(texts), len(texts)), np.float32)
        for start in range(0, len(texts), BLOCK):
            rows = slice(start, start + BLOCK)
            kernel[rows] = likeness(vectors[rows] @ vectors.T) * shares[rows] * shares.T
            kernel[rows] += SPELLING * (spelling @ spelling[rows].T.toarray()).T
        kernel[np.diag_indices_from(kernel)] += RIDGE
        factor, _ = lapack.spotrf(kernel.T, lower=True, overwrite_a=True)
        weights, _ = lapack.spotrs(factor, targets, lower=True)
        inverse, _ = lapack.strtri(factor, lower=True, overwrite_c=True)
        left_out = targets - weights / np.einsum("ij,ij->j", inverse, inverse)[:, None]

    def surprise(scale: float) -> float:
        return float(-(log_softmax(scale * left_out, axis=1) * targets).sum())

    scale = float(minimize_scalar(surprise, bounds=(1, 20)).x)
    classifier = Classifier(
        labels=names,
        vectors=vectors,
        vector_weights=np.ascontiguousarray(scale * shares * weights),
        vocabulary=tfidf.get_feature_names_out().astype(str),
        rarity=tfidf.idf_.astype(np.float32),
        gram_weights=scale * SPELLING * (spelling.T @ weights),
    )
    return classifier, np.exp(log_softmax(scale * left_out, axis=1))
