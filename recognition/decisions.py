"""Changing what a sighting is. Each change writes its decision in the same transaction."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import Count, F, QuerySet
from django.db.models.functions import Coalesce, TruncDate

from herd.errors import Conflict, Refused
from herd.herds import lock_herd
from herd.models import Animal, Herd, User
from recognition import galleries, queue, recognizers, spot_checks
from recognition.models import NEVER_MATCHED, SETTLED_BY_PERSON, Crop, Decision, Recognizer, Sighting, Status, Track

Kind = Decision.Kind
_STATUS_AFTER = {
    Kind.MATCH: Status.MATCH,
    Kind.UNSURE: Status.UNSURE,
    Kind.NEW: Status.NEW,
    Kind.DISCARDED: Status.DISCARDED,
}
RESTORED_FIELDS = ["status", "animal_id", "reason", "group", "is_held", "filed_under_id", "sampled_as_id"]
_SHARED_FIELDS = ["status", "animal_id", "reason", "group", "candidates", "is_held"]


def record(
    recognizer: Recognizer,
    sighting: Sighting,
    kind: Decision.Kind,
    animal: Animal | None = None,
    by: User | None = None,
    reason: str = "",
    group: UUID | None = None,
    status: str | None = None,
) -> Decision:
    """The caller holds the herd's lock. `status` is for the kinds that don't imply one."""
    before = Sighting.objects.values(*RESTORED_FIELDS).get(pk=sighting.pk)
    sighting.status = status or _STATUS_AFTER.get(kind, Status.CONFIRMED)
    sighting.animal, sighting.reason, sighting.group = animal, reason, group
    sighting.save()
    share_with_parts(sighting)
    decision = _decision(recognizer, sighting, kind, before, by)
    decision.save()
    return decision


def _decision(recognizer: Recognizer, sighting: Sighting, kind: Kind, before: Any, by: User | None) -> Decision:
    confidences, animal = dict(sighting.candidates), sighting.animal
    return Decision(
        sighting=sighting,
        kind=kind,
        status=sighting.status,
        before=before,
        animal=animal,
        tag=animal.tag if animal else "",
        confidence=confidences.get(str(animal.pk)) if animal else max(confidences.values(), default=None),
        reason=sighting.reason,
        encoder_id=recognizer.encoder_id,
        calibration_id=recognizer.calibration_id,
        by=by,
    )


def share_with_parts(sighting: Sighting) -> None:
    sighting.parts.update(**{field: getattr(sighting, field) for field in _SHARED_FIELDS})


def with_parts(sightings: Sequence[Sighting]) -> list[Sighting]:
    return [*sightings, *Sighting.objects.filter(part_of__in=sightings).select_related("animal")]


def neighbors(sighting: Sighting) -> QuerySet[Sighting]:
    """Those in the same picture at the same time."""
    others = Sighting.objects.filter(media=sighting.media_id, trait=sighting.trait).exclude(pk=sighting.pk)
    return others.filter(span__overlap=sighting.span) if sighting.span else others


@transaction.atomic
def confirm(
    sightings: Sequence[Sighting], animal: Animal, by: User | None, overrule: bool = False, kind: Kind | None = None
) -> list[Decision]:
    """Names sightings of one herd and trait. A person's earlier decision stands unless `overrule` is set."""
    if animal.herd_id != sightings[0].herd_id:
        raise Refused("That animal is in another herd.")
    recognizer, sightings = _locked(sightings, overrule)
    if not recognizer.herd.animals.filter(pk=animal.pk).exists():
        raise Conflict(f"{animal} has been merged, deleted or moved to another herd.")
    before, made = with_parts(sightings), []
    losses = [each for each in confirmed_among(before) if each.animal != animal]
    kinds = {each: (kind or Kind.CONFIRMED) if each.animal in (None, animal) else Kind.CORRECTED for each in sightings}
    in_photos = Sighting.objects.filter(media__in={each.media_id for each in sightings}).order_by()
    shared = {media for media, count in in_photos.values_list("media").annotate(Count("pk")) if count > 1}
    for sighting in (each for each in sightings if each.media_id in shared):
        for part in with_parts([sighting]):
            clear_the_photo_for(part, animal)
        made.append(record(recognizer, sighting, kinds.pop(sighting), animal, by))
    made += _confirm_together(recognizer, kinds, animal, by)
    follow_up(recognizer.herd_id, losses)
    for trait in {each.trait for each in before}:
        galleries.rebuild(recognizers.lock(animal.herd_id, trait), animal)
    if any(sighting.sampled_as_id for sighting in sightings):
        spot_checks.weigh(recognizer)
    return made


def _confirm_together(
    recognizer: Recognizer, kinds: dict[Sighting, Kind], animal: Animal, by: User | None
) -> list[Decision]:
    """Those that are alone in their photos have no parts or rivals, so a whole proposal takes two queries."""
    named, made = {"status": Status.CONFIRMED, "animal": animal, "reason": "", "group": None}, []
    for sighting, kind in kinds.items():
        before = {name: getattr(sighting, name) for name in RESTORED_FIELDS}
        for name, value in named.items():
            setattr(sighting, name, value)
        made.append(_decision(recognizer, sighting, kind, before, by))
    Sighting.objects.filter(pk__in=[each.pk for each in kinds]).update(**named)
    return Decision.objects.bulk_create(made)


@transaction.atomic
def discard(sightings: Sequence[Sighting], by: User | None, overrule: bool = False, reason: str = "") -> list[Decision]:
    return _unname(sightings, Kind.DISCARDED, by, overrule, reason)


@transaction.atomic
def set_aside(sightings: Sequence[Sighting], by: User | None, reason: str, overrule: bool = False) -> None:
    """A person has said who these are not, so they must not be matched automatically."""
    _unname(sightings, Kind.UNSURE, by, overrule, reason)


def _unname(sightings: Sequence[Sighting], kind: Kind, by: User | None, overrule: bool, reason: str) -> list[Decision]:
    recognizer, sightings = _locked(sightings, overrule)
    losses, made = confirmed_among(with_parts(sightings)), []
    for sighting in sightings:
        sighting.is_held = True
        made.append(record(recognizer, sighting, kind, by=by, reason=reason))
    follow_up(recognizer.herd_id, losses)
    return made


def _locked(sightings: Sequence[Sighting], overrule: bool) -> tuple[Recognizer, list[Sighting]]:
    """The sightings as they are now. A part stands for the sighting that it is part of."""
    lock_herd(sightings[0].herd_id)
    given = Sighting.objects.filter(pk__in=[sighting.pk for sighting in sightings])
    present = list(
        Sighting.objects.filter(pk__in=given.values(whole=Coalesce("part_of", "pk"))).select_related("animal")
    )
    if len({(sighting.herd_id, sighting.trait) for sighting in present}) != 1:
        raise Refused("Choose sightings of one herd and one trait.")
    if not overrule and any(sighting.status in SETTLED_BY_PERSON for sighting in present):
        raise Conflict("Someone else has decided this already.")
    if (
        any(sighting.span for sighting in present)
        and Track.objects.filter(sighting__in=present, is_replaced=True).exists()
    ):
        raise Conflict("That passage has been split, joined or replaced. Open its video again.")
    return recognizers.lock(present[0].herd_id, present[0].trait), present


def clear_the_photo_for(sighting: Sighting, animal: Animal) -> None:
    """One animal appears once per photo."""
    for rival in neighbors(sighting).filter(animal=animal):
        if rival.status == Status.CONFIRMED:
            raise Refused(f"Another animal in the same photo is confirmed as {animal}. Correct that one first.")
        doubt(rival, f"Another animal in this photo was confirmed as {animal}.")
    neighbors(sighting).filter(filed_under=animal).exclude(status__in=SETTLED_BY_PERSON).update(
        filed_under=None, is_held=False, matched_revision=NEVER_MATCHED
    )


def doubt(sighting: Sighting, reason: str) -> None:
    """Takes an automatic match back."""
    sighting = sighting.part_of or sighting
    losses, sighting.sampled_as = confirmed_among(with_parts([sighting])) if sighting.is_founding else [], None
    record(recognizers.lock(sighting.herd_id, sighting.trait), sighting, Kind.UNSURE, reason=reason)
    if losses:
        follow_up(sighting.herd_id, losses)


class Named(NamedTuple):
    sighting_id: UUID
    trait: str
    animal: Animal


def confirmed_among(sightings: Sequence[Sighting]) -> list[Named]:
    """Those that a gallery may rest on."""
    return [
        Named(each.pk, each.trait, each.animal)
        for each in sightings
        if each.animal and (each.status == Status.CONFIRMED or each.is_founding)
    ]


def follow_up(herd_id: int, losses: list[Named]) -> None:
    """These names were wrong, and automatic matches may have rested on them."""
    Crop.objects.filter(sighting__in=[loss.sighting_id for loss in losses]).update(is_reference=False)
    for trait, animal in {(loss.trait, loss.animal) for loss in losses}:
        galleries.rebuild(recognizers.lock(herd_id, trait), animal)
        match_again(animal.sightings.filter(trait=trait))
    queue.wake(herd_id)


def match_again(sightings: QuerySet[Sighting]) -> None:
    """Has a worker judge the automatic matches among them anew."""
    sightings.filter(status=Status.MATCH, is_held=False).update(matched_revision=NEVER_MATCHED)


def records_changed(herd: Herd) -> None:
    """Who was on the farm bears on what waits, and on past matches: a departure is often typed in days later."""
    herd.recognizers.update(revision=F("revision") + 1)
    seen = herd.sightings.alias(day=TruncDate("seen_at", tzinfo=herd.zone))
    match_again(seen.filter(animal__left_on__isnull=False, day__gt=F("animal__left_on")))
    queue.wake(herd.pk)
