"""Brings a table's rows into the herd's records. An empty cell changes nothing."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from typing import Any
from uuid import UUID

from django.db import transaction
from django.template.defaultfilters import pluralize

from herd import ledger, tags
from herd.errors import Refused
from herd.ledger import Ledger
from herd.models import Animal, Event, Herd, Tag, User
from herd.sheets import cells, columns, reading

SHOWN_ANIMALS = 20
_IDS = [*Tag.FIELDS, "dam_tag", "sire_tag"]
_EVENTS = {"arrival_date": Event.Kind.ARRIVAL, "departure_date": Event.Kind.DEPARTURE, "death_date": Event.Kind.DEATH}


@dataclass
class Imported:
    is_dry_run: bool
    columns: dict[str, str]  # the field that each heading was read as
    ignored_columns: list[str]
    ignored_sheets: list[str]
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    problems: list[str] = field(default_factory=list)
    sample: list[Animal] = field(default_factory=list)

    @property
    def summary(self) -> str:
        did = ("Would add", "change", "refuse") if self.is_dry_run else ("Added", "changed", "refused")
        refused = len(self.problems)
        return (
            f"{did[0]} {self.added} animal{pluralize(self.added)}, {did[1]} {self.changed} "
            f"and {did[2]} {refused} row{pluralize(refused)}. {self.unchanged} had nothing new."
        )


def import_animals(
    herd: Herd, content: bytes, by: User | None = None, day_first: bool | None = None, dry_run: bool = False
) -> Imported:
    table = reading.read(content)
    used = sorted(table.positions.items(), key=lambda pair: pair[1])
    rows = [
        (number, {name: row[at] for name, at in used if at < len(row) and not cells.is_empty(row[at])}, row)
        for number, row in table.rows
    ]
    is_day_first = {
        name: cells.day_comes_first((row[name] for _, row, _ in rows if name in row), table.headings[at], day_first)
        for name, at in used
        if name in columns.DATES and (name != "weight_date" or {"weight", "weight_lb"} & table.positions.keys())
    }
    used = [(name, at) for name, at in used if name not in columns.DATES or name in is_day_first]
    taken = {at for _, at in used}
    ignored = [heading for at, heading in enumerate(table.headings) if heading and at not in taken]
    result = Imported(dry_run, {table.headings[at]: name for name, at in used}, ignored, table.other_sheets)

    with transaction.atomic():
        importer = _Importer(herd, by, [row for _, row, _ in rows], is_day_first)
        for number, row, raw in rows:
            try:
                if any(raw[len(table.headings) :]):
                    raise Refused("It has more cells than the header has. Is there a separator inside a cell?")
                importer.take(number, row)
            except Refused as refusal:
                result.problems.append(f"Row {number}: {refusal}")
        added, changed = importer.ledger.save()
        result.added, result.changed = len(added), len(changed)
        result.unchanged = len(importer.given) - len(added) - len(changed)
        shown = herd.animals.filter(pk__in=[animal.pk for animal in (added + changed)[:SHOWN_ANIMALS]])
        result.sample = list(shown.select_related("dam", "sire", "group"))
        transaction.set_rollback(dry_run)
    return result


class _Importer:
    def __init__(self, herd: Herd, by: User | None, rows: list[dict[str, str]], is_day_first: dict[str, bool]) -> None:
        mentioned = [_as_id(row[name]) for row in rows for name in _IDS if name in row]
        self.ledger = Ledger(herd, by, filter(None, (_permanent_id(row) for row in rows)), mentioned)
        self.given: dict[UUID, dict[str, tuple[Any, int]]] = defaultdict(dict)  # each field's value, and its row
        self._is_day_first = is_day_first
        self._padded = {
            tag.lstrip("0"): tag for tag in herd.animals.filter(tag__regex="^0+[0-9]+$").values_list("tag", flat=True)
        }

    def take(self, number: int, row: dict[str, str]) -> None:
        read = {name: self._read(name, cell) for name, cell in row.items()}
        fields = {name: value for name, value in read.items() if name in ledger.FIELDS}
        animal = self._find(read)
        if animal is None:
            fields.setdefault("tag", fields.get("official_id") or fields.get("eid"))
            if not any(character.isalnum() for character in fields["tag"] or ""):
                raise Refused("It has no tag or electronic id.")
            if padded := self._padded.get(fields["tag"]):
                raise Refused(
                    f"The herd has {padded} but no {fields['tag']}. Excel may have dropped the zeros in front."
                )
        elif "tag" in fields and fields["tag"].upper() == animal.tag.upper():
            fields["tag"] = animal.tag
        stated = fields | {"group": read["group"].upper()} if "group" in read else fields
        for name, value in stated.items() if animal and animal.pk in self.given else ():
            earlier, at = self.given[animal.pk].get(name, (value, 0)) if animal else (value, 0)
            if earlier != value and name != "notes":
                raise Refused(f"Row {at} is also about {animal}, and has another {name.replace('_', ' ')}: {earlier}.")
        animal = self.ledger.edit(animal, fields, self._events(animal, read))
        self.given[animal.pk] |= {name: (value, number) for name, value in stated.items()}

    def _read(self, name: str, cell: str) -> Any:
        if name in self._is_day_first:
            return cells.read_date(cell, self._is_day_first[name], self.ledger.today)
        if name in ("weight", "weight_lb"):
            return cells.read_weight(cell, name == "weight_lb")
        cell = _as_id(cell) if name in _IDS else cell
        readers = {"sex": cells.read_sex, "status": cells.read_status, "eid": tags.clean_eid}
        return readers.get(name, tags.clean_tag if name in Tag.FIELDS else str)(cell)

    def _find(self, read: dict[str, Any]) -> Animal | None:
        """By permanent id, or else by its tags. A known electronic id with an unknown tag is an animal tagged anew."""
        if animal := self.ledger.get(_permanent_id(read) or UUID(int=0)):
            return animal
        found: dict[Animal, str] = {}
        for name in Tag.FIELDS:
            wearers = self.ledger.carrying(name, read.get(name, ""))
            if wearer := next((each for each in wearers if not _is_another_generation(each, read)), None):
                found.setdefault(wearer, name)
        if len(found) > 1:
            (first, one), (second, other) = list(found.items())[:2]
            raise Refused(f"{read[one]} belongs to {first}, but {read[other]} belongs to {second}.")
        return next(iter(found), None)

    def _events(self, animal: Animal | None, read: dict[str, Any]) -> list[Event]:
        today = self.ledger.today
        events = [Event(kind=kind, date=read[name]) for name, kind in _EVENTS.items() if name in read]
        events.sort(key=lambda event: event.date)
        status, is_dated = read.get("status", Animal.Status.PRESENT), any(each.kind in Event.LEAVING for each in events)
        if animal and animal.left_on and read.get("status") == Animal.Status.PRESENT and "arrival_date" not in read:
            raise Refused(f"{animal} left on {animal.left_on}. If it is back, give its arrival date.")
        if status not in (Animal.Status.PRESENT, animal and animal.status) and not is_dated:
            kind = Event.Kind.DEATH if status == Animal.Status.DEAD else Event.Kind.DEPARTURE
            events.append(Event(kind=kind, date=today, text="The spreadsheet gave no date."))
        if (weight := read.get("weight", read.get("weight_lb"))) is not None:
            events.append(Event(kind=Event.Kind.WEIGHT, date=read.get("weight_date", today), weight_kg=weight))
        if "group" in read and not (animal and "group" in self.given.get(animal.pk, {})):
            events += self.ledger.move(animal, read["group"])
        return events


def _as_id(cell: str) -> str:
    return re.sub(r"^([0-9]+)\.0$", r"\1", cell)  # from a program that took the ids for numbers


def _permanent_id(row: dict[str, Any]) -> UUID | None:
    try:
        return UUID(row.get("animal_id", ""))
    except ValueError:
        return None


def _is_another_generation(wearer: Animal, read: dict[str, Any]) -> bool:
    """A tag is used again once its animal is gone, and a sheet may list both."""
    born: date | None = read.get("birth_date")
    left: date | None = read.get("departure_date") or read.get("death_date")
    differs = any(
        read.get(name) and getattr(wearer, name) not in (None, "", read[name]) for name in ("eid", "birth_date")
    )
    if wearer.left_on:
        return left != wearer.left_on and (differs or bool(born and born > wearer.left_on))
    return bool(left and differs and (wearer.birth_date or date.min) > (born or left))
