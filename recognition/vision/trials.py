"""Matches confirmed photos against galleries held in memory, just as a herd's photos are matched."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial

import numpy as np

from recognition.vision import Floats, unit
from recognition.vision.matching import CLEAR_POINTS, Evidence, gather
from recognition.vision.whitening import Whitening

REFERENCES_VERIFIED = 3
CountPoints = Callable[[int, int], int]  # by the ids of two references


@dataclass(frozen=True)
class Reference:
    id: int
    vector: Floats
    day: date
    burst: Hashable  # near-identical frames share one, and are held out together


@dataclass
class Trials:
    known: list[Evidence] = field(default_factory=list)
    own: list[int] = field(default_factory=list)  # the true animal's index in each of `known`
    strangers: list[Evidence] = field(default_factory=list)
    most_alike: float = -1  # of two photos of different animals

    def __add__(self, other: "Trials") -> "Trials":
        most_alike = max(self.most_alike, other.most_alike)
        return Trials(self.known + other.known, self.own + other.own, self.strangers + other.strangers, most_alike)


class Bench:
    def __init__(
        self,
        galleries: Sequence[Sequence[Reference]],
        count: CountPoints | None,
        matcher: str = "whitened",
        is_untrained: Sequence[bool] | None = None,
    ) -> None:
        self._galleries, self._count, self._classifier = galleries, count, None
        self._is_untrained = None if is_untrained is None else np.array(is_untrained, float)
        self.vectors = [vectors_of(gallery) for gallery in galleries]
        self.whitening = Whitening.fit(self.vectors, only_center=matcher != "whitened")
        self._centers = self.whitening(np.stack([vectors.mean(axis=0) for vectors in self.vectors]))
        if matcher != "whitened":
            from recognition.vision import classifiers  # slow to import, and most herds never need it

            self._classifier = classifiers.fit(matcher, self.vectors)

    def evidence(self, probes: Sequence[Reference], without: Sequence[int] | None = None) -> list[Evidence]:
        """`without` names, for each probe, an animal to take out of the herd."""
        if not probes:
            return []
        vectors, found = vectors_of(probes), []
        scores = map(self._classifier, vectors) if self._classifier else self.whitening(vectors) @ self._centers.T
        for position, (probe, similarity) in enumerate(zip(probes, scores, strict=True)):
            herd = np.delete(np.arange(len(similarity)), [without[position]] if without else [])
            evidence = gather(similarity[herd], self._count and partial(self._points, probe, herd.tolist()), len(herd))
            is_untrained = None if self._is_untrained is None else self._is_untrained[herd]
            found.append(replace(evidence, is_untrained=is_untrained))
        return found

    def _points(self, probe: Reference, herd: list[int], index: int) -> int:
        assert self._count
        ids = [reference.id for reference in self._galleries[herd[index]]]
        return best_points(self._count, probe.id, probe.vector, ids, self.vectors[herd[index]])


def best_points(
    count: CountPoints, crop_id: int, vector: Floats, reference_ids: Sequence[int], reference_vectors: Floats
) -> int:
    """Verifies against the few references of an animal that look most like the crop."""
    nearest = np.argsort(-reference_vectors.reshape(-1, len(vector)) @ vector)[:REFERENCES_VERIFIED]
    most = 0
    for index in nearest:
        if (most := max(most, count(crop_id, reference_ids[index]))) >= 2 * CLEAR_POINTS:  # more would not count
            break
    return most


def vectors_of(references: Sequence[Reference]) -> Floats:
    return unit(np.stack([reference.vector for reference in references]))
