"""Finds a trait in photos and describes each crop."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache
from uuid import UUID

from PIL import Image
from safetensors.torch import load_file

from herd import files, photos
from herd.errors import Refused
from herd.models import Media, Trait
from herdid import paths
from recognition import pictures
from recognition.models import Crop, Embedding, Job, Recognizer, Sighting, Status
from recognition.vision import Floats, encoder, keypoints, quality
from recognition.vision.boxes import WHOLE, Detection
from recognition.vision.detector import Detector
from recognition.vision.specs import SHIPPED_WEIGHTS, DetectorSpec, EncoderSpec

_threads = ThreadPoolExecutor(min(4, os.cpu_count() or 1))  # Pillow and OpenCV release the interpreter's lock


@dataclass
class Find:
    detection: Detection
    image: Image.Image
    quality: quality.Quality
    keypoints: bytes | None
    detector_id: int | None
    vector: Floats | None = None


@dataclass
class Scan:
    state: str = Job.State.DONE
    reason: str = ""
    finds: list[Find] = field(default_factory=list)


def scan(recognizer: Recognizer, media: list[Media], cropped: bool) -> dict[UUID, Scan]:
    """By media id. A photo that has sightings of this trait is not looked at again."""
    scans = {photo.pk: Scan() for photo in media}
    known = _standing_sightings(recognizer, list(scans), cropped)
    unseen = list({photo.pk: photo for photo in media if photo.pk not in known}.values())
    images: dict[Media, Image.Image] = {}
    for photo, decoded in zip(unseen, _threads.map(_decode, unseen), strict=True):
        if isinstance(decoded, Refused):
            scans[photo.pk] = Scan(Job.State.REFUSED, str(decoded))
        elif cropped or recognizer.detector:
            images[photo] = decoded
        else:
            reason = f"This herd has no {_word(recognizer)} detector. Run it again as cropped, or crop the photo."
            scans[photo.pk] = Scan(Job.State.NEEDS_BOX, reason)
    if not images:
        return scans

    if cropped or not recognizer.detector:
        detections = [[Detection(WHOLE, 1.0)]] * len(images)
    else:
        detections = _detector(DetectorSpec(**recognizer.detector.spec)).find(list(images.values()))
    spec = EncoderSpec(**recognizer.encoder.spec)

    def describe(photo: Media, found: list[Detection]) -> list[Find]:
        crops = [pictures.cut(photo, detection.box, images[photo]) for detection in found]
        return [
            Find(
                detection,
                crop,
                quality.assess(crop, recognizer.trait),
                keypoints.extract(crop) if spec.keypoints else None,
                None if cropped else recognizer.detector_id,
            )
            for detection, crop in zip(found, crops, strict=True)
        ]

    nothing = Scan(Job.State.NOTHING_FOUND, f"No {_word(recognizer)} was found.")
    for photo, finds in zip(images, _threads.map(describe, images, detections), strict=True):
        scans[photo.pk] = Scan(finds=finds) if finds else nothing
    if finds := [find for result in scans.values() for find in result.finds]:
        vectors = encoder.embed(spec, [find.image for find in finds], paths.weights_dir())
        for find, vector in zip(finds, vectors, strict=True):
            find.vector = vector
    return scans


def store(recognizer: Recognizer, media: Media, result: Scan) -> list[Sighting]:
    """All of the photo's sightings of this trait, after adding those just found."""
    while result.finds:  # emptied, because one photo may be in the chunk twice
        find = result.finds.pop(0)
        sighting = Sighting.objects.create(
            herd=recognizer.herd, media=media, trait=recognizer.trait, seen_at=media.seen_at
        )
        crop = Crop.objects.create(
            sighting=sighting,
            corners=list(find.detection.box),
            score=find.detection.score,
            detector_id=find.detector_id,
            **find.quality._asdict(),
        )
        Embedding.objects.create(crop=crop, encoder=recognizer.encoder, vector=find.vector, keypoints=find.keypoints)
        pictures.crop_picture(crop, find.image)
    if result.state != Job.State.DONE:
        return []
    return list(media.sightings.filter(trait=recognizer.trait).order_by("created_at").prefetch_related("crops"))


def _standing_sightings(recognizer: Recognizer, media_ids: list[UUID], cropped: bool) -> set[UUID]:
    """Discarding a photo's sightings frees it to be run the other way: cropped, or not."""
    crops = Crop.objects.filter(sighting__media__in=media_ids, sighting__trait=recognizer.trait)
    standing = crops.exclude(sighting__status=Status.DISCARDED, detector__isnull=not cropped)
    return set(standing.values_list("sighting__media", flat=True))


def _decode(media: Media) -> Image.Image | Refused:
    try:
        image = photos.decode(media.original, files.PREVIEW_PIXELS)
    except Refused as refusal:
        return refusal
    files.preview(media, image)
    return image


@lru_cache(maxsize=8)
def _detector(spec: DetectorSpec) -> Detector:
    return Detector(spec, load_file(SHIPPED_WEIGHTS / f"{spec.name}.safetensors"), paths.weights_dir())


def _word(recognizer: Recognizer) -> str:
    return Trait(recognizer.trait).label.lower()
