"""The image inside a crop's box."""

from pathlib import Path

from PIL import Image

from herd import files, photos
from herd.models import Media
from recognition.models import Crop
from recognition.vision.boxes import Box

CROP_PIXELS = 448
ENOUGH_PIXELS = 224


def cut(media: Media, box: Box, decoded: Image.Image | None = None) -> Image.Image:
    """Photos are decoded small for speed. A small box is decoded again, at the detail it needs."""
    full_side = max(media.width, media.height)
    box_side = max(box.width * media.width, box.height * media.height)
    needed = min(full_side, round(full_side * ENOUGH_PIXELS / box_side))
    if decoded is None or max(decoded.size) < needed:
        decoded = photos.decode(media.original, max(needed, files.PREVIEW_PIXELS))
    return box.cut_from(decoded)


def crop_picture(crop: Crop, image: Image.Image | None = None) -> Path:
    if image or not crop.picture.exists():
        files.save_picture(image or cut(crop.sighting.media, crop.box), crop.picture, CROP_PIXELS)
    return crop.picture
