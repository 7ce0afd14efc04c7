"""Refits a herd's calibration from its galleries."""

from collections import defaultdict
from dataclasses import asdict
from uuid import UUID

from django.db import transaction

from recognition import recognizers
from recognition.models import Calibration, Embedding, Gallery, Recognizer, StoredWhitening
from recognition.vectors import packed, unpack
from recognition.vision.calibration import Reference, calibrate
from recognition.vision.matching import DEFAULT_SCORING, SHORTLIST
from recognition.worker.matcher import count_points

MOST_REFERENCES = 2000  # with SHORTLIST animals, this bounds the cost for a herd of any size
BURST_SECONDS = 5


def refit(recognizer: Recognizer) -> None:
    animals = _sample(recognizer)
    count = count_points if recognizer.encoder.spec["keypoints"] else None
    fitted = calibrate(animals, DEFAULT_SCORING[recognizer.trait], count) if animals else None
    with transaction.atomic():
        live = recognizers.lock(recognizer.herd_id, recognizer.trait)
        StoredWhitening.objects.filter(calibration=live.calibration_id).delete()
        live.calibration = None
        if fitted:
            live.calibration = Calibration.objects.create(
                encoder=recognizer.encoder,
                scoring=asdict(fitted.scoring),
                references=sum(map(len, animals)),
                trials=fitted.trials,
            )
            StoredWhitening.objects.create(calibration=live.calibration, data=fitted.whitening.to_bytes())
        live.revision += 1
        live.calibrated_revision, live.calibrate_after = recognizer.revision + 1, None
        live.save()


def _sample(recognizer: Recognizer) -> list[list[Reference]]:
    """Each animal's references, oldest first. Animal ids are random, so the first ones are a fair sample."""
    galleries = Gallery.objects.filter(encoder=recognizer.encoder_id).order_by("animal")
    chosen, total = [], 0
    for animal, size in galleries.values_list("animal", "size")[:SHORTLIST]:
        if (total := total + size) <= MOST_REFERENCES:
            chosen.append(animal)
    rows = Embedding.objects.filter(
        encoder=recognizer.encoder_id, crop__is_reference=True, crop__sighting__animal__in=chosen
    ).order_by("crop__sighting__seen_at", "id")
    columns = ["id", "crop__sighting__animal", "crop__sighting__seen_at", "crop__sighting__media__captured_at"]
    animals: dict[UUID, list[Reference]] = defaultdict(list)
    last_burst: dict[UUID, tuple[float, int]] = {}
    for embedding, animal, seen_at, captured_at, stored in rows.values_list(*columns, packed("vector")):
        burst = embedding
        if captured_at:
            last_time, last = last_burst.get(animal, (0, 0))
            burst = last if captured_at.timestamp() - last_time <= BURST_SECONDS else embedding
            last_burst[animal] = captured_at.timestamp(), burst
        day = seen_at.astimezone(recognizer.herd.zone).date()
        animals[animal].append(Reference(embedding, unpack([stored])[0], day, burst))
    return list(animals.values())
