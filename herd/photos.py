"""Reading photos as cameras write them: upright, in 8-bit color, with their capture time."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import IO

import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from herd import limits
from herd.errors import Refused

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
Image.MAX_IMAGE_PIXELS = None  # `_opened` applies our own limit

FORMATS = ["JPEG", "PNG", "HEIF", "AVIF", "WEBP", "TIFF", "BMP", "GIF"]
_SIDEWAYS_ORIENTATIONS = {5, 6, 7, 8}
_CAMERA_TIME = re.compile(r"(\d{4})\D(\d\d)\D(\d\d)\D(\d\d)\D(\d\d)\D(\d\d)")
_CLOCK_NEVER_SET = 2001  # cameras start at 1970, 1980 or 2000


class NotAPhoto(Refused):
    pass


@dataclass(frozen=True)
class PhotoFacts:
    format: str
    width: int
    height: int
    captured_at: datetime | None


def describe(file: IO[bytes], zone: tzinfo) -> PhotoFacts:
    """Reads the header only, so damage further in shows when the photo is decoded."""
    with _opened(file) as image:
        exif = image.getexif()
        is_sideways = exif.get(ExifTags.Base.Orientation) in _SIDEWAYS_ORIENTATIONS and image.format != "TIFF"
        width, height = image.size[::-1] if is_sideways else image.size
        details = exif.get_ifd(ExifTags.IFD.Exif)
        taken = details.get(ExifTags.Base.DateTimeOriginal) or details.get(ExifTags.Base.DateTimeDigitized)
        captured_at = parse_camera_time(str(taken), str(details.get(ExifTags.Base.OffsetTimeOriginal)), zone)
        return PhotoFacts("jpeg" if image.format == "MPO" else str(image.format).lower(), width, height, captured_at)


def decode(path: Path, long_side: int) -> Image.Image:
    """The upright RGB image. One at least twice as large as `long_side` is reduced, though never below that."""
    with path.open("rb") as file, _opened(file) as opened:
        scale = long_side / max(opened.size)
        opened.draft("RGB", (max(1, round(opened.width * scale)), max(1, round(opened.height * scale))))
        ImageOps.exif_transpose(opened, in_place=True)
        image: Image.Image = opened
        if image.mode.startswith("I"):
            image = image.convert("I").point(lambda value: value / 257)  # converting alone would clip at 255
        image = image.convert("RGB")
        return image.reduce(factor) if (factor := max(image.size) // long_side) > 1 else image


def parse_camera_time(text: str, offset: str, zone: tzinfo) -> datetime | None:
    """A time without an offset is local to `zone`. An impossible one is no time at all."""
    if not (found := _CAMERA_TIME.search(text)):
        return None
    if found_offset := re.search(r"[+-](0\d|1[0-4]):[0-5]\d", offset, re.ASCII):
        zone = datetime.strptime(found_offset[0], "%z").tzinfo or zone
    try:
        taken = datetime.strptime(" ".join(found.groups()), "%Y %m %d %H %M %S").replace(tzinfo=zone)
    except ValueError:
        return None
    return taken if _CLOCK_NEVER_SET <= taken.year <= datetime.now(UTC).year + 1 else None


@contextmanager
def _opened(file: IO[bytes]) -> Iterator[Image.Image]:
    try:
        image = Image.open(file, formats=FORMATS)
        if image.width * image.height > limits.PIXELS:
            raise Refused(f"The photo has more than {limits.PIXELS // 1_000_000} megapixels.")
        yield image
    except UnidentifiedImageError as error:
        raise NotAPhoto("This is not a photo that HerdID can read. Use JPEG, HEIC, PNG, WebP, AVIF or TIFF.") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:  # as Pillow's decoders see fit
        raise Refused("The photo is damaged or was not copied completely.") from error
