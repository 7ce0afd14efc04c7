"""Who was seen, who is missing, and who does not belong."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from django.db.models import (
    Count,
    DateTimeField,
    Exists,
    ExpressionWrapper,
    F,
    Max,
    Min,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
)
from django.db.models.functions import Coalesce, TruncDate

from herd import animals
from herd.errors import Refused
from herd.ledger import EARLIEST
from herd.models import Animal, Batch, BatchItem, Group, Herd, Media, Tag
from recognition.models import NAMED, WAITING, Sighting, Status

RESULTS = ["missing", "stray", "seen"]
LATELY_DAYS = 14
CHARTED_DAYS = 30


@dataclass(frozen=True)
class RollCall:
    herd: Herd
    first: date
    last: date
    group: Group | None
    sightings: QuerySet[Sighting]

    @classmethod
    def of(
        cls,
        herd: Herd,
        batch: Batch | None = None,
        first: date | None = None,
        last: date | None = None,
        group: Group | None = None,
    ) -> "RollCall":
        """Of a batch, or else of the days from `first` to `last`. Those default to the past week."""
        if any(record and record.herd_id != herd.pk for record in (batch, group)):
            raise Refused("That batch or group is in another herd.")
        if batch:
            photos, taken = batch.items.values("media"), Coalesce("captured_at", "created_at")
            span = Media.objects.filter(pk__in=photos).aggregate(first=Min(taken), last=Max(taken))
            days = herd.day_of(span["first"]), herd.day_of(span["last"])
            return cls(herd, *days, group, herd.sightings.filter(media__in=photos))
        last = min(max(last or date.max, EARLIEST), herd.day_of())
        if (first := max(first or last - timedelta(6), EARLIEST)) > last:
            raise Refused("The first day is after the last.")
        between = {"seen_at__gte": herd.start_of(first), "seen_at__lt": herd.start_of(last + timedelta(1))}
        return cls(herd, first, last, group, herd.sightings.filter(**between))

    def lists(self) -> dict[str, QuerySet[Any]]:
        """Each animal has `last_seen`. It belongs if it did on the first day or the last; only the last expects it."""
        own = self.sightings.filter(animal=OuterRef("pk"))
        ever = Sighting.objects.filter(animal=OuterRef("pk"))
        everyone = self.herd.animals.select_related("group")
        seen = everyone.filter(Exists(own)).annotate(last_seen=Subquery(own.values("seen_at")[:1]))
        unseen = everyone.filter(~Exists(own)).annotate(last_seen=Subquery(ever.values("seen_at")[:1]))
        belongs = self._belongs_on(self.first) | self._belongs_on(self.last)
        missing = unseen.filter(self._belongs_on(self.last)).exclude(left_on__lte=self.last, left_on__gte=self.first)
        return {"missing": missing, "stray": seen.filter(~belongs), "seen": seen.filter(belongs)}

    def unnamed(self) -> int:
        """Any of these may be a missing animal."""
        return self.sightings.filter(status__in=WAITING, part_of=None).count()

    def rows(self) -> Iterator[Sequence[Any]]:
        yield ["result", "tag", "eid", "name", "group", "status", "last_seen", "permanent_id"]
        for result, listed in self.lists().items():
            for *cells, seen_at, pk in listed.values_list(
                "tag", "eid", "name", "group__name", "status", "last_seen", "pk"
            ):
                yield [result, *cells, seen_at and self.herd.day_of(seen_at), str(pk)]

    def _belongs_on(self, day: date) -> Q:
        return ~animals.is_absent_on(day) & (animals.is_in_group_on(self.group, day) if self.group else Q())


def daily_sightings(herd: Herd) -> list[tuple[date, int]]:
    days = [herd.day_of() - timedelta(back) for back in reversed(range(CHARTED_DAYS))]
    recent = herd.sightings.filter(seen_at__gte=herd.start_of(days[0]), status__in=NAMED, part_of=None)
    counts = dict(recent.order_by().values_list(TruncDate("seen_at", tzinfo=herd.zone)).annotate(Count("pk")))
    return [(day, counts.get(day, 0)) for day in days]


def not_seen_lately(herd: Herd) -> QuerySet[Any]:
    """Present animals that have been seen before, so that HerdID could have recognized them."""
    ever = Sighting.objects.filter(animal=OuterRef("pk"))
    lately = ever.filter(seen_at__gte=herd.start_of(herd.day_of() - timedelta(LATELY_DAYS)))
    unseen = herd.animals.filter(Exists(ever), ~Exists(lately), status=Animal.Status.PRESENT)
    return unseen.annotate(last_seen=Subquery(ever.values("seen_at")[:1]))


def sighting_rows(
    herd: Herd, batch: Batch | None = None, first: date | None = None, last: date | None = None
) -> Iterator[Sequence[Any]]:
    sightings = (
        RollCall.of(herd, batch, first or EARLIEST, last).sightings if batch or first or last else herd.sightings
    )
    day = TruncDate(ExpressionWrapper(OuterRef("seen_at"), DateTimeField()), tzinfo=herd.zone)
    worn = Tag.objects.filter(animals.is_worn_on(day), animal=OuterRef("animal"), kind=Tag.Kind.VISUAL)
    item = BatchItem.objects.filter(media=OuterRef("media"))
    cells: dict[str, Any] = {
        "tag": "animal__tag",
        "tag_then": Subquery(worn.order_by(F("until").desc(nulls_first=True)).values("value")[:1]),
        "eid": "animal__eid",
        "status": "status",
        "trait": "trait",
        "file": Subquery(item.values("path")[:1]),
        "place": Subquery(item.values("batch__place")[:1]),
    }
    yield ["date", "time", *cells, "permanent_id", "sighting_id"]
    shown = sightings.filter(part_of=None).exclude(status=Status.DISCARDED)
    for seen_at, *row, animal, pk in shown.values_list("seen_at", *cells.values(), "animal", "pk").iterator():
        local = seen_at.astimezone(herd.zone)
        yield [local.date(), f"{local:%H:%M:%S}", *row, animal and str(animal), str(pk)]
