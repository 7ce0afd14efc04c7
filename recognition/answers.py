"""A reviewer's answers. Each is one action, which one key undoes."""

from collections.abc import Mapping, Sequence
from uuid import UUID

from herd import animals
from herd.errors import Conflict, Refused
from herd.models import Animal, Herd, User
from recognition import actions, decisions
from recognition.actions import photos
from recognition.models import SETTLED_BY_PERSON, Action, Decision, Sighting


def answer(
    sightings: Sequence[Sighting],
    by: User | None,
    animal: Animal | None = None,
    tag: str | None = None,
    name: str = "",
    left_out: Sequence[Sighting] = (),
    overrule: bool = False,
    last_decision: int | None = None,
) -> Action:
    """Confirms them as `animal`, registers them under `tag`, or with neither discards them.

    `last_decision` is the newest that the reviewer has seen: not even `overrule` replaces a person's later one.
    """
    if not sightings:
        raise Refused("Tick at least one photo.")
    with actions.recording(sightings[0].herd, Action.Kind.REVIEW, by) as recorder:
        by_people = Decision.objects.filter(sighting__in=sightings, status__in=SETTLED_BY_PERSON)
        if overrule and last_decision is not None and by_people.filter(pk__gt=last_decision).exists():
            raise Conflict("Someone else has changed this meanwhile. Look again.")
        recorder.concerns(animal, *(sighting.animal for sighting in sightings))
        count = photos(len(sightings))
        if left_out:
            decisions.set_aside(left_out, by, "It was taken out of a proposal.")
        if animal:
            decisions.confirm(sightings, animal, by, overrule)
            recorder.action.summary = f"Confirmed {count} as {animal}."
        elif tag is not None:
            recorder.action.summary = f"Registered {register(recorder, sightings, tag, name, overrule)} with {count}."
        else:
            decisions.discard(sightings, by, overrule)
            recorder.action.summary = f"Discarded {count}."
    return recorder.action


def register(recorder: actions.Recorder, sightings: Sequence[Sighting], tag: str, name: str, overrule: bool) -> Animal:
    animal = animals.register(recorder.action.herd, tag, by=recorder.action.by, name=name)
    recorder.created(animal)
    recorder.concerns(animal)
    decisions.confirm(sightings, animal, recorder.action.by, overrule, Decision.Kind.REGISTERED)
    return animal


def confirm_each(herd: Herd, names: Mapping[UUID, UUID], by: User | None) -> Action:
    """`names` maps sightings to animals. Those that someone else has decided meanwhile are left as they are."""
    with actions.recording(herd, Action.Kind.REVIEW, by) as recorder:
        known, confirmed = herd.animals.in_bulk(names.values()), 0
        for sighting in herd.sightings.filter(pk__in=names).exclude(status__in=SETTLED_BY_PERSON):
            if animal := known.get(names[sighting.pk]):
                recorder.concerns(animal)
                confirmed += len(decisions.confirm([sighting], animal, by))
        if not confirmed:
            raise Conflict("Someone else has decided these already.") if names else Refused("Tick at least one photo.")
        passed = f" {len(names) - confirmed} had been decided meanwhile." * (confirmed < len(names))
        recorder.action.summary = f"Confirmed {photos(confirmed)}.{passed}"
    return recorder.action
