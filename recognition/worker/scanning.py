"""The slow part of a job: decodes photos, finds their boxes, and describes each box that is new or has moved."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from uuid import UUID

from django.db import transaction
from PIL import Image

from herd import files, photos
from herd.errors import Refused
from herd.herds import lock_herd
from herd.models import Media, Trait
from recognition import pictures
from recognition.models import Crop, Job, Label, Labeling, Recognizer, Status
from recognition.vision import Floats, keypoints, quality, variety, vein_patterns, veins
from recognition.vision.boxes import WHOLE, Box
from recognition.vision.specs import VEINS
from recognition.worker import detectors, encoders, proposing

_threads = ThreadPoolExecutor(min(4, os.cpu_count() or 1))  # Pillow and OpenCV release the interpreter's lock


@dataclass
class Find:
    label: Label | None  # None when the photo is the crop
    image: Image.Image
    quality: quality.Quality
    keypoints: bytes | None
    vector: Floats | None = None
    box: Box = WHOLE  # where there is no label


@dataclass
class Scan:
    state: str = Job.State.DONE
    reason: str = ""
    finds: list[Find] = field(default_factory=list)
    has_labels: bool = False
    is_being_drawn: bool = False


def scan(recognizer: Recognizer, media: list[Media], cropped: bool, is_teaching_only: bool) -> dict[UUID, Scan]:
    """By media id. When `is_teaching_only`, only the boxes that a person has named become sightings."""
    scanner = _Scanner(recognizer, media)
    is_ear = recognizer.trait == Trait.EAR  # it is found by its glow, so it has no boxes to edit
    settled = _run_the_other_way(recognizer, media, cropped or is_ear)
    open_photos = [photo for photo in dict.fromkeys(media) if photo.pk not in settled]
    if is_ear:
        scanner.describe_ears(open_photos, cropped)
    elif cropped:
        scanner.describe({photo: [None] for photo in open_photos})
    else:
        scanner.propose(open_photos)
        scanner.describe(scanner.undescribed(open_photos, is_teaching_only))
    return scanner.scans


def _run_the_other_way(recognizer: Recognizer, media: list[Media], cropped: bool) -> set[UUID]:
    """A photo is either cropped or boxed, until its sightings are discarded. A cropped one is run only once."""
    crops = Crop.objects.filter(sighting__media__in=media, sighting__trait=recognizer.trait)
    standing = crops.exclude(sighting__status=Status.DISCARDED).filter(is_whole_photo=not cropped)
    if cropped:
        standing |= crops.filter(is_whole_photo=True)
        Labeling.objects.filter(media__in=media, trait=recognizer.trait, finished_at=None, labels=None).delete()
    return set(standing.values_list("sighting__media", flat=True))


class _Scanner:
    def __init__(self, recognizer: Recognizer, media: list[Media]) -> None:
        self.scans = {photo.pk: Scan() for photo in media}
        self._recognizer = recognizer
        self._images: dict[Media, Image.Image] = {}

    def propose(self, media: list[Media]) -> None:
        trait, detector = self._recognizer.trait, self._recognizer.detector
        known = {each.media_id: each for each in Labeling.objects.filter(media__in=media, trait=trait)}
        settled = {
            media_id
            for media_id, labeling in known.items()
            if labeling.finished_at or (labeling.signature and labeling.detector_id == self._recognizer.detector_id)
        }
        due, unsigned = [], []
        for photo in self._decoded(photo for photo in media if photo.pk not in settled):
            labeling = known.get(photo.pk) or Labeling(herd_id=photo.herd_id, media=photo, trait=trait)
            if labeling.signature is None:
                labeling.signature = variety.signature(self._images[photo])
                unsigned.append(labeling)
            if labeling.detector_id != self._recognizer.detector_id:
                due.append((labeling, self._images[photo]))
        if not (due or unsigned):
            return
        found = detectors.load(detector).find([image for _, image in due]) if due and detector else []
        with transaction.atomic():
            lock_herd(self._recognizer.herd_id)
            Labeling.objects.bulk_create(
                unsigned, update_conflicts=True, unique_fields=["media", "trait"], update_fields=["signature"]
            )
            if detector:
                for (labeling, _), hints in zip(due, found, strict=True):
                    proposing.propose(labeling, detector, hints)

    def undescribed(self, media: list[Media], is_teaching_only: bool) -> dict[Media, list[Label | None]]:
        """Also notes what state each photo's boxes leave it in."""
        by_id, word = {photo.pk: photo for photo in media}, Trait(self._recognizer.trait).label.lower()
        labelings = Labeling.objects.filter(media__in=media, trait=self._recognizer.trait)
        found: dict[Media, list[Label | None]] = {}
        for labeling in labelings.prefetch_related("labels__crops"):
            result = self.scans[labeling.media_id]
            shown = [label for label in labeling.labels.all() if not label.is_deleted]
            result.has_labels = True
            result.is_being_drawn = not labeling.finished_at and any(label.is_touched for label in shown)
            if shown:
                wanted = [each for each in shown if not is_teaching_only or each.animal_id or each.crops.all()]
                found[by_id[labeling.media_id]] = [
                    label for label in wanted if label.corners not in [crop.corners for crop in label.crops.all()]
                ]
            elif labeling.finished_at or labeling.detector_id:
                result.state, result.reason = Job.State.NOTHING_FOUND, f"No {word} was found."
            else:
                result.state, result.reason = Job.State.NEEDS_BOX, f"Draw a box around each {word}."
        return found

    def describe(self, wanted: dict[Media, list[Label | None]]) -> None:
        encoder = encoders.load(self._recognizer.encoder)

        def find(label: Label | None, decoded: Image.Image) -> Find:
            crop = (label.box if label else WHOLE).cut_from(decoded)
            points = keypoints.extract(crop) if encoder.spec.keypoints else None
            return Find(label, crop, quality.assess(crop, self._recognizer.trait), points)

        def finds_in(photo: Media) -> list[Find]:
            boxes = [label.box if label else WHOLE for label in wanted[photo]]
            decoded = pictures.detailed_enough(photo, boxes, self._images[photo])
            return [find(label, decoded) for label in wanted[photo]]

        usable = self._decoded(photo for photo, boxes in wanted.items() if boxes)
        for photo, finds in zip(usable, _threads.map(finds_in, usable), strict=True):
            self.scans[photo.pk].finds = finds
        self._embed()

    def describe_ears(self, media: list[Media], cropped: bool) -> None:
        spec = encoders.load(self._recognizer.encoder).spec

        def scan_of(photo: Media) -> Scan:
            if (box := WHOLE if cropped else veins.find_ear(self._images[photo])) is None:
                return Scan(Job.State.REFUSED, veins.NOT_BACK_LIT)
            tracing = veins.trace(crop := box.cut_from(pictures.detailed_enough(photo, [box], self._images[photo])))
            if tracing.flaw:
                return Scan(Job.State.REFUSED, tracing.flaw)
            points = vein_patterns.described(tracing)
            vector = vein_patterns.VeinPattern.from_bytes(points).summary() if spec.backbone == VEINS else None
            return Scan(finds=[Find(None, crop, quality.of_tracing(tracing), points, vector, box)])

        usable = self._decoded(media)
        self.scans |= {photo.pk: result for photo, result in zip(usable, _threads.map(scan_of, usable), strict=True)}
        self._embed()

    def _embed(self) -> None:
        encoder = encoders.load(self._recognizer.encoder)
        finds = [each for result in self.scans.values() for each in result.finds if each.vector is None]
        for each, vector in zip(finds, encoder.embed(each.image for each in finds) if finds else [], strict=True):
            each.vector = vector

    def _decoded(self, media: Iterable[Media]) -> list[Media]:
        """Those that open. Each is decoded once."""
        media = list(media)
        missing = [photo for photo in media if photo not in self._images]
        for photo, decoded in zip(missing, _threads.map(_decode, missing), strict=True):
            if isinstance(decoded, Refused):
                self.scans[photo.pk] = Scan(Job.State.REFUSED, str(decoded))
            else:
                self._images[photo] = decoded
        return [photo for photo in media if photo in self._images]


def _decode(media: Media) -> Image.Image | Refused:
    try:
        image = photos.decode(media.original, files.WORKING_PIXELS)
    except Refused as refusal:
        return refusal
    files.preview(media, image)
    return image
