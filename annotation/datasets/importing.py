"""Adds a dataset's photos and boxes to a herd."""

import io
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from django.db import transaction
from django.utils import timezone

from annotation.datasets import reading
from annotation.datasets.shapes import LabeledImage, Shape
from annotation.datasets.source import Source
from herd import batches, files, limits
from herd.errors import Refused
from herd.herds import lock_herd
from herd.models import Batch, Herd, Media, User
from recognition import labels, queue, trainings, uploads
from recognition.models import Label
from recognition.vision.specs import MOST_BOXES

SAME_PIXELS = 1.01  # VOC rounds to whole pixels
SAME_OBJECT = 0.5


@dataclass
class Imported:
    photos: int = 0
    boxes: int = 0
    already_here: int = 0
    unfinished: int = 0
    other_classes: dict[str, int] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        parts = [f"Imported {self.boxes} boxes on {self.photos} photos."]
        parts += [f"{self.already_here} boxes were already here."] * bool(self.already_here)
        parts += [f"{self.unfinished} photos wait in the labeling queue."] * bool(self.unfinished)
        return " ".join(parts + [f"Left out {count} of class {name}." for name, count in self.other_classes.items()])


def import_boxes(
    herd: Herd,
    source: Source,
    trait: str,
    classes: Sequence[str] = (),
    by: User | None = None,
    watch: Callable[[list[LabeledImage]], Iterable[LabeledImage]] = iter,
) -> Imported:
    """A photo counts as finished if all its labels could be read. One without a label file joins the queue."""
    dataset = reading.read(source)
    if not dataset.images:
        found = "".join(f"\n{problem}" for problem in dataset.problems[:20])
        raise Refused(f"No images with YOLO, COCO, Pascal VOC or LabelMe labels were found.{found}")
    chosen, others = reading.classes_for(dataset, trait, classes)
    labeled = {image.path for image in dataset.images}
    images = dataset.images + [LabeledImage(path, is_sound=False) for path in source.images if path not in labeled]
    if len(images) > limits.FILES_PER_BATCH:
        raise Refused(f"The dataset has more than {limits.FILES_PER_BATCH:,} images.")

    batch = uploads.start_batch(herd, Batch.Purpose.LABEL, [trait], by=by)
    result = Imported(other_classes=dict(others), problems=dataset.problems)
    for image in watch(images):
        with dataset.reading(image.path):
            shapes = [shape for shape in image.shapes if shape.name in chosen]
            _import_photo(batch, image, reading.image_content(source, image), shapes, result)
    with transaction.atomic():
        lock_herd(herd.pk)
        trainings.start_if_due(herd, trait)
    return result


@transaction.atomic
def _import_photo(batch: Batch, image: LabeledImage, content: bytes, shapes: list[Shape], result: Imported) -> None:
    item = batches.add_file(batch, image.path, io.BytesIO(content))
    if not (media := item.media):
        raise Refused(item.refusal)
    files.preview(media)  # shows now whether it is damaged
    if image.size and not math.isclose(image.size[0] / image.size[1], media.width / media.height, rel_tol=0.02):
        stated = "{:g} by {:g}".format(*image.size)
        result.problems.append(
            f"{image.path}: Its labels are for an image of {stated}, but upright it is {media.width} by {media.height}."
        )
        shapes, image.is_sound = [], False

    lock_herd(media.herd_id)
    labeling = labels.labeling_for(media, batch.traits[0])
    present = list(labeling.labels.filter(is_deleted=False))
    if len(shapes) > MOST_BOXES:
        raise Refused(f"A photo has at most {MOST_BOXES} boxes of one trait.")
    unchecked = [] if labeling.finished_at else [label for label in present if not label.is_touched]
    changed = []
    for shape in shapes:
        same = next((label for label in present if _is_same(label, shape, media)), None)
        proposal = max(unchecked, key=lambda label: label.box.iou(shape.box), default=None)
        label = same or (
            proposal if proposal and proposal.box.iou(shape.box) >= SAME_OBJECT else Label(labeling=labeling)
        )
        if not same:
            label.corners, label.detector, label.score = list(shape.box), None, 1
            changed.append(label)
            present += [label] * (label not in present)
        label.polygon, label.is_touched, label.edited_by = label.polygon or shape.polygon, True, batch.created_by
        label.save()
        unchecked = [each for each in unchecked if each != label]

    if image.is_sound and not unchecked and not labeling.finished_at and not labeling.sent_back:
        labeling.finished_at, labeling.finished_by = timezone.now(), batch.created_by
    if item.already_here or not labeling.finished_at:  # a worker has sightings to update, or boxes to propose
        labeling.sync_after = timezone.now()
        queue.wake(media.herd_id)
    labeling.save()
    result.photos += 1
    result.boxes += len(changed)
    result.already_here += len(shapes) - len(changed)
    result.unfinished += not labeling.finished_at


def _is_same(label: Label, shape: Shape, media: Media) -> bool:
    sides = (media.width, media.height) * 2
    return all(abs(a - b) * side <= SAME_PIXELS for a, b, side in zip(label.corners, shape.box, sides, strict=True))
