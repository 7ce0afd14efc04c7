"""Tests an encoder on photos and whole animals that were kept from its training."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

import numpy as np

from recognition.vision import Floats, calibration, gallery
from recognition.vision.matching import (
    SHORTLIST,
    TRAINED_ACROSS_DAYS,
    TRAINED_ON_ONE_VISIT,
    TRAINED_VERIFIED,
    Scoring,
    log_prior,
)
from recognition.vision.trials import Bench, CountPoints, Reference, Trials, vectors_of

LEFT_OUT_SHARE = 0.2
HELD_OUT_SHARE = 0.4  # of an animal's photos, when they are from one day
MOST_REFERENCES = 2000
ENOUGH_STRANGERS = 100  # photos
MOST_CAUTION = 10
LOOSE_PRIOR = 3
CALLED_NEW_IN_REHEARSAL = 0.05  # the finished model has learned one more day, and calls about a third fewer new
VERIFIED_ERRORS = 2.5  # matching points leaves little to gain, so a small lead is most likely luck
MOST_PROBES = 1200
MOST_VERIFIED_PROBES = 150  # each costs dozens of keypoint comparisons


class Photo(NamedTuple):
    id: int
    day: date
    burst: Hashable
    is_seen: bool  # by the model to beat


class Examinee(NamedTuple):
    animal: int  # its index in the herd
    gallery: list[Photo]
    probes: list[Photo]


@dataclass(frozen=True)
class Split:
    members: list[Examinee]
    left_out: list[Examinee]
    withheld: set[int]  # the ids of the photos that must not be trained on
    across_days: bool

    @property
    def photo_ids(self) -> list[int]:
        return [photo.id for each in self.members + self.left_out for photo in each.gallery + each.probes]


def split(animals: Sequence[Sequence[Photo]], newcomers: set[int], verifies: bool) -> Split:
    """Each animal's photos come oldest first. `newcomers` joined after the model to beat was trained."""
    across_days = calibration.spans_days([[photo.day for photo in photos] for photos in animals])
    examined = min(len(animals), SHORTLIST)
    # Strangers must be strangers to both models, and newcomers are what a retraining is there to learn.
    order = sorted(range(len(animals)), key=lambda i: (any(photo.is_seen for photo in animals[i]), i in newcomers))
    spare = sum(not any(photo.is_seen for photo in animals[i]) for i in order if i not in newcomers)
    left_out_count = max(2, min(round(LEFT_OUT_SHARE * examined), spare + len(newcomers) // 2))
    left_out, rest = order[:left_out_count], order[left_out_count:]
    most_probes = max(1, (MOST_VERIFIED_PROBES if verifies else MOST_PROBES) // examined)
    withheld = {photo.id for index in left_out for photo in animals[index]}

    def examinee(index: int) -> Examinee:
        held = _held_out(animals[index], across_days)
        withheld.update(photo.id for photo in held)
        kept = [photo for photo in animals[index] if photo not in held]
        return Examinee(
            index, _spread(kept, min(gallery.SIZE, MOST_REFERENCES // examined)), _spread(held, most_probes)
        )

    members = [examinee(index) for index in rest[: examined - left_out_count]]
    return Split(members, [examinee(index) for index in left_out], withheld, across_days)


def _held_out(photos: Sequence[Photo], by_day: bool) -> list[Photo]:
    """The latest visit that neither model learns from. An animal always keeps a gallery."""
    visits: dict[Hashable, list[Photo]] = {}
    for photo in photos:
        visits.setdefault(photo.day if by_day else photo.burst, []).append(photo)
    unseen = [visit for visit in reversed(visits.values()) if not any(photo.is_seen for photo in visit)]
    if len(visits) < 2 or not unseen:
        return []
    if by_day:
        return next((visit for visit in unseen if 2 * len(visit) <= len(photos)), min(unseen, key=len))
    held = list(unseen[0])
    for visit in unseen[1:]:
        if len(held) + len(visit) <= HELD_OUT_SHARE * len(photos):
            held += visit
    return held


def _spread(photos: list[Photo], most: int) -> list[Photo]:
    return [photos[index] for index in np.linspace(0, len(photos) - 1, min(most, len(photos))).round().astype(int)]


class Examination:
    """One encoder's results on a split. `untrained` are the indexes of animals that it never learned."""

    def __init__(
        self,
        split: Split,
        vectors: Mapping[int, Floats],
        matcher: str,
        count: CountPoints | None,
        untrained: set[int] | None,
    ) -> None:
        self.split, self._vectors, self._matcher, self._count = split, vectors, matcher, count
        self._untrained = untrained
        self.probes = self._references([photo for each in split.members for photo in each.probes])
        self.bench, self.trials = self._run(split.members, split.left_out)

    def fit(self, ages: bool, is_our_recipe: bool) -> Scoring:
        start = (
            TRAINED_VERIFIED if self._count else TRAINED_ACROSS_DAYS if self.split.across_days else TRAINED_ON_ONE_VISIT
        )
        scoring = replace(start, ages=ages, across_days=self.split.across_days)
        # As with a stock encoder, photos from one visit set no weights. A published recipe has no others to use.
        if start != TRAINED_ON_ONE_VISIT or not is_our_recipe:
            # A few strangers seldom include a look-alike, so the fewer there were, the less doubt a match may leave.
            caution = (
                1 if self._count else float(np.clip(ENOUGH_STRANGERS / len(self.trials.strangers), 1, MOST_CAUTION))
            )
            weights = self._fit_weights(start, 1 if is_our_recipe else LOOSE_PRIOR)
            scoring = replace(scoring, weights=weights, match_at=1 - (1 - start.match_at) / caution)
        trials = replace(self.trials, most_alike=self._most_alike_strangers())
        called_new = CALLED_NEW_IN_REHEARSAL if start == TRAINED_ACROSS_DAYS else calibration.CALLED_NEW_SHARE
        return calibration.with_thresholds(scoring, trials, called_new)

    def _fit_weights(self, start: Scoring, looseness: float) -> tuple[float, ...]:
        """Half of the left-out animals in turn also join the herd untrained, to show how far to trust those."""
        halves = self.split.left_out[::2], self.split.left_out[1::2]
        joined = [self._run(self.split.members + joiners, others)[1] for joiners, others in (halves, halves[::-1])]
        # The same photos come three times, which must not make them count more against the prior.
        return calibration.fit_weights(sum(joined, self.trials), start, looseness / np.sqrt(3))

    def _most_alike_strangers(self) -> float:
        strangers = [self._references(each.gallery + each.probes) for each in self.split.left_out]
        owners = np.repeat(np.arange(len(strangers)), [len(photos) for photos in strangers])
        whitened = self.bench.whitening(np.concatenate([vectors_of(photos) for photos in strangers]))
        return float((whitened @ whitened.T)[np.not_equal.outer(owners, owners)].max())

    def standings(self, scoring: Scoring) -> tuple[Floats, Floats, list[int]]:
        """The best candidate's log odds for each known photo and each stranger's, and who it is for the known."""
        known, strangers = (
            [evidence.features() @ scoring.weights + log_prior(evidence.herd_size) for evidence in side]
            for side in (self.trials.known, self.trials.strangers)
        )
        return _sureness(known), _sureness(strangers), [int(odds.argmax()) for odds in known]

    def marks(self, scoring: Scoring) -> Floats:
        """Per known photo: 0 if misnamed, else the share of strangers that it outranks. Their mean is the OSCR."""
        known, strangers, named = self.standings(scoring)
        return np.equal(named, self.trials.own) * np.searchsorted(np.sort(strangers), known) / len(strangers)

    def _run(self, herd: list[Examinee], strangers: list[Examinee]) -> tuple[Bench, Trials]:
        is_untrained = None if self._untrained is None else [each.animal in self._untrained for each in herd]
        bench = Bench([self._references(each.gallery) for each in herd], self._count, self._matcher, is_untrained)
        known = bench.evidence(self._references([photo for each in herd for photo in each.probes]))
        own = [place for place, each in enumerate(herd) for _ in each.probes]
        unknown = [photo for each in strangers for photo in each.gallery + each.probes]
        unknown = _spread(unknown, MOST_VERIFIED_PROBES // 2 if self._count else MOST_PROBES)
        return bench, Trials(known, own, bench.evidence(self._references(unknown)))

    def _references(self, photos: Sequence[Photo]) -> list[Reference]:
        return [Reference(photo.id, self._vectors[photo.id], photo.day, photo.burst) for photo in photos]


def _sureness(log_odds: Sequence[Floats]) -> Floats:
    """Against a stranger and all other candidates together. Unlike a chance, it doesn't round to 1."""
    ranked = (np.sort(odds) for odds in log_odds)
    return np.array([odds[-1] - np.logaddexp.reduce(np.append(odds[:-1], 0)) for odds in ranked])


def is_better(gains: Floats, is_newcomer: Sequence[bool], verifies: bool = False) -> bool:
    """By more than chance; or better on the newcomers, who may be too few to show overall, and no worse overall."""
    chance = gains.std() / np.sqrt(max(len(gains) - 1, 1))
    on_newcomers = gains[np.array(is_newcomer, bool)]
    needed = chance * (VERIFIED_ERRORS if verifies else 1)
    return bool(gains.mean() > needed or (on_newcomers.sum() > 0 and gains.mean() >= -chance))
