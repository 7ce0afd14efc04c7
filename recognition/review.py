"""What waits for a person."""

from collections.abc import Iterable, Sequence
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Window
from django.db.models.functions import Coalesce, RowNumber

from herd.models import Animal, Batch, Herd
from recognition import spot_checks
from recognition.models import FOR_REVIEW, Crop, Gallery, Sighting, Status
from recognition.vision import matching

LIKELY = 0.9
PLAIN_DOUBTS = [matching.NOT_CLEAR, matching.ONE_VISIT, matching.OUTDATED, matching.UNPROVEN, spot_checks.PAUSED]


def waiting(herd: Herd, batch: Batch | None = None) -> QuerySet[Sighting]:
    sightings = herd.sightings.filter(FOR_REVIEW, part_of=None).order_by("created_at")
    return sightings.filter(media__in=batch.items.values("media"), trait__in=batch.traits) if batch else sightings


def questions(sightings: QuerySet[Sighting]) -> int:
    """A proposal is one question, however many photos it has."""
    return sightings.aggregate(count=Count(Coalesce("group", "id"), distinct=True))["count"]


def next_after(sightings: QuerySet[Sighting], last: Sighting | None) -> Sighting | None:
    """Goes on from `last`, then comes round to what was skipped. A proposal stands where its first photo does."""
    earlier_in_group = sightings.filter(group=OuterRef("group"), created_at__lt=OuterRef("created_at"))
    firsts = sightings.exclude(Exists(earlier_in_group))
    return (last and firsts.filter(created_at__gt=last.created_at).first()) or firsts.first()


def likely(sightings: QuerySet[Sighting]) -> QuerySet[Sighting]:
    """Those that a glance can settle. Any with a flaw, a rival or a record against it needs the full page."""
    has_no_obstacle = Q(status=Status.MATCH) | Q(status=Status.UNSURE, is_held=False, reason__in=PLAIN_DOUBTS)
    return sightings.filter(has_no_obstacle, candidates__0__1__gte=LIKELY)


def proposal_of(sighting: Sighting) -> QuerySet[Sighting]:
    alike = {"group": sighting.group} if sighting.group else {"pk": sighting.part_of_id or sighting.pk}
    return Sighting.objects.filter(**alike, part_of=None).order_by("created_at")


def without_gallery(herd: Herd, trait: str) -> QuerySet[Animal]:
    """A stranger may well be one of these: nothing could have matched it to them."""
    present = herd.animals.filter(status=Animal.Status.PRESENT)
    return present.exclude(Exists(Gallery.objects.filter(animal=OuterRef("pk"), encoder__trait=trait)))


def covers(animals: Iterable[Animal], trait: str | None = None) -> dict[UUID, int]:
    """A crop id by animal id, of that trait where the animal has one."""
    rows = Gallery.objects.filter(animal__in=list(animals)).values_list("animal", "cover", "encoder__trait")
    return {animal: cover for animal, cover, _ in sorted(rows, key=lambda row: (row[2] == trait, -row[1]))}


def references(animals: Sequence[Animal], trait: str, each: int) -> dict[UUID, list[int]]:
    """The ids of each animal's sharpest reference crops."""
    crops = Crop.objects.filter(sighting__animal__in=animals, sighting__trait=trait, is_reference=True)
    ranked = crops.annotate(rank=Window(RowNumber(), partition_by="sighting__animal", order_by="-sharpness"))
    found: dict[UUID, list[int]] = {animal.pk: [] for animal in animals}
    for animal, crop in ranked.filter(rank__lte=each).order_by("rank").values_list("sighting__animal", "pk"):
        found[animal].append(crop)
    return found
