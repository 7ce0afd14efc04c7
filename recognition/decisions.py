"""Changing what a sighting is. Each change writes its decision in the same transaction."""

from collections.abc import Sequence
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from herd import animals
from herd.errors import Conflict, Refused
from herd.models import Animal, User
from recognition import galleries, queue, recognizers
from recognition.models import NEVER_MATCHED, SETTLED_BY_PERSON, Crop, Decision, Recognizer, Sighting, Status

Kind = Decision.Kind
_STATUS_AFTER = {
    Kind.MATCH: Status.MATCH,
    Kind.UNSURE: Status.UNSURE,
    Kind.NEW: Status.NEW,
    Kind.DISCARDED: Status.DISCARDED,
}


def record(
    recognizer: Recognizer,
    sighting: Sighting,
    kind: Decision.Kind,
    animal: Animal | None = None,
    by: User | None = None,
    reason: str = "",
    group: UUID | None = None,
) -> Decision:
    """The caller holds the recognizer's lock."""
    sighting.status = _STATUS_AFTER.get(kind, Status.CONFIRMED)
    sighting.animal, sighting.reason, sighting.group = animal, reason, group
    sighting.save()
    confidences = dict(sighting.candidates)
    return Decision.objects.create(
        sighting=sighting,
        kind=kind,
        animal=animal,
        tag=animal.tag if animal else "",
        confidence=confidences.get(str(animal.pk)) if animal else max(confidences.values(), default=None),
        reason=reason,
        encoder_id=recognizer.encoder_id,
        calibration_id=recognizer.calibration_id,
        by=by,
    )


def neighbors(sighting: Sighting) -> QuerySet[Sighting]:
    return Sighting.objects.filter(media=sighting.media_id, trait=sighting.trait).exclude(pk=sighting.pk)


@transaction.atomic
def confirm(
    sightings: Sequence[Sighting], animal: Animal, by: User | None, overrule: bool = False, kind: Kind | None = None
) -> list[Decision]:
    """Names sightings of one herd and trait. A person's earlier decision stands unless `overrule` is set."""
    if animal.herd_id != sightings[0].herd_id:
        raise Refused("That animal is in another herd.")
    recognizer, sightings = _locked(sightings, overrule)
    losers = _animals_losing_a_photo(sightings) - {animal}
    made = []
    for sighting in sightings:
        _clear_the_photo_for(recognizer, sighting, animal)
        is_correction = sighting.animal_id not in (None, animal.pk)
        made.append(
            record(recognizer, sighting, Kind.CORRECTED if is_correction else kind or Kind.CONFIRMED, animal, by)
        )
    _follow_up(recognizer, sightings, losers)
    galleries.rebuild(recognizer, animal)
    return made


@transaction.atomic
def register(
    sightings: Sequence[Sighting], tag: str, name: str, by: User | None, overrule: bool = False
) -> list[Decision]:
    recognizers.lock(sightings[0].herd_id, sightings[0].trait)  # before the tag's, in the order that enrolling takes
    return confirm(sightings, animals.register(sightings[0].herd, tag, name), by, overrule, Kind.REGISTERED)


@transaction.atomic
def discard(sightings: Sequence[Sighting], by: User | None, overrule: bool = False) -> list[Decision]:
    recognizer, sightings = _locked(sightings, overrule)
    losers = _animals_losing_a_photo(sightings)
    made = [record(recognizer, sighting, Kind.DISCARDED, by=by) for sighting in sightings]
    _follow_up(recognizer, sightings, losers)
    return made


@transaction.atomic
def set_aside(sightings: Sequence[Sighting], by: User) -> None:
    """Photos left out of a proposal must not be matched automatically to the animal it became."""
    recognizer, sightings = _locked(sightings, overrule=False)
    for sighting in sightings:
        sighting.is_held = True
        record(recognizer, sighting, Kind.UNSURE, by=by, reason="It was taken out of a proposal.")


def _locked(sightings: Sequence[Sighting], overrule: bool) -> tuple[Recognizer, list[Sighting]]:
    if len({(sighting.herd_id, sighting.trait) for sighting in sightings}) != 1:
        raise Refused("Choose sightings of one herd and one trait.")
    recognizer = recognizers.lock(sightings[0].herd_id, sightings[0].trait)
    present = list(Sighting.objects.filter(pk__in=[sighting.pk for sighting in sightings]).select_related("animal"))
    if not overrule and any(sighting.status in SETTLED_BY_PERSON for sighting in present):
        raise Conflict("Someone else has decided this already.")
    return recognizer, present


def _clear_the_photo_for(recognizer: Recognizer, sighting: Sighting, animal: Animal) -> None:
    """One animal appears once per photo."""
    if rival := neighbors(sighting).filter(animal=animal).first():
        if rival.status == Status.CONFIRMED:
            raise Refused(f"Another animal in the same photo is confirmed as {animal}. Correct that one first.")
        record(recognizer, rival, Kind.UNSURE, reason=f"Another animal in this photo was confirmed as {animal}.")
    neighbors(sighting).filter(filed_under=animal).exclude(status__in=SETTLED_BY_PERSON).update(
        filed_under=None, is_held=False, matched_revision=NEVER_MATCHED
    )


def _animals_losing_a_photo(sightings: Sequence[Sighting]) -> set[Animal]:
    return {sighting.animal for sighting in sightings if sighting.animal and sighting.status == Status.CONFIRMED}


def _follow_up(recognizer: Recognizer, sightings: Sequence[Sighting], losers: set[Animal]) -> None:
    """Automatic matches may have rested on a reference that has just proved wrong."""
    if losers:
        Crop.objects.filter(sighting__in=sightings).update(is_reference=False)
    for animal in losers:
        galleries.rebuild(recognizer, animal)
        animal.sightings.filter(trait=recognizer.trait, status=Status.MATCH).update(matched_revision=NEVER_MATCHED)
    queue.wake(recognizer.herd_id)
