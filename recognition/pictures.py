"""The image inside a crop's box."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from herd import files, photos
from herd.errors import Refused
from herd.models import Media, Trait
from recognition.models import Crop
from recognition.vision.boxes import ENOUGH_PIXELS, WHOLE, Box

CROP_PIXELS = 448
PORTRAIT_PIXELS = 360
FRAME_PIXELS = 1920


def detailed_enough(media: Media, boxes: Sequence[Box], decoded: Image.Image | None = None) -> Image.Image:
    """Photos are decoded small for speed. One with a small box is decoded again, at the detail that it needs."""
    full_side = max(media.width, media.height)
    box_side = min(max(box.width * media.width, box.height * media.height) for box in boxes)
    needed = min(full_side, round(full_side * ENOUGH_PIXELS / box_side))
    if decoded is None or max(decoded.size) < needed:
        return photos.decode(media.original, max(needed, files.WORKING_PIXELS))
    return decoded


def portrait(crop: Crop) -> Path:
    """The box with its surroundings: a farmer knows the face around a muzzle, not the muzzle."""
    path, media, is_muzzle = crop.portrait, crop.sighting.media, crop.sighting.trait == Trait.MUZZLE
    if media.is_video and (media.is_dropped or not is_muzzle):  # seeking a frame is slow, and would add little
        return crop_picture(crop)
    if not path.exists():
        window = crop.box.grown(2.4 if is_muzzle else 1.2).clipped_to(WHOLE)
        with _frame_of(crop) if media.is_video else Image.open(files.preview(media)) as whole:
            files.save_picture(window.cut_from(whole), path, PORTRAIT_PIXELS)
    return path


def crop_picture(crop: Crop, image: Image.Image | None = None) -> Path:
    if image or not crop.picture.exists():
        media = crop.sighting.media
        image = image or crop.box.cut_from(_frame_of(crop) if media.is_video else detailed_enough(media, [crop.box]))
        files.save_picture(image, crop.picture, CROP_PIXELS)
    return crop.picture


def tracing(crop: Crop) -> Path:
    """An ear with its traced veins."""
    if crop.sighting.trait != Trait.EAR:
        raise Refused("Only ears are traced.")
    path = crop.sighting.media.file("tracings", f"{crop.pk}.jpeg")
    if not path.exists():
        from recognition.vision import veins  # slow to import, and every command comes through here

        files.save_picture(veins.outlined(image_of(crop)), path, CROP_PIXELS)
    return path


def image_of(crop: Crop) -> Image.Image:
    with Image.open(crop_picture(crop)) as picture:
        return picture.convert("RGB")


def _frame_of(crop: Crop) -> Image.Image:
    return files.image_of(crop.sighting.media, FRAME_PIXELS, crop.at)
