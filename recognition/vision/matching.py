"""From similarity to evidence, from evidence to confidence, and from confidence to an outcome."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

import numpy as np

from recognition.vision import Floats

SHORTLIST = 200
VERIFY_ROUNDS = (3, 10, 24)  # animals verified so far; a round that ends with a clear answer is the last
CLEAR_POINTS = 30
CHANCE_POINTS = 5  # unrelated muzzles often share this many
MATCH_POINTS = 12  # and hardly ever this many
STRANGER_SHARE = 0.3  # of photos, assumed
ENOUGH_ANIMALS = 5  # to tell standing out from chance
MATCH_AT = 0.98
NEW_AT = 0.8
OVERWHELMING = 0.9995
NEWCOMER_CAUTION = 2  # times less doubt is allowed for an animal that joined after the training
OUTDATED_GROWTH = 0.5  # a gallery is then due fresh photos. It counts less from half of this on
GROWTH_PENALTY, MOST_PENALTY = 3, 6  # in log odds
OUTDATED = "The closest animal's photos are old for its age. Confirming this one renews them."
ONE_VISIT = "The reference photos are from one visit. Confirm photos from other days to improve this."
UNPROVEN = (
    "HerdID decides by ears alone once it has tested itself on this herd. That takes about 10 animals with 3 photos."
)
NOT_CLEAR = "No animal matches clearly enough."


@dataclass(frozen=True)
class Scoring:
    """A candidate's log odds against "a stranger" are `weights` times its evidence, plus `log_prior`."""

    weights: tuple[float, ...]  # one for each of the evidence's features
    match_at: float = MATCH_AT
    new_at: float = NEW_AT
    same_stranger_at: float = 0.98  # the similarity at which two unnamed faces or coats are proposed as one animal
    ages: bool = True  # the trait looks different from one day to the next
    across_days: bool = False  # the weights were fitted on photos from other days than their references
    is_proven: bool = True  # False while nothing but drawn photos shows that the trait works


DEFAULT_SCORING = {
    "muzzle": Scoring((-3.5, 1.0, 8.0), ages=False),
    "face": Scoring((-3.0, 1.9, 0.0)),
    "body": Scoring((-3.0, 1.9, 0.0)),
    "ear": Scoring((-3.5, 0.3, 8.0), ages=False, is_proven=False),
}
# Where the fit of a trained encoder starts.
TRAINED_VERIFIED = Scoring((-3.5, 1.0, 8.0, 0.0, 0.0, 0.0), ages=False)
TRAINED_ACROSS_DAYS = Scoring((-5.0, 0.1, 0.0, 17.5, 0.0, 1.0), new_at=0.7)
# From one visit all photos are more alike, strangers' too.
TRAINED_ON_ONE_VISIT = Scoring((-8.0, 0.1, 0.0, 17.5, 0.0, 1.0), match_at=0.99)


@dataclass(frozen=True)
class Evidence:
    """One entry per shortlisted animal."""

    similarity: Floats
    points: Floats | None  # None for a trait that is not verified
    herd_size: int
    is_untrained: Floats | None = None  # 1 for an animal that joined after the training. None for a stock encoder
    growth: Floats | None = None  # the time since each one's last reference, as a share of its age then
    by_frame: Floats | None = None  # (candidates, frames): a passage's similarities, of which `similarity` is the mean

    def only(self, kept: Sequence[int]) -> "Evidence":
        arrays = {name: values[list(kept)] for name, values in vars(self).items() if isinstance(values, np.ndarray)}
        return replace(self, **arrays, herd_size=self.herd_size - len(self.similarity) + len(kept))

    def ratios(self, scoring: Scoring) -> Floats:
        """The log of how much the evidence favors each candidate over a stranger."""
        growth = 0 if self.growth is None else self.growth
        return self.features() @ scoring.weights - np.clip(
            GROWTH_PENALTY * (growth - OUTDATED_GROWTH / 2), 0, MOST_PENALTY
        )

    def features(self) -> Floats:
        """(candidates, weights). A few rivals say little about who stands out, so in a small herd that counts less."""
        rivals = max(len(self.similarity) - 1, 0)
        trust, ones = rivals / (rivals + 3), np.ones(len(self.similarity))
        columns = [trust**2 * ones, trust * _standing(self.similarity), 0 * ones]
        if self.points is not None:
            columns[0], columns[2] = ones, np.log(np.clip(self.points, CHANCE_POINTS, 2 * CLEAR_POINTS) / CHANCE_POINTS)
        if self.is_untrained is not None:  # training gives similarity itself a meaning
            columns[0] = ones
            columns += [self.similarity, self.is_untrained, self.is_untrained * self.similarity]
        return np.stack(columns, axis=1)


def log_prior(herd_size: int) -> float:
    """The log odds of one given animal against a stranger, before any evidence."""
    return float(np.log((1 - STRANGER_SHARE) / STRANGER_SHARE / max(herd_size, 1)))


def gather(similarity: Floats, count_points: Callable[[int], int] | None, herd_size: int) -> Evidence:
    if count_points is None:
        return Evidence(similarity, None, herd_size)
    points, order = np.zeros_like(similarity), np.argsort(-similarity)
    for start, end in zip((0, *VERIFY_ROUNDS), VERIFY_ROUNDS, strict=False):
        for index in order[start:end]:
            points[index] = count_points(int(index))
        if points.max(initial=0) >= CLEAR_POINTS:
            break
    return Evidence(similarity, points, herd_size)


def confidences(evidence: Evidence, scoring: Scoring) -> Floats:
    """The chance of each candidate. What they leave over is the chance of a stranger."""
    odds = np.exp(np.minimum(evidence.ratios(scoring) + log_prior(evidence.herd_size), 300))
    return odds / (1 + odds.sum())


Key = TypeVar("Key")
Outcome = Literal["match", "unsure", "new"]


def outcome(evidence: Evidence, chances: Floats, scoring: Scoring, is_untested_gap: bool) -> tuple[Outcome, str]:
    """With the reason for an `unsure`. `is_untested_gap`: nothing shows how the trait matches across these days."""
    if len(chances) == 0:
        return "new", ""
    best = int(chances.argmax())
    if evidence.points is not None and (evidence.points >= CLEAR_POINTS).sum() > 1:
        return "unsure", "It matches two animals. They may be one animal registered twice."
    if not scoring.is_proven:
        return "unsure", UNPROVEN
    if evidence.points is None and len(chances) < ENOUGH_ANIMALS:
        return "unsure", f"Automatic matching by this trait begins once {ENOUGH_ANIMALS} animals have photos."
    if _changes_animal(evidence, scoring):
        return "unsure", "Its frames match different animals. If the track jumps from one to another, split it."
    if scoring.ages and is_untested_gap and chances[best] < OVERWHELMING:
        return "unsure", ONE_VISIT
    is_newcomer = evidence.is_untrained is not None and evidence.is_untrained[best]
    match_at = 1 - (1 - scoring.match_at) / NEWCOMER_CAUTION if is_newcomer else scoring.match_at
    if chances[best] >= match_at and (evidence.points is None or evidence.points[best] >= MATCH_POINTS):
        return "match", ""
    has_hint = evidence.points is not None and evidence.points.max() > CHANCE_POINTS
    # Old references make a match less sure, but no stranger more likely. Unlearned animals pass for strangers.
    unlearned = 0 if evidence.is_untrained is None else evidence.is_untrained.mean()
    new_at = 1 - (1 - scoring.new_at) / (1 + NEWCOMER_CAUTION * unlearned)
    if 1 - confidences(replace(evidence, growth=None), scoring).sum() >= new_at and not has_hint:
        return "new", ""
    return "unsure", OUTDATED if evidence.growth is not None and evidence.growth[best] > OUTDATED_GROWTH else NOT_CLEAR


def _changes_animal(evidence: Evidence, scoring: Scoring) -> bool:
    if evidence.by_frame is None or evidence.points is not None:
        return False
    chances = [confidences(replace(evidence, similarity=frame), scoring) for frame in evidence.by_frame.T]
    return len({int(each.argmax()) for each in chances if each.max() >= scoring.match_at}) > 1


def _standing(similarity: Floats) -> Floats:
    """How far each candidate stands above the rest, in their spreads."""
    rivals = np.sort(similarity)[:-1]
    if len(rivals) == 0:
        return np.zeros_like(similarity)
    spread = np.sqrt((len(rivals) * rivals.var() + 0.2**2) / (len(rivals) + 1))
    return (similarity - rivals.mean()) / spread


def combined(ratios: list[dict[Key, float]], herd_size: int) -> dict[Key, float]:
    """Chances from several traits of one animal, best first. Each gives the log of how much it favors its candidates.

    A trait that has no reference of an animal says nothing about it.
    """
    totals: dict[Key, float] = defaultdict(float)
    for trait in ratios:
        for animal, ratio in trait.items():
            totals[animal] += ratio
    odds = np.exp(np.minimum(np.array(list(totals.values())) + log_prior(herd_size), 300))
    return dict(sorted(zip(totals, (odds / (1 + odds.sum())).tolist(), strict=True), key=lambda pair: -pair[1]))
