"""Compares a sighting with a herd's galleries: shortlist in pgvector, whiten, verify, weigh."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from django.db.models import QuerySet

from herd.animals import is_absent_on
from herd.models import Animal, Event
from recognition import galleries
from recognition.models import CANDIDATES, Embedding, Gallery, ModelVersion, Recognizer, Sighting, StoredWhitening
from recognition.vectors import packed, unpack
from recognition.vision import Floats, matching, patterns, unit
from recognition.vision.matching import Evidence
from recognition.vision.trials import best_points
from recognition.vision.whitening import Whitening
from recognition.worker import encoders, shortlists

FRAMES_VERIFIED = 2
ABSENT = "It matches {}, which the records say was not on the farm that day."
CACHED_VECTORS = 12_000


class Probe(NamedTuple):
    """A sighting's crops, the best first."""

    ids: list[int]  # of their embeddings
    vectors: Floats

    @property
    def vector(self) -> Floats:
        return self.vectors.mean(axis=0)

    def points(self, reference_ids: list[int], reference_vectors: Floats) -> int:
        frames = zip(self.ids[:FRAMES_VERIFIED], self.vectors, strict=False)
        return max(best_points(count_points, *frame, reference_ids, reference_vectors) for frame in frames)


@dataclass(frozen=True)
class Verdict:
    outcome: matching.Outcome
    reason: str
    candidates: list[tuple[UUID, float]]
    is_sure_of_best: bool  # also when the outcome is unsure because two animals match
    ratios: dict[UUID, float]  # the log of how much the evidence favors each shortlisted animal over a stranger
    chances: dict[UUID, float] = field(default_factory=dict)  # of all those, where one trait was judged


class Matcher:
    def __init__(self, recognizer: Recognizer) -> None:
        self.recognizer = recognizer
        self.verifies: bool = recognizer.encoder.spec["keypoints"]
        fitted = recognizer.calibration.scoring if recognizer.calibration else recognizer.encoder.scoring
        self.scoring = matching.Scoring(**fitted) if fitted else matching.DEFAULT_SCORING[recognizer.trait]
        self._has_moved: dict[UUID, bool] = {}
        self._galleries = Gallery.objects.filter(encoder=recognizer.encoder_id)

    def probe(self, sighting: Sighting) -> Probe:
        embeddings = Embedding.objects.filter(crop__sighting=sighting, encoder=self.recognizer.encoder_id)
        rows = embeddings.order_by("crop").values_list("id", packed("vector"))
        if not rows:  # a passage, or it was matched under an earlier encoder
            encoders.embed_again(self.recognizer.encoder, sighting.crops.all())
            rows = rows.all()
        ids, stored = zip(*rows, strict=True)
        return Probe(list(ids), unpack(stored))

    def whiten(self, vectors: Floats) -> Floats:
        calibration_id = self.recognizer.calibration_id
        return _whitening(calibration_id)(vectors) if calibration_id else unit(vectors)

    def judge(
        self, sighting: Sighting, probe: Probe, claimed: UUID | None = None, without: UUID | None = None
    ) -> Verdict:
        """The animal `claimed` is weighed whatever its rank, and even if it is gone. `without` is left out."""
        day = self.recognizer.herd.day_of(sighting.seen_at)
        rows, evidence = self._gather(probe, day, claimed, without)
        absent = self._absent(rows, day) - {claimed}
        verdict = self._weigh(rows, evidence, day)
        if absent:  # a weak likeness to an animal that is gone would only distract
            best, chance = verdict.candidates[0]
            surfaces = best in absent and (verdict.is_sure_of_best or chance >= matching.MATCH_AT)
            kept = [
                index for index, row in enumerate(rows) if row.animal not in absent or (surfaces and row.animal == best)
            ]
            verdict = self._weigh([rows[index] for index in kept], evidence.only(kept), day)
            if surfaces:
                verdict = replace(verdict, outcome="unsure", reason=ABSENT.format(Animal.with_deleted.get(pk=best)))
        if flaw := sighting.crop.flaw:
            return replace(
                verdict,
                outcome="unsure",
                reason=flaw,
                ratios={},
                is_sure_of_best=verdict.is_sure_of_best and self.verifies,
            )
        return verdict

    def fits(self, probe: Probe, others: list[Probe], rival: UUID) -> bool:
        """Whether those other photos vouch for this one, which looks like the animal `rival`."""
        ids, vectors = [pk for each in others for pk in each.ids], np.concatenate([each.vectors for each in others])
        if self.verifies:
            return probe.points(ids, vectors) >= matching.MATCH_POINTS
        theirs = unpack(self._galleries.filter(animal=rival).values_list(packed("center"), flat=True))
        return int((self.whiten(np.vstack([vectors.mean(axis=0), theirs])) @ self.whiten(probe.vector)).argmax()) == 0

    def _gather(
        self, probe: Probe, day: date, claimed: UUID | None, without: UUID | None
    ) -> tuple[list[Any], Evidence]:
        columns = ["id", "revision", "animal", "animal__birth_date", "first_day", "last_day"]
        nearest = shortlists.nearest(self.recognizer.encoder_id, probe.vector, matching.SHORTLIST)
        rows = [row for row in nearest.values_list(*columns, named=True) if row.animal != without]
        if claimed:
            own = self._galleries.filter(animal=claimed).values_list(*columns, named=True)
            rows = [*own, *(row for row in rows if row.animal != claimed)]
        similarities = self._similarities(rows, probe.vectors)
        rows = [row for row in rows if row.id in similarities]  # a reviewer may have just emptied a gallery

        def points(index: int) -> int:
            references = _references(rows[index].animal, self.recognizer.encoder_id, rows[index].revision)
            return probe.points(*references)

        herd_size = (
            len(rows) if len(rows) < matching.SHORTLIST - 1 else shortlists.herd_size(self.recognizer.encoder_id)
        )
        by_frame = np.array([similarities[row.id] for row in rows]).reshape(len(rows), len(probe.ids))
        # Frames share a passage's light, dirt and look-alikes. So they are averaged, and weigh as one good photo.
        evidence = matching.gather(by_frame.mean(axis=1), points if self.verifies else None, herd_size)
        evidence = replace(evidence, by_frame=by_frame if len(probe.ids) > 1 else None)
        if claimed and rows and evidence.points is not None:
            evidence.points[0] = points(0)
        if not self.recognizer.encoder.is_shipped:
            learned = _learned_animals(self.recognizer.encoder_id)
            evidence = replace(evidence, is_untrained=np.array([row.animal not in learned for row in rows], float))
        growth = np.array([galleries.growth(row.animal__birth_date, row.last_day, day) for row in rows])
        return rows, replace(evidence, growth=growth)

    def _weigh(self, rows: list[Any], evidence: Evidence, day: date) -> Verdict:
        chances, animals = matching.confidences(evidence, self.scoring), [row.animal for row in rows]
        order = np.argsort(-chances)[:CANDIDATES]
        is_untested_gap = is_verified = False
        if rows:
            best = rows[order[0]]
            is_one_visit = best.first_day == best.last_day
            is_untested_gap = day != best.last_day and (is_one_visit or not self.scoring.across_days)
            is_verified = evidence.points is not None and evidence.points[order[0]] >= matching.CLEAR_POINTS
        outcome, reason = matching.outcome(evidence, chances, self.scoring, is_untested_gap)
        candidates = [(animals[index], float(chances[index])) for index in order]
        ratios, all_chances = (
            dict(zip(animals, each.tolist(), strict=True)) for each in (evidence.ratios(self.scoring), chances)
        )
        return Verdict(outcome, reason, candidates, outcome == "match" or is_verified, ratios, all_chances)

    def _absent(self, rows: list[Any], day: date) -> set[UUID]:
        """Most animals have never come or gone, and need no query of their own."""
        if unasked := [row.animal for row in rows if row.animal not in self._has_moved]:
            events = Event.objects.filter(animal__in=unasked, kind__in=[Event.Kind.ARRIVAL, *Event.LEAVING])
            moved = set(events.values_list("animal", flat=True))
            self._has_moved |= {animal: animal in moved for animal in unasked}
        doubtful = [row.animal for row in rows if self._has_moved[row.animal] or (row.animal__birth_date or day) > day]
        if not doubtful:
            return set()
        return set(Animal.objects.filter(is_absent_on(day), pk__in=doubtful).values_list("pk", flat=True))

    def _similarities(self, shortlist: list[Any], vectors: Floats) -> dict[int, Floats]:
        """By gallery id, one for each vector."""
        kind, calibration_id = self.recognizer.encoder.spec["matcher"], self.recognizer.calibration_id
        if kind == "whitened":
            centers = self._whitened(self._galleries, "center", {row.id: row.revision for row in shortlist})
            whitened = self.whiten(vectors)
            return {gallery: whitened @ center for gallery, center in centers.items()}
        classify = _classifier(kind, self.recognizer.encoder_id, calibration_id) if calibration_id else lambda _: {}
        scores = [classify(vector) for vector in vectors]
        return {row.id: np.array([each.get(row.animal, 0.0) for each in scores]) for row in shortlist}

    def whitened_embeddings(self, ids: list[int]) -> dict[int, Floats]:
        return self._whitened(Embedding.objects.all(), "vector", dict.fromkeys(ids, 0))

    def _whitened(self, records: QuerySet, column: str, revisions: dict[int, int]) -> dict[int, Floats]:
        """By id. Reading and whitening them for each photo would cost more than all the rest."""
        keys = {pk: (column, pk, revision, self.recognizer.calibration_id) for pk, revision in revisions.items()}
        missing = [pk for pk, key in keys.items() if key not in _cached_vectors]
        if stored := dict(records.filter(pk__in=missing).values_list("id", packed(column))):
            whitened = self.whiten(unpack(stored.values()))
            _cached_vectors.update((keys[pk], vector.copy()) for pk, vector in zip(stored, whitened, strict=True))
        found = {pk: _cached_vectors[key] for pk, key in keys.items() if key in _cached_vectors}
        while len(_cached_vectors) > CACHED_VECTORS:
            _cached_vectors.popitem(last=False)
        return found


def one_verdict(verdicts: list[Verdict], herd_size: int) -> Verdict:
    """For several traits of one animal. Two that are unsure alone make a match only if overwhelming together."""
    chances = matching.combined([verdict.ratios for verdict in verdicts], herd_size)
    candidates = list(chances.items())[:CANDIDATES] or verdicts[0].candidates
    best, chance = next(iter(chances.items()), (None, 0.0))
    sure_of = {verdict.candidates[0][0] for verdict in verdicts if verdict.is_sure_of_best}
    alone = {verdict.outcome for verdict in verdicts}
    outcome: matching.Outcome = "unsure"
    if sure_of - {best}:
        return Verdict(outcome, "Its traits match different animals.", candidates, False, {})
    are_agreed = all(verdict.ratios.get(best, 0) > 0 for verdict in verdicts) if best else False
    if ("match" in alone and chance >= matching.MATCH_AT) or (
        are_agreed and not sure_of and chance >= matching.OVERWHELMING
    ):
        outcome = "match"
    elif "new" in alone and not sure_of and 1 - sum(chances.values()) >= matching.NEW_AT:
        # A trait that nobody has a reference of calls everything new.
        is_informed = any(each.outcome == "new" and each.candidates for each in verdicts) or not candidates
        outcome = "new" if is_informed else outcome
    reason = next((each.reason for each in verdicts if each.reason), matching.NOT_CLEAR) if outcome == "unsure" else ""
    return Verdict(outcome, reason, candidates, outcome == "match", {})


@lru_cache(maxsize=300_000)
def count_points(first_embedding: int, second_embedding: int) -> int:
    """Remembered, so that matching again after a gallery changed compares only the new pairs."""
    return len(_pattern(first_embedding).agreeing(_pattern(second_embedding)))


_cached_vectors: OrderedDict[tuple[str, int, int, int | None], Floats] = OrderedDict()


@lru_cache(maxsize=500)
def _pattern(embedding_id: int) -> patterns.Pattern:
    trait, stored = Embedding.objects.values_list("encoder__trait", "keypoints").get(pk=embedding_id)
    return patterns.load(trait, bytes(stored or b""))


@lru_cache(maxsize=1000)
def _references(animal_id: UUID, encoder_id: int, _gallery_revision: int) -> tuple[list[int], Floats]:
    references = Embedding.objects.filter(encoder=encoder_id, crop__is_reference=True, crop__sighting__animal=animal_id)
    stored = dict(references.values_list("id", packed("vector")))
    return list(stored), unpack(stored.values())


@lru_cache(maxsize=8)
def _whitening(calibration_id: int) -> Whitening:
    return Whitening.from_bytes(bytes(StoredWhitening.objects.get(pk=calibration_id).data))


@lru_cache(maxsize=8)
def _learned_animals(encoder_id: int) -> set[UUID]:
    return set(ModelVersion.objects.values_list("animals", flat=True).get(pk=encoder_id))


@lru_cache(maxsize=2)
def _classifier(kind: str, encoder_id: int, _calibration_id: int) -> Callable[[Floats], dict[UUID, float]]:
    """Fitted here and never stored: scikit-learn's files don't outlive its versions."""
    from recognition.vision import classifiers  # slow to import, and most herds never need it

    stored = defaultdict(list)
    references = Embedding.objects.filter(encoder=encoder_id, crop__is_reference=True).order_by("crop")
    for animal, vector in references.values_list("crop__sighting__animal", packed("vector")):
        stored[animal].append(vector)
    if not stored:
        return lambda _: {}
    scores = classifiers.fit(kind, [unpack(vectors) for vectors in stored.values()])
    return lambda vector: dict(zip(stored, scores(vector).tolist(), strict=True))
