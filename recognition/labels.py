"""What people do to boxes. A worker brings the photo's sightings in line a moment later."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import NotRequired, TypedDict
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from herd.errors import Refused
from herd.herds import lock_herd
from herd.models import Animal, Media, User
from recognition import queue, trainings
from recognition.models import Crop, Label, Labeling, Status
from recognition.vision.boxes import Box
from recognition.vision.specs import MOST_BOXES

# A box is often nudged a few times before it is right, and each version need not be matched.
QUIET_BEFORE_SYNC = timedelta(seconds=10)


class Change(TypedDict):
    """What is absent stays as it is. An unknown id makes a box, so a change can be sent twice."""

    id: UUID
    trait: NotRequired[str]
    box: NotRequired[Box]
    deleted: NotRequired[bool]
    animal: NotRequired[Animal | None]
    link: NotRequired[UUID | None]


def labeling_for(media: Media, trait: str) -> Labeling:
    return Labeling.objects.get_or_create(media=media, trait=trait, defaults={"herd_id": media.herd_id})[0]


def shown_on(media_ids: Iterable[UUID]) -> QuerySet[Label]:
    return Label.objects.filter(labeling__media__in=media_ids, is_deleted=False).select_related("labeling", "animal")


def names_of(labels: Sequence[Label]) -> dict[UUID, Animal | None]:
    """What a person has said that each box shows, here or in review."""
    confirmed = Crop.objects.filter(label__in=labels, sighting__status=Status.CONFIRMED).select_related(
        "sighting__animal"
    )
    reviewed = {crop.label_id: crop.sighting.animal for crop in confirmed}
    return {label.pk: label.animal if label.is_naming_due else reviewed.get(label.pk) for label in labels}


@transaction.atomic
def edit(media: Media, changes: Sequence[Change], by: User | None) -> None:
    lock_herd(media.herd_id)
    changed = {label.labeling_id for change in changes if (label := _apply(media, change, by))}
    _check(list(shown_on([media.pk])))
    Labeling.objects.filter(pk__in=changed).update(sync_after=timezone.now() + QUIET_BEFORE_SYNC)


@transaction.atomic
def finish(media: Media, trait: str, by: User | None, seen: Sequence[Change] | None = None) -> None:
    """Says that the photo's boxes of this trait are right and complete.

    `seen` lists them as the person saw them, in case a detector has changed its proposals since.
    """
    lock_herd(media.herd_id)
    labeling = labeling_for(media, trait)
    if seen is not None:
        edit(media, seen, by)
        labeling.labels.filter(is_touched=False).exclude(pk__in=[each["id"] for each in seen]).update(is_deleted=True)
    mark_finished(labeling, by)
    trainings.start_if_due(media.herd, trait)


def mark_finished(labeling: Labeling, by: User | None) -> None:
    """The caller holds the herd's lock."""
    now = timezone.now()
    Labeling.objects.filter(pk=labeling.pk).update(finished_at=now, finished_by=by, sent_back="", sync_after=now)
    Labeling.objects.filter(media=labeling.media_id, sync_after__gt=now).update(sync_after=now)
    queue.wake(labeling.herd_id)


def send_back(media: Media, trait: str, note: str) -> None:
    """Its boxes stay, and it goes to the front of the queue."""
    finished = media.labelings.filter(trait=trait, finished_at__isnull=False)
    if not finished.update(finished_at=None, finished_by=None, sent_back=note.strip() or "Please check it again."):
        raise Refused("That photo is not finished.")


def _apply(media: Media, change: Change, by: User | None) -> Label | None:
    """Returns the box if it changed."""
    label = Label.objects.select_related("labeling").filter(pk=change["id"]).first()
    if label is None:
        if "trait" not in change or "box" not in change:
            raise Refused("A new box needs a trait and corners.")
        label = Label(pk=change["id"], labeling=labeling_for(media, change["trait"]), corners=[])
    if label.labeling.media_id != media.pk or change.get("trait", label.labeling.trait) != label.labeling.trait:
        raise Refused("A box can't change its photo or trait. Delete it and make another.")

    before = vars(label).copy()
    if "box" in change and list(change["box"]) != label.corners:
        label.polygon = label.polygon and _carried(label.polygon, label.box, change["box"])
        label.corners, label.detector, label.score = list(change["box"]), None, 1
    if "animal" in change and change["animal"] != names_of([label])[label.pk]:
        if change["animal"] and change["animal"].herd_id != media.herd_id:
            raise Refused("That animal is in another herd.")
        label.animal, label.is_naming_due = change["animal"], True
    label.is_deleted, label.link = change.get("deleted", label.is_deleted), change.get("link", label.link)
    if vars(label) == before:
        return None
    label.is_touched, label.edited_by = True, by
    label.save()
    return label


def _carried(polygon: list[list[float]], old: Box, new: Box) -> list[list[float]]:
    """An outline moves and stretches with its box."""
    return [
        [
            edge
            for x, y in zip(ring[::2], ring[1::2], strict=True)
            for edge in Box(x, y, x, y).seen_through(old).placed_in(new)[:2]
        ]
        for ring in polygon
    ]


def _check(labels: list[Label]) -> None:
    names = names_of(labels)
    if max(Counter(label.labeling_id for label in labels).values(), default=0) > MOST_BOXES:
        raise Refused(f"A photo has at most {MOST_BOXES} boxes of one trait.")
    named = Counter((label.labeling_id, names[label.pk]) for label in labels if names[label.pk])
    if twice := [animal for (_, animal), count in named.items() if count > 1]:
        raise Refused(f"{twice[0]} can't be in two boxes of one trait.")
    for link in {label.link for label in labels if label.link}:
        linked = [label for label in labels if label.link == link]
        if len({label.labeling_id for label in linked}) < len(linked):
            raise Refused("One animal has one box of each trait.")
        if len({names[label.pk] for label in linked} - {None}) > 1:
            raise Refused("Those boxes are named as different animals.")
