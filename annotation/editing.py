"""An annotator's work on a photo, within their claim."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import UUID

from django.db import transaction

from annotation import queue
from herd.herds import lock_herd
from herd.models import Animal, Herd, Media, User
from recognition import labels, trainings
from recognition.models import Label, Labeling


class NamedBox(NamedTuple):
    label: Label
    animal: Animal | None

    @property
    def is_proposal(self) -> bool:
        return not (self.label.is_touched or self.label.labeling.finished_at)


@dataclass
class Photo:
    media: Media
    labelings: list[Labeling] = field(default_factory=list)
    boxes: list[NamedBox] = field(default_factory=list)


def photos(media: Sequence[Media]) -> list[Photo]:
    found: dict[UUID, Photo] = {each.pk: Photo(each) for each in media}
    for labeling in Labeling.objects.filter(media__in=media).select_related("finished_by").defer("signature"):
        found[labeling.media_id].labelings.append(labeling)
    shown = list(labels.shown_on(found))
    names = labels.names_of(shown)
    for label in shown:
        found[label.labeling.media_id].boxes.append(NamedBox(label, names[label.pk]))
    return list(found.values())


@transaction.atomic
def save(media: Media, user: User, changes: Sequence[labels.Change], finish: str | None, is_complete: bool) -> None:
    """`is_complete` says that `changes` list every box of the finished trait that the person saw."""
    queue.claim(media, user)
    if not (finish and is_complete):
        labels.edit(media, changes, user)
    if finish:
        labels.finish(media, finish, user, changes if is_complete else None)
        queue.release([media.pk], user)


@transaction.atomic
def accept_proposals(
    herd: Herd, trait: str, user: User, shown: Sequence[UUID], right: Sequence[UUID], newest_detector: int
) -> int:
    """Finishes the photos judged right, unless a later detector has changed them. The others go to the editor first."""
    lock_herd(herd.pk)
    as_shown = queue.unclaimed(herd, trait, user).filter(media__in=shown, detector__lte=newest_detector)
    as_shown.exclude(media__in=right).update(sent_back="Its proposals need correcting.")
    accepted = list(as_shown.filter(media__in=right).select_related("media__herd"))
    for labeling in accepted:
        labels.mark_finished(labeling, user)
    queue.release(shown, user)
    trainings.start_if_due(herd, trait)
    return len(accepted)
