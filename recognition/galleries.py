"""Keeps each animal's references in step with its confirmed sightings."""

from datetime import timedelta

import numpy as np
from django.utils import timezone

from herd.models import Animal
from recognition import queue
from recognition.models import Crop, Embedding, Gallery, Recognizer, Status
from recognition.vectors import packed, unpack
from recognition.vision import gallery

RECENT_CROPS = 150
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
    if recognizer.previous_encoder_id:  # a switch embeds only the references and what waits
        latest = own_crops.filter(sighting__status=Status.CONFIRMED).order_by("-sighting__seen_at", "-pk")
        unseen = Crop.objects.filter(pk__in=latest[:RECENT_CROPS]).exclude(embeddings__encoder=recognizer.encoder_id)
        if unseen.update(is_embedding_due=True):
            queue.wake(recognizer.herd_id)

    confirmed = Embedding.objects.filter(
        encoder=recognizer.encoder_id, crop__sighting__animal=animal, crop__sighting__status=Status.CONFIRMED
    ).order_by("-crop__sighting__seen_at", "-crop")
    rows = confirmed.values_list("crop", packed("vector"), "crop__sharpness", "crop__flaw", "crop__sighting__seen_at")
    if not (recent := list(rows[:RECENT_CROPS])):
        Gallery.objects.filter(animal=animal, encoder=recognizer.encoder_id).delete()
        return
    crops, stored, sharpness, flaws, times = zip(*recent, strict=True)
    vectors = unpack(stored)
    chosen = gallery.choose(vectors, np.array(sharpness), [bool(flaw) for flaw in flaws])
    references = [crops[index] for index in chosen]
    days = [times[index].astimezone(recognizer.herd.zone).date() for index in chosen]

    own_crops.filter(is_reference=True).exclude(pk__in=references).update(is_reference=False)
    Crop.objects.filter(pk__in=references, is_reference=False).update(is_reference=True)
    fields = {
        "center": vectors[chosen].mean(axis=0),
        "cover_id": references[0],
        "size": len(chosen),
        "first_day": min(days),
        "last_day": max(days),
        "revision": recognizer.revision,
    }
    if not Gallery.objects.filter(animal=animal, encoder=recognizer.encoder_id).update(**fields):
        Gallery.objects.create(animal=animal, encoder_id=recognizer.encoder_id, **fields)
