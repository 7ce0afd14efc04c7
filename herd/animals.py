"""Registering, changing and finding animals."""

from collections.abc import Sequence
from copy import copy
from datetime import date
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import BigIntegerField, Case, Exists, F, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Coalesce
from django.db.models.lookups import Exact

from herd import tags
from herd.errors import Refused
from herd.herds import lock_herd
from herd.ledger import Ledger
from herd.models import Animal, Event, Group, Herd, Tag, User


@transaction.atomic
def register(herd: Herd, tag: str, *, by: User | None = None, **fields: Any) -> Animal:
    return _save(herd, None, by, {"tag": tag, **fields})


@transaction.atomic
def update(animal: Animal, by: User | None = None, **fields: Any) -> Animal:
    """A replaced tag stays on record, unless `corrects_tags` says that it was only mistyped."""
    return _save(animal.herd, animal, by, fields)


def _save(herd: Herd, animal: Animal | None, by: User | None, fields: dict[str, Any]) -> Animal:
    options = {name: fields.pop(name) for name in ("tagged_on", "corrects_tags") if name in fields}
    ledger = Ledger(herd, by, [animal.pk] if animal else [], fields.values())
    moves = [] if (group := fields.pop("group", None)) is None else ledger.move(animal, group)
    saved = ledger.edit(animal, fields, moves, **options)
    ledger.save()
    return Animal.objects.get(pk=saved.pk)


@transaction.atomic
def get_or_register(herd: Herd, tag: str, day: date) -> Animal:
    """The animal that had the tag that day, or else has it now."""

    def wearer() -> Animal | None:
        found = (wearing(herd.animals.all(), tag, each) for each in dict.fromkeys([day, herd.day_of()]))
        return next(filter(None, found), None)

    if animal := wearer():
        return animal
    lock_herd(herd.pk)
    return wearer() or register(herd, tag)


@transaction.atomic
def add_events(animals: Sequence[Animal], event: Event, by: User | None, group: str = "") -> list[Event]:
    """A copy of `event` for each of the animals of one herd, or for none if one is refused."""
    if not animals or len({animal.herd_id for animal in animals}) > 1:
        raise Refused("Choose one or more animals of one herd.")
    ledger = Ledger(animals[0].herd, by, [animal.pk for animal in animals])
    if event.kind == Event.Kind.MOVE and group.strip():
        event.group = ledger.group(group)
    events = [copy(event) for _ in animals]
    for animal, its_event in zip(animals, events, strict=True):
        ledger.edit(animal, {}, [its_event])
    ledger.save()
    return [each for each in events if each.pk]


def follow_events(animals: Sequence[Animal]) -> None:
    """After events were deleted, restored or handed to another animal."""
    if animals:
        ledger = Ledger(animals[0].herd, None, [animal.pk for animal in animals])
        for animal in animals:
            if ledger.get(animal.pk):
                ledger.edit(animal, {})
        ledger.save()


def wearing(animals: QuerySet[Animal], tag: str, day: date) -> Animal | None:
    """By a tag of any kind. If two may have had it, the one that got it last, or else gave it up first."""
    worn = Tag.spelled(tag).filter(is_worn_on(day), animal__in=animals)
    worn = worn.filter(Q(animal__left_on=None) | Q(animal__left_on__gte=day)).select_related("animal")
    ended = Coalesce("until", "animal__left_on")
    found = worn.order_by(F("since").desc(nulls_last=True), ended.asc(nulls_last=True), "id").first()
    return found.animal if found else None


def named(herd: Herd, tag: str) -> Animal:
    """The animal that wears the tag, or else the last to leave with it."""
    left_with_it = Tag.spelled(tag).filter(until=None).values("animal")
    animal = (
        wearing(herd.animals.all(), tag, herd.day_of())
        or herd.animals.filter(pk__in=left_with_it).order_by("left_on").last()
    )
    if animal is None:
        raise Refused(f"No animal has the tag {tag}.")
    return animal


def surviving_id(animal_id: UUID) -> UUID:
    merged = Animal.with_deleted.filter(pk=animal_id, merged_into__isnull=False).first()
    return merged.survivor.pk if merged else animal_id


def is_worn_on(day: Any) -> Q:
    return (Q(since=None) | Q(since__lte=day)) & (Q(until=None) | Q(until__gt=day))


def is_absent_on(day: date) -> Q:
    """Before its birth or first arrival, or after it left. The day of leaving counts as present."""
    own = Event.objects.filter(animal=OuterRef("pk"))
    back_again = Event.objects.filter(
        Q(date__gt=OuterRef("date")) | Q(date=OuterRef("date"), pk__gt=OuterRef("pk")),
        animal=OuterRef("animal"),
        kind=Event.Kind.ARRIVAL,
        date__lte=day,
    )
    has_left = Exists(own.filter(~Exists(back_again), kind__in=Event.LEAVING, date__lt=day))
    here_before = Event.objects.filter(
        Q(date__lte=day, kind=Event.Kind.ARRIVAL) | Q(date__lte=OuterRef("date"), kind=Event.Kind.DEPARTURE),
        animal=OuterRef("animal"),
    )
    is_yet_to_come = Exists(own.filter(~Exists(here_before), kind=Event.Kind.ARRIVAL, date__gt=day))
    return Q(has_left) | Q(is_yet_to_come) | Q(birth_date__gt=day, birth_date__isnull=False)


def is_in_group_on(group: Group, day: date) -> Q:
    """Records begin when they are typed in, so an animal's first group also counts for the time before."""
    moves = Event.objects.filter(kind=Event.Kind.MOVE)
    own = moves.filter(animal=OuterRef("pk")).values("group")
    last_before, first = own.filter(date__lte=day).order_by("-date", "-pk"), own.order_by("date", "pk")
    # Most animals have not moved since, so their present group answers.
    has_moved = Q(pk__in=moves.filter(date__gt=day).values("animal"))
    then = Case(
        When(Exists(last_before), then=Subquery(last_before[:1])),
        default=Subquery(first[:1]),
        output_field=BigIntegerField(),
    )
    group_then = Case(When(has_moved, then=then), default="group", output_field=BigIntegerField())
    return Q(Exact(Coalesce(group_then, 0, output_field=BigIntegerField()), group.pk))


def search(animals: QuerySet[Animal], text: str) -> QuerySet[Animal]:
    found = Q()
    for spelling in tags.spellings(text) - {""}:
        found |= Q(name__icontains=spelling) | Q(pk__in=Tag.objects.filter(value__icontains=spelling).values("animal"))
    return animals.filter(found)
