"""Changes to animals' records: each is checked as it is made, and all are written together.

One form and a spreadsheet of thousands of rows go through the same rules here.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from datetime import date
from itertools import pairwise
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.db.models.functions import Upper

from herd import limits, tags
from herd.errors import Conflict, Refused
from herd.herds import lock_herd
from herd.models import Animal, Event, Group, Herd, Tag, User

FIELDS = ["tag", "eid", "official_id", "name", "breed", "sex", "birth_date", "dam_tag", "sire_tag", "notes"]
EARLIEST = date(1950, 1, 1)
HEAVIEST_KG = 3000
_LENGTHS = {"name": 100, "breed": 100, "notes": limits.NOTE_LENGTH}
_TAG_WORDS = {"tag": "tag", "eid": "electronic id", "official_id": "official id"}
_WRITTEN = [field.attname for field in Animal._meta.fields if field.name not in ("id", "created_at")]


class TagTaken(Conflict):
    def __init__(self, animal: Animal, field: str) -> None:
        super().__init__(f"The herd already has an animal with {_TAG_WORDS[field]} {getattr(animal, field)}.")
        self.animal = animal


class Ledger:
    """Use it in a transaction. It knows the animals given by id, and those that carry any of `mentioned`."""

    def __init__(self, herd: Herd, by: User | None, ids: Iterable[UUID] = (), mentioned: Iterable[Any] = ()) -> None:
        lock_herd(herd.pk)
        self.herd, self._by, self.today = herd, by, herd.day_of()
        self._stored: dict[UUID, Animal] = {}
        self._animals: dict[UUID, Animal] = {}
        self._wearers: dict[tuple[str, str], set[UUID]] = defaultdict(set)
        self._events: dict[UUID, list[Event]] = defaultdict(list)
        self._edited: dict[UUID, date | None] = {}  # and the day of any new tag; None corrects a mistyped one
        self._groups = {group.name.upper(): group for group in herd.groups.all()}
        ids = list(ids)
        own = [value for tagged in herd.animals.filter(pk__in=ids).values_list(*Tag.FIELDS) for value in tagged]
        typed = [text for text in [*mentioned, *own] if isinstance(text, str) and text]
        worn = Tag.spelled(*typed).filter(animal__in=herd.animals.all())
        rows = list(worn.values_list("animal", "kind", Upper("value")))
        self._worn_before = {(kind, value) for _, kind, value in rows}
        for animal in herd.animals.filter(pk__in={*ids, *(row[0] for row in rows)}).select_related("dam", "sire"):
            self._stored[animal.pk] = animal
            self._keep(animal)
        for event in Event.objects.filter(animal__in=list(self._stored)):
            self._events[event.animal_id].append(event)

    def get(self, animal_id: UUID) -> Animal | None:
        return self._animals.get(animal_id)

    def carrying(self, field: str, value: str) -> list[Animal]:
        """The present one first, then those that left last."""
        found = (self._animals[each] for each in self._wearers.get((field, value.upper()), ()))
        return sorted(found, key=lambda animal: animal.left_on or date.max, reverse=True)

    def move(self, animal: Animal | None, group_name: str) -> list[Event]:
        """The event that takes it to that group today, unless it is there. An empty name is no group."""
        group = self.group(group_name) if group_name.strip() else None
        is_there = (group and (group.pk or -1)) == (animal and animal.group_id)  # a new group has no id yet
        return [] if is_there else [Event(kind=Event.Kind.MOVE, date=self.today, group=group)]

    def group(self, name: str) -> Group:
        name = _text(" ".join(name.split()), "group's name", 100)
        if name.upper() not in self._groups:
            self._groups[name.upper()] = Group(herd=self.herd, name=name)
        return self._groups[name.upper()]

    def edit(
        self,
        animal: Animal | None,
        fields: Mapping[str, Any],
        events: Sequence[Event] = (),
        tagged_on: date | None = None,
        corrects_tags: bool = False,
    ) -> Animal:
        """None registers an animal. An event that is there already is passed over. A refusal changes nothing."""
        if animal and animal.pk not in self._animals:
            raise Conflict(f"{animal} is no longer in this herd.")
        draft = copy(self._animals[animal.pk]) if animal else Animal(herd=self.herd)
        for name, value in ({"tag": draft.tag} | dict(fields)).items():
            self._set(draft, name, value)
        history = list(self._events[draft.pk])
        for event in events:
            if _identity(event) not in map(_identity, history):
                event.herd, event.animal_id, event.by = self.herd, draft.pk, self._by
                self._check(event, draft, history)
                history = sorted([*history, event], key=lambda each: each.date)
        if draft.birth_date and history and history[0].date < draft.birth_date:
            raise Refused(f"{draft} was born on {draft.birth_date}, after its {history[0].kind} on {history[0].date}.")
        _follow(draft, history)
        for field in Tag.FIELDS if draft.status == Animal.Status.PRESENT else ():
            for other in self.carrying(field, getattr(draft, field)):
                if other.pk != draft.pk and other.status == Animal.Status.PRESENT:
                    raise TagTaken(other, field)
        self._check_day(tagged_on or self.today)
        self._keep(draft)
        self._events[draft.pk] = history
        self._edited.pop(draft.pk, None)  # written in the order edited, so that a tag is given up before it is taken
        self._edited[draft.pk] = None if corrects_tags else tagged_on or self.today
        return draft

    def save(self) -> tuple[list[Animal], list[Animal]]:
        """Returns those registered and those changed."""
        edited = [self._animals[animal_id] for animal_id in self._edited]
        events = [event for animal in edited for event in self._events[animal.pk] if event.pk is None]
        Group.objects.bulk_create(
            {id(each.group): each.group for each in events if each.group and not each.group.pk}.values()
        )
        for animal in edited:
            _follow(animal, self._events[animal.pk])  # now that its group has an id
            self._link_parents(animal)
        eventful = {event.animal_id for event in events}
        added = [animal for animal in edited if animal.pk not in self._stored]
        changed = [each for each in edited if each.pk in self._stored and (each.pk in eventful or self._differs(each))]
        written = {animal.pk for animal in added + changed}
        Animal.with_deleted.bulk_create(
            [copy(animal) for animal in edited if animal.pk in written],
            batch_size=1000,
            update_conflicts=True,
            unique_fields=["id"],
            update_fields=_WRITTEN,
        )
        Event.objects.bulk_create(events, batch_size=2000)
        self._write_tags(added + changed)
        for animal in added:
            animal._state.adding = False
        return added, changed

    def _keep(self, animal: Animal) -> None:
        for field in Tag.FIELDS:
            if earlier := self._animals.get(animal.pk):
                self._wearers[field, getattr(earlier, field).upper()].discard(animal.pk)
            if value := getattr(animal, field):
                self._wearers[field, value.upper()].add(animal.pk)
        self._animals[animal.pk] = animal

    def _set(self, animal: Animal, name: str, value: Any) -> None:
        if name == "tag" or (value and name in ("official_id", "dam_tag", "sire_tag")):
            value = tags.clean_tag(value)
        elif name == "eid" and value:
            value = tags.clean_eid(value)
        elif name == "birth_date" and value:
            self._check_day(value)
        elif name in _LENGTHS:
            value = _text(value, name, _LENGTHS[name])
        if name not in ("dam_tag", "sire_tag"):
            setattr(animal, name, value)
        elif value.upper() != getattr(animal, name).upper():
            setattr(animal, name.removesuffix("_tag"), None)
            setattr(animal, name.replace("_tag", "_given"), value)

    def _check(self, event: Event, animal: Animal, history: list[Event]) -> None:
        self._check_day(event.date)
        event.text = _text(event.text, "note", limits.NOTE_LENGTH)
        if event.kind != Event.Kind.WEIGHT and event.weight_kg is not None:
            raise Refused(f"A weight is an event of its own, not part of the {event.kind}.")
        if event.kind == Event.Kind.WEIGHT and not 0 < (event.weight_kg or 0) <= HEAVIEST_KG:
            raise Refused(f"A weight is above 0 and at most {HEAVIEST_KG:,} kg.")
        if event.kind == Event.Kind.NOTE and not event.text:
            raise Refused("The note is empty.")
        if event.kind in (*Event.LEAVING, Event.Kind.ARRIVAL):
            comings = [each for each in history if each.kind in (*Event.LEAVING, Event.Kind.ARRIVAL)]
            comings = sorted([*comings, event], key=lambda each: each.date)
            for earlier, later in pairwise(comings):
                if earlier.kind == Event.Kind.DEATH or earlier.kind == later.kind == Event.Kind.DEPARTURE:
                    other = later if earlier is event else earlier
                    raise Refused(f"{animal} has its {other.kind} on {other.date}. Delete that first if it is wrong.")

    def _check_day(self, day: date) -> None:
        if not EARLIEST <= day <= self.today:
            raise Refused(f"{day} is {'in the future' if day > self.today else 'too long ago'}.")

    def _link_parents(self, animal: Animal) -> None:
        """Of the animals that have had a parent's tag, the one that was on the farm at the birth."""
        born = animal.birth_date or self.today
        for parent in ("dam", "sire"):
            if getattr(animal, f"{parent}_id") is None and (given := getattr(animal, f"{parent}_given")):
                named = [
                    each
                    for field in Tag.FIELDS
                    for value in tags.spellings(given)
                    for each in self.carrying(field, value)
                ]
                older = [each for each in named if each.pk != animal.pk and (each.birth_date or date.min) < born]
                at_birth = [each for each in older if (each.left_on or date.max) >= born]
                setattr(animal, parent, next(iter(at_birth[::-1] or older), None))

    def _differs(self, animal: Animal) -> bool:
        return any(getattr(animal, name) != getattr(self._stored[animal.pk], name) for name in _WRITTEN)

    def _write_tags(self, animals: list[Animal]) -> None:
        new, replaced = [], defaultdict(list)
        for animal in animals:
            day = self._edited[animal.pk]
            for field, kind in Tag.FIELDS.items():
                before, now = getattr(self._stored.get(animal.pk), field, ""), getattr(animal, field)
                if before == now:
                    continue
                worn = Q(animal=animal, kind=kind, until=None)
                if before and now and (day is None or before.upper() == now.upper()):
                    Tag.objects.filter(worn).update(value=now)
                    continue
                if before:
                    replaced[kind, day].append(animal.pk)
                if now:  # a first tag that no other animal has had counts for all of its past
                    is_dated = before or (kind, now.upper()) in self._worn_before
                    since = None if not is_dated else day if before else self._joined_on(animal) or day
                    new.append(Tag(animal=animal, kind=kind, value=now, since=since))
        for (kind, day), ids in replaced.items():
            worn_now = Tag.objects.filter(animal__in=ids, kind=kind, until=None)
            if day is None:
                worn_now.delete()
            else:
                worn_now.update(until=day)
        Tag.objects.bulk_create(new, batch_size=2000)

    def _joined_on(self, animal: Animal) -> date | None:
        arrivals = (event.date for event in self._events[animal.pk] if event.kind == Event.Kind.ARRIVAL)
        return next(arrivals, animal.birth_date)


def _follow(animal: Animal, history: Sequence[Event]) -> None:
    """Sets the status and group that its events lead to."""
    animal.status, animal.left_on, animal.group_id = Animal.Status.PRESENT, None, None
    for event in history:
        if event.kind == Event.Kind.ARRIVAL:
            animal.status, animal.left_on = Animal.Status.PRESENT, None
        elif event.kind in Event.LEAVING:
            animal.status = Animal.Status.DEAD if event.kind == Event.Kind.DEATH else Animal.Status.DEPARTED
            animal.left_on = animal.left_on or event.date
        elif event.kind == Event.Kind.MOVE:
            animal.group_id = event.group.pk if event.pk is None and event.group else event.group_id


def _identity(event: Event) -> object:
    """A second move on one day may well lead back, so no move repeats another."""
    if event.kind == Event.Kind.MOVE:
        return id(event)
    return event.kind, event.date, event.weight_kg, event.text if event.kind == Event.Kind.NOTE else ""


def _text(value: str, what: str, most: int) -> str:
    if len(value) > most:
        raise Refused(f"The {what} has more than {most:,} characters.")
    return value.replace("\0", "").replace("\r\n", "\n").strip()
