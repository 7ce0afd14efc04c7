"""An examination as figures. Animals and photos are given by their index in it."""

from collections import Counter
from typing import Any

import numpy as np
import torch
from pytorch_metric_learning.distances import CosineSimilarity
from pytorch_metric_learning.utils.accuracy_calculator import AccuracyCalculator
from pytorch_metric_learning.utils.inference import CustomKNN
from scipy.special import expit
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.manifold import TSNE
from sklearn.model_selection import KFold

from recognition.vision import Floats, matching, unit
from recognition.vision.examination import Examination
from recognition.vision.matching import Scoring
from recognition.vision.trials import vectors_of

MOST_MAPPED = 600
PAIRS = 1800  # of each kind
PAIR_FOLDS = 10
THRESHOLDS = np.linspace(0, 1, 51)


def outcomes(examination: Examination, scoring: Scoring) -> dict[str, Any]:
    """What a farmer would have seen, and how well known photos stand apart from strangers'."""
    trials = examination.trials
    known, strangers, named = examination.standings(scoring)
    is_right = np.equal(named, trials.own)
    ours, theirs = (
        np.array([matching.outcome(each, matching.confidences(each, scoring), scoring, False)[0] for each in side])
        for side in (trials.known, trials.strangers)
    )
    is_known, sureness = [True] * len(known) + [False] * len(strangers), np.append(known, strangers)
    automatic, wrong = int((is_right & (ours == "match")).sum()), int((~is_right & (ours == "match")).sum())
    let_in = int((theirs == "match").sum())
    return {
        "photos": len(known),
        "automatic": automatic,
        "wrong": wrong,
        "reviewed": len(known) - automatic - wrong,
        "strangers": len(strangers),
        "let_in": let_in,
        "noticed": int((theirs == "new").sum()),
        "top1": float(is_right.mean()),
        "auroc": float(metrics.roc_auc_score(is_known, sureness)),
        "aupr": float(metrics.average_precision_score(is_known, sureness)),
        "oscr": float(examination.marks(scoring).mean()),
        "f1_open": 2 * automatic / (automatic + wrong + let_in + len(known)),
    }


def details(examination: Examination, scoring: Scoring) -> dict[str, Any]:
    known, strangers, named = examination.standings(scoring)
    own, bench = np.array(examination.trials.own), examination.bench
    is_right = np.equal(named, own)
    probes = bench.whitening.unscaled(vectors_of(examination.probes))
    references = bench.whitening.unscaled(np.concatenate(bench.vectors))
    owners = np.repeat(np.arange(len(bench.vectors)), [len(vectors) for vectors in bench.vectors])
    retrieval = AccuracyCalculator(
        ("mean_average_precision_at_r",), k="max_bin_count", knn_func=CustomKNN(CosineSimilarity())
    )
    (map_at_r,) = retrieval.get_accuracy(*map(torch.tensor, (probes, own, references, owners))).values()
    clusters = KMeans(len(set(own)), n_init=2, random_state=0).fit_predict(unit(probes))
    mapped = np.random.default_rng(0).permutation(len(probes))[:MOST_MAPPED]
    return {
        "map_at_r": map_at_r,
        "nmi": float(metrics.normalized_mutual_info_score(own, clusters)),
        "ami": float(metrics.adjusted_mutual_info_score(own, clusters)),
        **_pair_accuracy(probes, own, references, owners),
        "thresholds": [
            [at, float((is_right & (expit(known) >= at)).mean()), float((expit(strangers) >= at).mean())]
            for at in THRESHOLDS.round(2).tolist()
        ],
        "confusion": [[*pair, count] for pair, count in Counter(zip(own.tolist(), named, strict=True)).items()],
        "map": [[*place, animal] for place, animal in zip(_places(probes[mapped]), own[mapped].tolist(), strict=True)],
    }


def _pair_accuracy(probes: Floats, own: Any, references: Floats, owners: Any) -> dict[str, float]:
    """Is this pair one animal? Each fold is judged at the threshold that is best on the other nine."""
    rng, is_same = np.random.default_rng(0), np.equal.outer(own, owners)
    same, different = (rng.permutation(np.flatnonzero(kind)) for kind in (is_same, ~is_same))
    count = min(PAIRS, len(same), len(different))
    pairs, truth = np.append(same[:count], different[:count]), np.arange(2 * count) < count
    found = {}
    for distance in ("cosine", "euclidean"):
        likeness, accuracies = -metrics.pairwise_distances(probes, references, metric=distance).ravel()[pairs], []
        for rest, fold in KFold(PAIR_FOLDS, shuffle=True, random_state=0).split(pairs):
            false_rate, true_rate, thresholds = metrics.roc_curve(truth[rest], likeness[rest])
            accuracies.append(((likeness[fold] >= thresholds[(true_rate - false_rate).argmax()]) == truth[fold]).mean())
        found[f"pairs_{distance}"] = float(np.mean(accuracies))
    return found


def _places(vectors: Floats) -> list[list[float]]:
    """In a unit square."""
    mapping = TSNE(perplexity=min(15, len(vectors) - 1), metric="cosine", init="random", max_iter=400, random_state=0)
    places = mapping.fit_transform(vectors).astype(float)
    return ((places - places.min(axis=0)) / (np.ptp(places, axis=0) + 1e-9)).round(3).tolist()
