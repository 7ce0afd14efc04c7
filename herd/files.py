"""Writing originals, and the smaller pictures made from them."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from PIL import Image

from herd import limits, photos, storage, videos
from herd.errors import Refused
from herd.models import Media
from herdid import paths

WORKING_PIXELS = 960  # photos are decoded to at least this
PREVIEW_PIXELS = 1024  # so that a quarter of 12 MP needs no resizing
LARGE_PIXELS = 3000
DROPPED = "That video is old, and is no longer kept."


@contextmanager
def writing(path: Path, durably: bool = False) -> Iterator[IO[bytes]]:
    """The file appears whole or not at all. What can't be made again is also synced to disk, and shared."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".part", delete=False) as file:
        try:
            yield file
            file.flush()
            if durably:
                os.fsync(file.fileno())
            Path(file.name).replace(path)
        finally:
            Path(file.name).unlink(missing_ok=True)
    if durably:
        folder = os.open(path.parent, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)
        storage.share(path)


def require_room(size: int) -> None:
    """PostgreSQL stops on a full disk, so uploads stop sooner."""
    if shutil.disk_usage(paths.data_dir()).free < size + limits.RESERVED_BYTES:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def save_picture(image: Image.Image, path: Path, long_side: int) -> None:
    """A JPEG for browsers, without the original's EXIF data and comment, and so without its GPS position."""
    scale = min(1, long_side / max(image.size))
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    with writing(path) as file:
        image.resize(size, Image.Resampling.BILINEAR, reducing_gap=1).save(file, "JPEG", quality=85, comment=b"")


def image_of(media: Media, long_side: int, at: float | None = None) -> Image.Image:
    """A photo, or a video's frame."""
    if media.is_dropped:
        raise Refused(DROPPED)
    if media.is_video:
        return videos.image_at(media.original, at or 0, long_side)
    return photos.decode(media.original, long_side)


def preview(media: Media, decoded: Image.Image | None = None) -> Path:
    return _picture(media, "previews", PREVIEW_PIXELS, decoded)


def large(media: Media) -> Path:
    return _picture(media, "large", LARGE_PIXELS)


def _picture(media: Media, folder: str, long_side: int, decoded: Image.Image | None = None) -> Path:
    path = media.file(folder, "jpeg")
    if not (storage.fetched(path) if media.is_dropped else path).exists():
        save_picture(decoded or image_of(media, long_side), path, long_side)
    return path
