"""Keeps each animal's references in step with its confirmed sightings."""

from datetime import date, timedelta

import numpy as np
from django.db.models import DurationField, ExpressionWrapper, F, QuerySet, Value
from django.db.models.functions import Coalesce, Greatest, Least
from django.utils import timezone

from herd.models import Animal, Herd
from recognition import queue
from recognition.models import Crop, Embedding, Gallery, Recognizer, Status
from recognition.vectors import packed, unpack
from recognition.vision import gallery, matching

RECENT_CROPS = 150
YOUNGEST_DAYS, GROWN_DAYS = 60, 1460
QUIET_BEFORE_CALIBRATING = timedelta(seconds=10)
CHANGE_BEFORE_CALIBRATING = 0.1


def rebuild(recognizer: Recognizer, animal: Animal) -> None:
    """The caller holds the herd's lock."""
    recognizer.revision += 1
    calibrated_on = recognizer.calibration.references if recognizer.calibration else 0
    has_changed = recognizer.revision - recognizer.calibrated_revision >= CHANGE_BEFORE_CALIBRATING * calibrated_on
    if has_changed or recognizer.encoder.spec["matcher"] != "whitened":  # a classifier knows only what it was fitted on
        recognizer.calibrate_after = timezone.now() + QUIET_BEFORE_CALIBRATING
    recognizer.save(update_fields=["revision", "calibrate_after"])

    own_crops = Crop.objects.filter(sighting__animal=animal, sighting__trait=recognizer.trait)
    candidates = own_crops.filter(sighting__status=Status.CONFIRMED)
    if is_provisional := animal.is_automatic and not candidates.exists():
        candidates = own_crops.filter(sighting__status=Status.MATCH, sighting__is_held=True)
    latest = candidates.order_by("-sighting__seen_at", "-pk").values("pk")[:RECENT_CROPS]
    # A switch of encoder, or a move from another herd, leaves crops without a vector.
    unseen = Crop.objects.filter(pk__in=latest).exclude(embeddings__encoder=recognizer.encoder_id)
    if unseen.update(is_embedding_due=True):
        queue.wake(recognizer.herd_id)

    embedded = Embedding.objects.filter(encoder=recognizer.encoder_id, crop__in=latest)
    rows = embedded.values_list("crop", packed("vector"), "crop__sharpness", "crop__flaw", "crop__sighting__seen_at")
    if not (recent := list(rows.order_by("-crop__sighting__seen_at", "-crop"))):
        Gallery.objects.filter(animal=animal, encoder=recognizer.encoder_id).delete()
        return
    crops, stored, sharpness, flaws, times = zip(*recent, strict=True)
    vectors = unpack(stored)
    chosen = gallery.choose(vectors, np.array(sharpness), [bool(flaw) for flaw in flaws])
    references = [crops[index] for index in chosen]
    days = [recognizer.herd.day_of(times[index]) for index in chosen]

    own_crops.filter(is_reference=True).exclude(pk__in=references).update(is_reference=False)
    Crop.objects.filter(pk__in=references, is_reference=False).update(is_reference=True)
    fields = {
        "center": vectors[chosen].mean(axis=0),
        "cover_id": references[0],
        "size": len(chosen),
        "first_day": min(days),
        "last_day": max(days),
        "is_provisional": is_provisional,
        "revision": recognizer.revision,
    }
    if not Gallery.objects.filter(animal=animal, encoder=recognizer.encoder_id).update(**fields):
        Gallery.objects.create(animal=animal, encoder_id=recognizer.encoder_id, **fields)


def growth(born: date | None, last_photo: date, day: date) -> float:
    """The time since an animal's last reference, as a share of its age then. The young change fastest."""
    age = (last_photo - born).days if born else GROWN_DAYS
    return abs((day - last_photo).days) / min(max(age, YOUNGEST_DAYS), GROWN_DAYS)


def outdated(herd: Herd) -> QuerySet[Gallery]:
    """Those of present animals that are due fresh photos."""
    today, share = herd.day_of(), matching.OUTDATED_GROWTH
    age = Coalesce(F("last_day") - F("animal__birth_date"), timedelta(GROWN_DAYS))
    lasts = ExpressionWrapper(
        Least(Greatest(age, timedelta(YOUNGEST_DAYS)), timedelta(GROWN_DAYS)) * share, DurationField()
    )
    own = Gallery.objects.filter(animal__herd=herd, animal__status=Animal.Status.PRESENT)
    return own.alias(lasts=lasts).filter(lasts__lt=Value(today) - F("last_day")).order_by("last_day")
