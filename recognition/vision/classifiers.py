"""The published recipes' matchers. Each is fitted on the galleries, so a new animal needs no retraining."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from recognition.vision import Floats

Scores = Callable[[Floats], Floats]  # from one vector to a score per animal, at most 1


def fit(matcher: str, animals: Sequence[Floats]) -> Scores:
    """`animals` holds each animal's vectors."""
    vectors = np.concatenate(animals)
    owners = np.repeat(np.arange(len(animals)), [len(each) for each in animals])
    if matcher == "nearest":
        firsts = np.unique(owners, return_index=True)[1]
        return lambda vector: np.maximum.reduceat(vectors @ vector, firsts)
    if matcher == "svm-by-coat":  # a vector's last number says whether the coat is dark
        is_dark = vectors[:, -1] > 0
        patterned, dark = (
            _classifier("svm", vectors[kind], owners[kind], len(animals)) for kind in (~is_dark, is_dark)
        )
        return lambda vector: (dark if vector[-1] > 0 else patterned)(vector)
    return _classifier(matcher, vectors, owners, len(animals))


def _classifier(kind: str, vectors: Floats, owners: Any, animal_count: int) -> Scores:
    known = np.unique(owners)
    if len(known) < 2:  # nothing to tell apart, so no animal stands out
        return lambda _: np.zeros(animal_count)
    model = {
        "softmax": partial(LogisticRegression, max_iter=200),
        "knn": partial(KNeighborsClassifier, min(5, len(vectors)), weights="distance", metric="cosine"),
        "svm": partial(LinearSVC, dual=True, max_iter=200, random_state=0),
        "rbf-svm": partial(SVC, C=10),
        "forest": partial(RandomForestClassifier, 100, random_state=0),
        "euclidean-knn": partial(KNeighborsClassifier, min(5, len(vectors)), weights="distance"),
        "one-vs-rest": partial(OneVsRestClassifier, LogisticRegression(max_iter=200)),
        "mlp": partial(MLPClassifier, (256,), max_iter=60, random_state=0),
    }[kind]()
    with warnings.catch_warnings(action="ignore"):  # of few photos per class, and of the limit on rounds
        pipeline = make_pipeline(StandardScaler(), model).fit(vectors, owners)

    def scores(vector: Floats) -> Floats:
        found = np.zeros(animal_count)
        if kind.endswith("svm"):
            margins = pipeline.decision_function([vector]).ravel()
            found[known] = softmax((4 if kind == "svm" else 1) * (margins if len(known) > 2 else margins * [-1, 1]))
        else:
            found[known] = pipeline.predict_proba([vector])[0]
        return found

    return scores
