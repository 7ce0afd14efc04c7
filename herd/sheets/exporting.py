"""The herd's animals as a table that imports again unchanged."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import OuterRef, Subquery
from django.db.models.functions import Coalesce

from herd.models import Event, Herd


def animal_rows(herd: Herd) -> Iterator[Sequence[Any]]:
    def latest(kind: str, field: str = "date") -> Subquery:
        return Subquery(
            Event.objects.filter(animal=OuterRef("pk"), kind=kind).order_by("-date", "-id").values(field)[:1]
        )

    cells: dict[str, Any] = {
        **{name: name for name in ("tag", "eid", "official_id", "name", "breed", "sex", "birth_date")},
        "dam": Coalesce("dam__tag", "dam_given"),
        "sire": Coalesce("sire__tag", "sire_given"),
        "group": "group__name",
        "status": "status",
        **{f"{kind}_date": latest(kind) for kind in (Event.Kind.ARRIVAL, *Event.LEAVING)},
        "weight_kg": latest(Event.Kind.WEIGHT, "weight_kg"),
        "weight_date": latest(Event.Kind.WEIGHT),
        "notes": "notes",
    }
    yield [*cells, "permanent_id"]
    for *row, permanent_id in herd.animals.values_list(*cells.values(), "pk").iterator():
        yield [*row, str(permanent_id)]
