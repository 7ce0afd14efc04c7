"""Reassigning photos, and splitting, merging and deleting animals."""

from collections.abc import Sequence
from itertools import groupby

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from herd import animals, limits
from herd.errors import Conflict, Refused
from herd.models import Animal, Event, Tag, User
from recognition import actions, answers, decisions, galleries, recognizers
from recognition.actions import Recorder, photos
from recognition.models import Action, Decision, Sighting, Status, Suspicion

_FILLED_IN = ["name", "breed", "sex", "birth_date", "notes"]


def reassign(sightings: Sequence[Sighting], animal: Animal, by: User | None) -> Action:
    with actions.recording(animal.herd, Action.Kind.REASSIGN, by) as recorder:
        recorder.concerns(animal)
        for some in _by_trait(recorder, sightings):
            decisions.confirm(some, animal, by, overrule=True)
        recorder.action.summary = f"Reassigned {photos(len(sightings))} to {animal}."
        recorder.action.effects.append(f"{photos(len(sightings))} will be confirmed as {animal}.")
    return recorder.action


def split(animal: Animal, sightings: Sequence[Sighting], tag: str, by: User | None) -> Action:
    """Those photos become a new animal. The records stay with the old one."""
    with actions.recording(animal.herd, Action.Kind.SPLIT, by) as recorder:
        if animal.sightings.filter(pk__in=[each.pk for each in sightings]).count() != len(set(sightings)):
            raise Conflict(f"Not all of those photos are of {animal}.")
        first, *others = _by_trait(recorder, sightings)
        new = answers.register(recorder, first, tag, "", overrule=True)
        for some in others:
            decisions.confirm(some, new, by, overrule=True)
        recorder.action.summary = f"Split {new} off from {animal} with {photos(len(sightings))}."
        recorder.action.effects.append(
            f"{new} is registered with {photos(len(sightings))}. {animal} keeps its records."
        )
    return recorder.action


def merge(source: Animal, target: Animal, by: User | None) -> Action:
    """`source` becomes part of `target`, and its id leads there from now on."""
    if source == target:
        raise Refused("An animal can't be merged with itself.")
    if source.herd_id != target.herd_id:
        raise Refused("Those animals are in different herds.")
    with actions.recording(target.herd, Action.Kind.MERGE, by) as recorder:
        source, target = _current(source), _current(target)
        confirmed = source.sightings.filter(status=Status.CONFIRMED)
        if _beside(confirmed, target.sightings.filter(status=Status.CONFIRMED)).exists():
            raise Refused(f"{source} and {target} are confirmed side by side in a photo, so they are two animals.")
        if {source.pk, target.pk} & {source.dam_id, source.sire_id, target.dam_id, target.sire_id}:
            raise Refused(f"One of {source} and {target} is recorded as the other's parent.")
        recorder.concerns(source, target)
        recorder.action.summary = f"Merged {source} into {target}."
        _merge_sightings(recorder, source, target)
        _merge_records(recorder, source, target)
    return recorder.action


def delete(animal: Animal, by: User | None) -> Action:
    with actions.recording(animal.herd, Action.Kind.DELETE, by) as recorder:
        animal = _current(animal)
        recorder.concerns(animal)
        sightings = list(animal.sightings.filter(part_of=None))
        for some in _by_trait(recorder, sightings) if sightings else ():
            decisions.discard(some, by, overrule=True, reason="Its animal was deleted.")
        for held in Sighting.objects.filter(filed_under=animal):
            recorder.change(held, filed_under_id=None)
        recorder.change(animal, deleted_at=timezone.now())
        recorder.action.summary = f"Deleted {animal}."
        recorder.action.effects.append(f"{animal} and its records are deleted, and {photos(len(sightings))} discarded.")
        recorder.action.effects.append(f"It can be brought back for {limits.RECOVERY_DAYS} days.")
    return recorder.action


def _current(animal: Animal) -> Animal:
    if current := Animal.objects.filter(pk=animal.pk, herd=animal.herd_id).first():
        return current
    raise Conflict(f"{animal} has been merged, deleted or moved to another herd.")


def _beside(ours: QuerySet[Sighting], theirs: QuerySet[Sighting]) -> QuerySet[Sighting]:
    at_once = Q(span=None) | Q(span__overlap=OuterRef("span"))
    return ours.filter(Exists(theirs.filter(at_once, media=OuterRef("media"), trait=OuterRef("trait"))))


def _by_trait(recorder: Recorder, sightings: Sequence[Sighting]) -> list[list[Sighting]]:
    if not sightings:
        raise Refused("Tick at least one photo.")
    if any(sighting.herd_id != recorder.action.herd_id for sighting in sightings):
        raise Refused("Those photos are in another herd.")
    present = Sighting.objects.filter(pk__in=[each.part_of_id or each.pk for each in sightings]).select_related(
        "animal"
    )
    recorder.concerns(*(sighting.animal for sighting in present))
    return [list(some) for _, some in groupby(present.order_by("trait"), lambda sighting: sighting.trait)]


def _merge_sightings(recorder: Recorder, source: Animal, target: Animal) -> None:
    """An automatic match stays automatic, so that it doesn't enter the gallery."""
    herd_id, by = target.herd_id, recorder.action.by
    sightings = list(source.sightings.filter(part_of=None).select_related("animal"))
    everything = decisions.with_parts(sightings)
    losses, live = (
        decisions.confirmed_among(everything),
        {trait: recognizers.lock(herd_id, trait) for trait in {each.trait for each in everything}},
    )
    shared_photos = set(_beside(source.sightings.all(), target.sightings.all()).values_list("part_of", "pk"))
    contested = {whole or own for whole, own in shared_photos}
    for sighting in sightings:
        if sighting.pk in contested:
            if sighting.status == Status.MATCH:
                decisions.doubt(sighting, f"{target} is in this photo already.")
                continue
            for part in decisions.with_parts([sighting]):
                decisions.clear_the_photo_for(part, target)
        decisions.record(live[sighting.trait], sighting, Decision.Kind.MERGED, target, by, status=sighting.status)
    decisions.follow_up(herd_id, losses)
    for trait in live:
        galleries.rebuild(recognizers.lock(herd_id, trait), target)

    pair = [source, target]
    held_back = Suspicion.objects.filter(animal__in=pair, looks_like__in=pair, sighting__status=Status.UNSURE)
    released = list(Sighting.objects.filter(pk__in=held_back.values("sighting"), filed_under__in=pair))
    for sighting in released:
        decisions.confirm([sighting], target, by)
    for field in ("filed_under_id", "sampled_as_id"):
        for sighting in Sighting.objects.filter(**{field: source.pk}):
            recorder.change(sighting, **{field: target.pk})
    recorder.action.effects.append(f"{photos(len(sightings) + len(released))} will be named {target}.")


def _merge_records(recorder: Recorder, source: Animal, target: Animal) -> None:
    effects, today = recorder.action.effects, target.herd.day_of()
    recorder.change(source, merged_into_id=target.pk, deleted_at=timezone.now())
    taken_over = [field for field in Tag.FIELDS if getattr(source, field) and not getattr(target, field)]
    for tag in source.tags.all():
        stays_on = tag.kind in [Tag.FIELDS[field] for field in taken_over]
        recorder.change(tag, animal_id=target.pk, until=tag.until or (None if stays_on else today))
    effects.append(f"The tag {source} stays on record as a former tag of {target}.")
    for field in [*_FILLED_IN, "eid", "official_id"]:
        theirs, ours, word = (
            getattr(source, field),
            getattr(target, field),
            field.replace("eid", "electronic id").replace("_", " "),
        )
        if theirs and not ours:
            recorder.change(target, **{field: theirs})
            effects.append(f"{target} gets the {word} {theirs}.")
        elif theirs and field == "notes" and theirs != ours:
            recorder.change(target, notes=f"{ours}\n{theirs}"[: limits.NOTE_LENGTH])
        elif theirs and theirs != ours:
            effects.append(f"{target} keeps the {word} {ours}, not {theirs}.")
    for parent in ("dam", "sire"):
        if not getattr(target, f"{parent}_tag"):
            recorder.change(target, **{name: getattr(source, name) for name in (f"{parent}_id", f"{parent}_given")})
        for child in Animal.objects.filter(Q(**{parent: source})):
            recorder.change(child, **{f"{parent}_id": target.pk})
    events = list(Event.objects.filter(animal=source))
    for event in events:
        recorder.change(event, animal_id=target.pk)
    animals.follow_events([target])
    if events:
        status = Animal.objects.get(pk=target.pk).status
        effects.append(f"The events of {source} join those of {target}, which then counts as {status}.")
