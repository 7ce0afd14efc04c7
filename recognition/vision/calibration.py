"""Fits confidence to a herd by holding out its own confirmed photos, once as themselves and once as strangers."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from recognition.vision import Floats, unit
from recognition.vision.matching import (
    ENOUGH_ANIMALS,
    STRANGER_SHARE,
    Evidence,
    Scoring,
    confidences,
    gather,
    log_prior,
)
from recognition.vision.whitening import Whitening

FOLDS = 3
TRIALS_PER_FOLD = 300
VERIFIED_TRIALS_PER_FOLD = 40  # each costs dozens of keypoint comparisons
ENOUGH_TRIALS = 30
STRANGER_MARGIN = 0.1  # the whitening has not seen strangers, so it leaves them more alike than members
PRIOR_SPREAD = np.array([1.0, 0.3, 1.0])  # how far the weights are expected to lie from the shipped ones
REFERENCES_VERIFIED = 3


@dataclass(frozen=True)
class Reference:
    id: int
    vector: Floats
    day: date
    burst: Hashable  # near-identical frames share one, and are held out together


@dataclass(frozen=True)
class Trial:
    known: Evidence
    own: int  # the true animal's index in `known`
    stranger: Evidence
    nearest_other: float  # the similarity to the most alike photo of another animal


@dataclass(frozen=True)
class Calibrated:
    whitening: Whitening
    scoring: Scoring
    trials: int


CountPoints = Callable[[int, int], int]  # by the ids of two crops


def best_points(
    count: CountPoints, crop_id: int, vector: Floats, reference_ids: Sequence[int], reference_vectors: Floats
) -> int:
    """Verifies against the few references of an animal that look most like the crop."""
    nearest = np.argsort(-reference_vectors.reshape(-1, len(vector)) @ vector)[:REFERENCES_VERIFIED]
    return max((count(crop_id, reference_ids[index]) for index in nearest), default=0)


def calibrate(animals: Sequence[Sequence[Reference]], default: Scoring, count: CountPoints | None) -> Calibrated:
    whitening = Whitening.fit([_vectors(references) for references in animals])
    revisited = [references for references in animals if len({reference.day for reference in references}) > 1]
    across_days = len(revisited) >= ENOUGH_ANIMALS and sum(map(len, revisited)) >= 2 * ENOUGH_TRIALS
    trials = [trial for fold in range(FOLDS) for trial in _trials(animals, fold, across_days, count)]
    if len(trials) < ENOUGH_TRIALS or len(animals) < ENOUGH_ANIMALS:
        return Calibrated(whitening, default, len(trials))

    # Faces and coats from one visit flatter the scores. They may tighten the thresholds, but set no weights.
    scoring = default
    if across_days or not default.ages:
        scoring = replace(default, weights=_fit_weights(trials, default), across_days=across_days)
    let_in_at = np.quantile([confidences(trial.stranger, scoring).max() for trial in trials], 0.99)
    called_new_at = np.quantile([1 - confidences(trial.known, scoring).sum() for trial in trials], 0.97)
    scoring = replace(
        scoring,
        match_at=max(default.match_at, min(float(let_in_at), 0.9999)),
        new_at=max(default.new_at, float(called_new_at)) if default.ages else default.new_at,
        same_stranger_at=max(trial.nearest_other for trial in trials) + STRANGER_MARGIN,
    )
    return Calibrated(whitening, scoring, len(trials))


def _trials(
    animals: Sequence[Sequence[Reference]], fold: int, by_day: bool, count: CountPoints | None
) -> Iterator[Trial]:
    """Holds one visit of each animal out of both its gallery and the whitening."""
    galleries: list[Sequence[Reference]] = []
    probes: list[tuple[int, Reference]] = []
    for own, references in enumerate(animals):
        visits = [reference.day if by_day else reference.burst for reference in references]
        distinct = list(dict.fromkeys(visits))
        held_out = distinct[-1 - fold] if len(distinct) > max(fold, 1) else None
        galleries.append([ref for ref, visit in zip(references, visits, strict=True) if visit != held_out])
        probes += [(own, ref) for ref, visit in zip(references, visits, strict=True) if visit == held_out]
    if not probes or len(animals) < 2:
        return
    vectors = [_vectors(gallery) for gallery in galleries]
    whitening = Whitening.fit(vectors)
    centers = whitening(np.stack([gallery.mean(axis=0) for gallery in vectors]))

    photos = whitening(np.concatenate(vectors))
    owners = np.repeat(np.arange(len(vectors)), [len(gallery) for gallery in vectors])

    def points(probe: Reference, skipped: int, index: int) -> int:
        assert count
        index += index >= skipped
        return best_points(count, probe.id, probe.vector, [ref.id for ref in galleries[index]], vectors[index])

    most = VERIFIED_TRIALS_PER_FOLD if count else TRIALS_PER_FOLD
    for chosen in np.random.default_rng(fold).permutation(len(probes))[:most]:
        own, probe = probes[chosen]
        whitened = whitening(probe.vector)
        similarity = centers @ whitened
        known = gather(similarity, count and partial(points, probe, len(animals)), len(animals))
        stranger = gather(np.delete(similarity, own), count and partial(points, probe, own), len(animals) - 1)
        yield Trial(known, own, stranger, float((photos @ whitened)[owners != own].max()))


def _fit_weights(trials: Sequence[Trial], default: Scoring) -> tuple[float, float, float]:
    known = np.stack([trial.known.features() for trial in trials])
    strangers = np.stack([trial.stranger.features() for trial in trials])
    own = known[np.arange(len(trials)), [trial.own for trial in trials]]
    offset = log_prior(known.shape[1])

    def cost(weights: Floats) -> float:
        def log_total(features: Floats) -> Floats:
            return np.logaddexp(0, logsumexp(features @ weights + offset, axis=1))

        missed = (log_total(known) - (own @ weights + offset)).sum()
        prior = (((weights - default.weights) / PRIOR_SPREAD) ** 2).sum() / 2
        return float((1 - STRANGER_SHARE) * missed + STRANGER_SHARE * log_total(strangers).sum() + prior)

    constant, standing, points = minimize(cost, default.weights, bounds=[(None, None), (0.05, None), (0, None)]).x
    return float(constant), float(standing), float(points)


def _vectors(references: Sequence[Reference]) -> Floats:
    return unit(np.stack([reference.vector for reference in references]))
