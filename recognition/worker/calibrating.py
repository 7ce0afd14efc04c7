"""Refits a herd's calibration from its galleries."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import Case, When

from recognition import recognizers
from recognition.models import Calibration, Embedding, Gallery, ModelVersion, Recognizer, StoredWhitening
from recognition.vectors import packed, unpack
from recognition.vision.calibration import Calibrated, calibrate
from recognition.vision.examination import MOST_REFERENCES
from recognition.vision.matching import DEFAULT_SCORING, SHORTLIST, Scoring
from recognition.vision.trials import Reference, vectors_of
from recognition.vision.whitening import Whitening
from recognition.worker.matcher import count_points

BURST_SECONDS = 5


class Fitted(NamedTuple):
    calibrated: Calibrated
    references: int


def refit(recognizer: Recognizer) -> None:
    fitted = fit(recognizer, recognizer.encoder)
    with transaction.atomic():
        install(recognizers.lock(recognizer.herd_id, recognizer.trait), fitted, recognizer.revision)


def fit(recognizer: Recognizer, encoder: ModelVersion) -> Fitted | None:
    if not (animals := _sample(recognizer, encoder)):
        return None
    if encoder.scoring:  # it was trained on these photos, so they would flatter it
        whitening = Whitening.fit([vectors_of(each) for each in animals], encoder.spec["matcher"] != "whitened")
        calibrated = Calibrated(whitening, Scoring(**encoder.scoring), 0)
    else:
        count = count_points if encoder.spec["keypoints"] else None
        calibrated = calibrate(animals, DEFAULT_SCORING[recognizer.trait], count)
    return Fitted(calibrated, sum(map(len, animals)))


def install(live: Recognizer, fitted: Fitted | None, fitted_at_revision: int) -> None:
    """The caller holds the herd's lock."""
    StoredWhitening.objects.filter(calibration=live.calibration_id).delete()
    live.calibration = None
    if fitted:
        calibrated, references = fitted
        live.calibration = Calibration.objects.create(
            encoder=live.encoder, scoring=asdict(calibrated.scoring), references=references, trials=calibrated.trials
        )
        StoredWhitening.objects.create(calibration=live.calibration, data=calibrated.whitening.to_bytes())
    if live.revision == fitted_at_revision or live.encoder.spec["matcher"] == "whitened":
        live.calibrate_after = None
    live.revision += 1
    live.calibrated_revision = fitted_at_revision + 1
    live.save()


def bursts(capture_times: Iterable[datetime | None]) -> Iterator[int]:
    """A number for each of an animal's photos, oldest first. Those taken moments apart share one."""
    burst, last = 0, None
    for captured_at in capture_times:
        burst += not (captured_at and last and (captured_at - last).total_seconds() <= BURST_SECONDS)
        last = captured_at
        yield burst


def _sample(recognizer: Recognizer, encoder: ModelVersion) -> list[list[Reference]]:
    """Each animal's references, oldest first. Animal ids are random, so the first ones are a fair sample."""
    galleries = Gallery.objects.filter(encoder=recognizer.encoder_id).order_by("animal")
    chosen, total = [], 0
    for animal, size in galleries.values_list("animal", "size")[:SHORTLIST]:
        if (total := total + size) <= MOST_REFERENCES:
            chosen.append(animal)
    rows = Embedding.objects.filter(encoder=encoder, crop__is_reference=True, crop__sighting__animal__in=chosen)
    captured_at = Case(
        When(crop__at=None, then="crop__sighting__media__captured_at"), default="crop__sighting__seen_at"
    )
    columns: list[Any] = ["crop__sighting__animal", "id", "crop__sighting__seen_at", captured_at]
    animals: dict[UUID, list[tuple]] = defaultdict(list)
    for animal, *row in rows.order_by("crop__sighting__seen_at", "crop").values_list(*columns, packed("vector")):
        animals[animal].append(tuple(row))
    return [
        [
            Reference(embedding, unpack([stored])[0], recognizer.herd.day_of(seen_at), burst)
            for (embedding, seen_at, _, stored), burst in zip(own, bursts(row[2] for row in own), strict=True)
        ]
        for own in animals.values()
    ]
