"""Changes to the records that bear on recognition: who was on the farm, and when a photo was taken."""

import shutil
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import DurationField, F, Func, Max, Min, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from herd import animals, files, limits, storage
from herd.errors import Conflict, Refused
from herd.herds import lock_herd
from herd.ledger import EARLIEST, Ledger
from herd.models import Animal, Batch, Event, Herd, Media, Tag, User
from herd.sheets import importing
from recognition import actions, decisions, galleries, queue, recognizers
from recognition.models import WAITING, Action, Crop, Embedding, Gallery, Sighting, Status, Suspicion

NAMED_IN_SUMMARY = 3


def add_events(chosen: Sequence[Animal], event: Event, by: User | None, group: str = "") -> Action:
    if not chosen:
        raise Refused("Choose at least one animal.")
    herd = chosen[0].herd
    with actions.recording(herd, Action.Kind.EVENT, by) as recorder:
        if not (added := animals.add_events(chosen, event, by, group)):
            raise Conflict("That is recorded already.")
        for each in added:
            recorder.created(each)
        recorder.concerns(*chosen)
        who = ", ".join(map(str, chosen)) if len(chosen) <= NAMED_IN_SUMMARY else f"{len(chosen)} animals"
        recorder.action.summary = f"Recorded a {event.kind} on {event.date} for {who}.".replace("a arr", "an arr")
        if event.kind in (Event.Kind.ARRIVAL, *Event.LEAVING):
            decisions.records_changed(herd)
    return recorder.action


def delete_event(event: Event, by: User | None) -> Action:
    animal = event.animal
    with actions.recording(animal.herd, Action.Kind.DELETE, by) as recorder:
        recorder.concerns(animal)
        recorder.change(event, deleted_at=timezone.now())
        animals.follow_events([animal])
        decisions.records_changed(animal.herd)
        recorder.action.summary = f"Deleted the {event.kind} of {animal} on {event.date}."
    return recorder.action


@transaction.atomic
def import_animals(herd: Herd, content: bytes, **options: Any) -> importing.Imported:
    result = importing.import_animals(herd, content, **options)
    if not result.is_dry_run:
        decisions.records_changed(herd)
    return result


@transaction.atomic
def transfer(chosen: Sequence[Animal], to: Herd, by: User | None) -> None:
    """They keep their ids, records and sightings. Their photos are copied, as other animals may be in them."""
    if len(origins := {animal.herd for animal in chosen}) != 1 or to in origins:
        raise Refused("Choose animals of one herd, and another herd to move them to.")
    if (origin := origins.pop()).species != to.species:
        raise Refused(f"{to} holds another species.")
    for herd_id in sorted([origin.pk, to.pk]):
        lock_herd(herd_id)
    moving = origin.animals.filter(pk__in=(ids := [animal.pk for animal in chosen]), status=Animal.Status.PRESENT)
    if moving.count() != len(set(ids)):
        raise Conflict("Only animals that are present can be moved.")
    animals.add_events(chosen, Event(kind=Event.Kind.DEPARTURE, date=origin.day_of(), text=f"Moved to {to}."), by)
    for parent in ("dam", "sire"):  # a link across herds would show one herd's records to the other
        parted = Q(pk__in=ids) ^ Q(**{f"{parent}__in": ids})
        its_tag = Subquery(Animal.with_deleted.filter(pk=OuterRef(parent)).values("tag"))
        origin.animals.filter(parted, **{f"{parent}__isnull": False}).update(
            **{f"{parent}_given": its_tag, parent: None}
        )
    Animal.with_deleted.filter(Q(pk__in=ids) | Q(merged_into__in=ids)).update(herd=to)
    Sighting.objects.filter(filed_under__in=ids).update(filed_under=None)
    Suspicion.objects.filter(Q(animal__in=ids) | Q(looks_like__in=ids)).delete()
    ledger = Ledger(to, by, ids)
    ledger.today = today = max(origin.day_of(), to.day_of())  # across time zones too, it arrives after it left
    for animal in to.animals.filter(pk__in=ids):
        arrival = Event(kind=Event.Kind.ARRIVAL, date=today, text=f"Moved from {origin}.")
        ledger.edit(animal, {}, [arrival, *[Event(kind=Event.Kind.MOVE, date=today)] * bool(animal.group_id)])
        _transfer_sightings(animal, origin)
    ledger.save()
    queue.wake(origin.pk)
    queue.wake(to.pk)


def _transfer_sightings(animal: Animal, origin: Herd) -> None:
    for sighting in animal.sightings.select_related("media"):
        old = sighting.media
        facts = {
            name: getattr(old, name)
            for name in ("format", "width", "height", "duration", "is_dropped", "captured_at", "recorded_as")
        }
        media, is_new = Media.objects.get_or_create(herd=animal.herd, sha256=old.sha256, defaults=facts)
        if is_new:
            Media.objects.filter(pk=media.pk).update(created_at=old.created_at)
        originals, sighting.media = _kept_files(sighting), media
        for theirs, ours in zip(originals, _kept_files(sighting), strict=True):
            if theirs.exists() and not ours.exists():
                with theirs.open("rb") as source, files.writing(ours, durably=True) as copied:
                    shutil.copyfileobj(source, copied)
        Sighting.objects.filter(pk=sighting.pk).update(herd=animal.herd, media=media, sampled_as=None)
    Gallery.objects.filter(animal=animal).delete()
    Embedding.objects.filter(crop__sighting__animal=animal).delete()
    crops = Crop.objects.filter(sighting__animal=animal)
    for trait in set(crops.values_list("sighting__trait", flat=True)):
        galleries.rebuild(recognizers.lock(origin.pk, trait), animal)  # so that what waits there is matched again
        recognizers.recognizer_for(animal.herd, trait)
    crops.update(label=None, is_embedding_due=F("is_reference"), is_reference=False)


def _kept_files(sighting: Sighting) -> list[Path]:
    """Once a video is dropped, its pictures are all that is left of it."""
    if not (media := sighting.media).is_video:
        return [media.original]
    cover = storage.fetched(media.file("previews", "jpeg"))
    return [media.original, media.playable, cover, *(crop.picture for crop in sighting.crops.all())]


@transaction.atomic
def correct_batch(batch: Batch, place: str | None = None, first_taken_at: datetime | None = None) -> None:
    """For a camera whose clock was wrong. The photos keep their distances in time; undated ones get that time."""
    lock_herd(batch.herd_id)
    if place is not None:
        Batch.objects.filter(pk=batch.pk).update(place=place)
    if first_taken_at is None:
        return
    own = Media.objects.filter(pk__in=batch.items.values("media"))
    span = own.aggregate(first=Min("captured_at"), last=Max("captured_at"))
    length = span["last"] - span["first"] if span["first"] else timedelta()
    if not batch.herd.start_of(EARLIEST) <= first_taken_at <= timezone.now() - length:
        raise Refused("With that time, photos would be from the future or from too long ago.")
    shift = first_taken_at - (span["first"] or first_taken_at)
    own.update(captured_at=Coalesce(F("captured_at") + shift, first_taken_at))
    sightings = Sighting.objects.filter(media__in=own)
    into_video = Func(
        Coalesce("span__startswith", 0), template="%(expressions)s * interval '1 ms'", output_field=DurationField()
    )
    sightings.update(seen_at=Subquery(Media.objects.filter(pk=OuterRef("media")).values("captured_at")) + into_video)
    decisions.match_again(sightings)
    sightings.filter(status__in=WAITING).update(matched_revision=0)
    for animal, trait in set(sightings.filter(status=Status.CONFIRMED).values_list("animal", "trait")):
        galleries.rebuild(recognizers.lock(batch.herd_id, trait), Animal.objects.get(pk=animal))
    queue.wake(batch.herd_id)


@transaction.atomic
def erase_what_was_deleted() -> None:
    """Once it can no longer be brought back. An animal's id and tag stay, because decisions name them."""
    long_ago = timezone.now() - timedelta(limits.RECOVERY_DAYS)
    gone = Animal.with_deleted.filter(deleted_at__lt=long_ago)
    Event.with_deleted.filter(Q(deleted_at__lt=long_ago) | Q(animal__in=gone)).delete()
    blank = dict.fromkeys(["eid", "official_id", "name", "breed", "sex", "notes", "dam_given", "sire_given"], "")
    nothing = dict.fromkeys(["birth_date", "dam", "sire", "group"])
    gone.exclude(**blank, **nothing).update(**blank, **nothing)
    Tag.objects.filter(animal__in=gone).delete()
    Action.objects.filter(created_at__lt=long_ago).exclude(journal=[]).update(journal=[])
