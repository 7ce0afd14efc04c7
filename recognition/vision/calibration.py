"""Fits confidence to a herd by holding out its own confirmed photos, once as themselves and once as strangers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from recognition.vision import Floats
from recognition.vision.matching import (
    ENOUGH_ANIMALS,
    STRANGER_SHARE,
    Evidence,
    Scoring,
    confidences,
    log_prior,
    outcome,
)
from recognition.vision.trials import Bench, CountPoints, Reference, Trials, vectors_of
from recognition.vision.whitening import Whitening

FOLDS = 3
TRIALS_PER_FOLD = 300
VERIFIED_TRIALS_PER_FOLD = 40  # each costs dozens of keypoint comparisons
ENOUGH_TRIALS = 30
PROVEN_SHARE, MOST_LET_IN = 0.7, 0.02
CALLED_NEW_SHARE = 0.03
STRANGER_MARGIN = 0.1  # the whitening has not seen strangers, so it leaves them more alike than members
# For each weight: how far it is expected to lie from the shipped one, and the least that makes sense.
PRIOR_SPREAD = np.array([1.0, 0.3, 1.0, 3.0, 1.0, 2.0])
LEAST_WEIGHT = [None, 0.05, 0, 0, None, None]


@dataclass(frozen=True)
class Calibrated:
    whitening: Whitening
    scoring: Scoring
    trials: int


def calibrate(animals: Sequence[Sequence[Reference]], default: Scoring, count: CountPoints | None) -> Calibrated:
    """For a stock encoder. A trained one has seen these photos, so only its examination can calibrate it."""
    whitening = Whitening.fit([vectors_of(references) for references in animals])
    across_days = spans_days([[reference.day for reference in references] for references in animals])
    trials = sum((_trials(animals, fold, across_days, count) for fold in range(FOLDS)), Trials())
    if len(trials.known) < ENOUGH_TRIALS or len(animals) < ENOUGH_ANIMALS:
        return Calibrated(whitening, default, len(trials.known))

    # Faces and coats from one visit flatter the scores. They may tighten the thresholds, but set no weights.
    scoring = default
    if across_days or not default.ages:
        scoring = replace(default, weights=fit_weights(trials, default), across_days=across_days)
    scoring = replace(scoring, is_proven=default.is_proven or _proves_itself(trials, scoring))
    return Calibrated(whitening, with_thresholds(scoring, trials), len(trials.known))


def _proves_itself(trials: Trials, scoring: Scoring) -> bool:
    """Most held-out photos would be matched to their animal, and hardly any to another once theirs is left out."""
    proven = replace(scoring, is_proven=True)

    def matched_to(evidence: Evidence) -> int | None:
        chances = confidences(evidence, proven)
        return int(chances.argmax()) if outcome(evidence, chances, proven, False)[0] == "match" else None

    right = np.mean([matched_to(evidence) == own for evidence, own in zip(trials.known, trials.own, strict=True)])
    let_in = np.mean([matched_to(evidence) is not None for evidence in trials.strangers])
    return bool(right >= PROVEN_SHARE and let_in <= MOST_LET_IN)


def spans_days(days_of_each_animal: Sequence[Sequence[object]]) -> bool:
    """Whether enough animals were photographed on several days to test on other days' photos."""
    revisited = [days for days in days_of_each_animal if len(set(days)) > 1]
    return len(revisited) >= ENOUGH_ANIMALS and sum(map(len, revisited)) >= 2 * ENOUGH_TRIALS


def with_thresholds(scoring: Scoring, trials: Trials, called_new: float = CALLED_NEW_SHARE) -> Scoring:
    """Raised until at most 1% of the strangers are let in, and about that share of the known photos is called new."""
    let_in_at = np.quantile([confidences(evidence, scoring).max() for evidence in trials.strangers], 0.99)
    by_chance = 3 / len(trials.known) if len(trials.known) < 100 else 0  # among a few, three odd photos prove nothing
    as_strangers = [1 - confidences(evidence, scoring).sum() for evidence in trials.known]
    called_new_at = np.quantile(as_strangers, 1 - called_new - by_chance, method="lower")
    return replace(
        scoring,
        match_at=max(scoring.match_at, min(float(let_in_at), 0.9999)),
        new_at=max(scoring.new_at, float(called_new_at)) if scoring.ages else scoring.new_at,
        same_stranger_at=trials.most_alike + STRANGER_MARGIN,
    )


def fit_weights(trials: Trials, default: Scoring, looseness: float = 1) -> tuple[float, ...]:
    """`looseness` widens the prior, for a method whose shipped weights are only a guess."""
    known, strangers = _padded(trials.known), _padded(trials.strangers)
    own = known[np.arange(len(known)), trials.own]
    stranger_weight = STRANGER_SHARE * len(known) / len(strangers)
    spread = looseness * PRIOR_SPREAD[: len(default.weights)]

    def cost(weights: Floats) -> float:
        with_offset = np.append(weights, 1)

        def log_total(features: Floats) -> Floats:
            return np.logaddexp(0, logsumexp(features @ with_offset, axis=1))

        missed = (log_total(known) - own @ with_offset).sum()
        prior = (((weights - default.weights) / spread) ** 2).sum() / 2
        return float((1 - STRANGER_SHARE) * missed + stranger_weight * log_total(strangers).sum() + prior)

    bounds = [(least, None) for least in LEAST_WEIGHT[: len(default.weights)]]
    return tuple(minimize(cost, default.weights, bounds=bounds).x.tolist())


def _padded(trials: Sequence[Evidence]) -> Floats:
    """(trials, candidates, features and the log prior). A smaller herd is filled up with hopeless candidates."""
    features = [evidence.features() for evidence in trials]
    padded = np.zeros((len(trials), max(map(len, features)), features[0].shape[1] + 1))
    padded[..., -1] = -1e4
    for rows, given, evidence in zip(padded, features, trials, strict=True):
        rows[: len(given), :-1], rows[: len(given), -1] = given, log_prior(evidence.herd_size)
    return padded


def _trials(animals: Sequence[Sequence[Reference]], fold: int, by_day: bool, count: CountPoints | None) -> Trials:
    """Holds one visit of each animal out of both its gallery and the whitening."""
    galleries: list[Sequence[Reference]] = []
    held: list[tuple[int, Reference]] = []
    for own, references in enumerate(animals):
        visits = [reference.day if by_day else reference.burst for reference in references]
        distinct = list(dict.fromkeys(visits))
        held_out = distinct[-1 - fold] if len(distinct) > max(fold, 1) else None
        galleries.append([ref for ref, visit in zip(references, visits, strict=True) if visit != held_out])
        held += [(own, ref) for ref, visit in zip(references, visits, strict=True) if visit == held_out]
    if not held or len(animals) < 2:
        return Trials()
    chosen = np.random.default_rng(fold).permutation(len(held))[
        : VERIFIED_TRIALS_PER_FOLD if count else TRIALS_PER_FOLD
    ]
    owners, probes = [held[index][0] for index in chosen], [held[index][1] for index in chosen]

    bench = Bench(galleries, count)
    likeness = bench.whitening(vectors_of(probes)) @ bench.whitening(np.concatenate(bench.vectors)).T
    gallery_owners = np.repeat(np.arange(len(galleries)), [len(gallery) for gallery in galleries])
    most_alike = float(likeness[np.not_equal.outer(owners, gallery_owners)].max())
    return Trials(bench.evidence(probes), owners, bench.evidence(probes, without=owners), most_alike)
