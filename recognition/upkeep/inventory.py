"""The files that can't be made again, and whether they are as the database says."""

import hashlib
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from herd import storage
from herd.models import Media
from herdid import paths
from recognition.models import Crop, ModelVersion

KEPT_FOLDERS = ["media/originals", "media/playable", "models"]
SETTLING_SECONDS = 600  # a file is written a moment before its record is


class Kept(NamedTuple):
    path: Path
    sha256: str = ""  # where it is known
    is_needed: bool = True


class Fault(NamedTuple):
    kind: str  # missing, altered or orphaned
    path: Path


def kept_files() -> Iterator[Kept]:
    for version in ModelVersion.objects.filter(is_shipped=False, is_pruned=False).only(
        "herd", "name", "checksums", "is_shipped"
    ):
        yield from (Kept(version.weights.with_name(name), sha256) for name, sha256 in version.checksums.items())
    for media in Media.objects.iterator():
        if not media.is_dropped:
            yield Kept(media.file("originals", media.format), media.sha256 * (media.sha256 != media.recorded_as))
        if media.is_video:
            yield Kept(media.file("previews", "jpeg"), is_needed=media.is_dropped)
            yield Kept(media.file("playable", "mp4"), is_needed=False)
    for crop in Crop.objects.filter(at__isnull=False).select_related("sighting__media").iterator():
        yield Kept(crop.picture, is_needed=crop.sighting.media.is_dropped)


def faults() -> Iterator[Fault]:
    """Reads every file."""
    known, settled = set(), time.time() - SETTLING_SECONDS
    for path, sha256, is_needed in kept_files():
        known.add(path)
        if not storage.fetched(path).exists():
            yield from [Fault("missing", path)] * is_needed
        elif sha256:
            with path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != sha256:
                    yield Fault("altered", path)
    for folder in KEPT_FOLDERS:
        for path in (paths.data_dir() / folder).rglob("*"):
            if path not in known and path.is_file() and path.stat().st_mtime < settled:
                yield Fault("orphaned", path)
