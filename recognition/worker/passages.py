"""What uploaded videos and live streams share: a follower for the camera, and storing what it finds."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction
from PIL import Image

from herd import storage
from herd.herds import lock_herd
from herd.models import Camera, Media, Trait
from recognition import pictures, tracks
from recognition.models import Recognizer, Sighting, Track
from recognition.vision import paths, veins
from recognition.vision.boxes import WHOLE, Box, Detection
from recognition.vision.following import Follower, Passage, Settings
from recognition.worker import detectors


class Setup(NamedTuple):
    settings: Settings
    detector_id: int | None


def follower_for(recognizer: Recognizer, camera: Camera | None, cropped: bool) -> tuple[Follower, Setup] | None:
    """None while the trait has no detector."""
    trait, detector = recognizer.trait, recognizer.detector
    if cropped or trait == Trait.EAR:
        settings = Settings(trait, 0.5, Camera.Tracker.LANE_ACROSS.value)
        return Follower(settings, _whole_frames if cropped else _ears), Setup(settings, None)
    if detector is None:
        return None
    finder = detectors.load(detector)
    # A hand-held close-up of a face often touches the picture's edge, and is no worse for it.
    settings = Settings(trait, finder.spec.threshold, needs_whole_view=trait == Trait.BODY)
    if camera:
        settings = Settings(
            trait, settings.threshold, camera.tracker, Box(*camera.region), True, camera.blanks_background
        )
    return Follower(settings, finder.glance), Setup(settings, detector.pk)


@transaction.atomic
def store(media: Media, passage: Passage, setup: Setup, origin: float = 0) -> Sighting | None:
    """None if an earlier run has found it. `origin` is the follower's time at which the video begins."""
    lock_herd(media.herd_id)
    points, trait = (
        [point._replace(time=round(point.time - origin, 3)) for point in passage.points],
        setup.settings.trait,
    )
    at_once = {"sighting__media": media, "sighting__trait": trait, "sighting__span__overlap": tracks.span_of(points)}
    earlier = Track.objects.filter(**at_once, is_replaced=False)
    if any(paths.coincide(points, other) for other in earlier.values_list("points", flat=True)):
        return None
    sighting = tracks.create(media, trait, points, repr(setup))
    for view in passage.views:
        place = {"at": round(view.point.time - origin, 3), "corners": list(view.point.box), "score": view.point.score}
        crop = sighting.crops.create(**place, detector_id=setup.detector_id, **view.quality._asdict())
        storage.share(pictures.crop_picture(crop, view.image))  # to make it again would take the whole video
    return sighting


def _whole_frames(images: Sequence[Image.Image]) -> list[list[Detection]]:
    return [[Detection(WHOLE, 1)] for _ in images]


def _ears(images: Sequence[Image.Image]) -> list[list[Detection]]:
    return [[Detection(box, 1)] if (box := veins.find_ear(image)) else [] for image in images]
