"""With a bucket, what can't be made again is kept there, and the data folder is a cache of it."""

import shutil
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings

from herdid import paths

CACHED_SECONDS = 3600


def share(path: Path) -> None:
    if _is_shared(path):
        with path.open("rb") as file:
            _bucket().save(_name(path), file)


def fetched(path: Path) -> Path:
    """The same path, at which the file then is if any machine has shared it."""
    if _is_shared(path) and not path.exists() and _bucket().exists(_name(path)):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            _bucket().bucket.download_file(_name(path), f"{scratch}/part")
            shutil.move(f"{scratch}/part", path)
    return path


def is_kept(path: Path) -> bool:
    return _bucket().exists(_name(path)) if _is_shared(path) else path.exists()


def remove(path: Path) -> None:
    if _is_shared(path):
        _bucket().delete(_name(path))
    path.unlink(missing_ok=True)


def thin_cache() -> None:
    """Lets go of the originals that are safe in the bucket."""
    for path in Path(settings.MEDIA_ROOT).glob("originals/*/*/*") if settings.BUCKET else ():
        if path.is_file() and time.time() - path.stat().st_mtime > CACHED_SECONDS and is_kept(path):
            path.unlink(missing_ok=True)


def _is_shared(path: Path) -> bool:
    return bool(settings.BUCKET) and any(path.is_relative_to(paths.data_dir() / each) for each in ("media", "models"))


def _name(path: Path) -> str:
    return path.relative_to(paths.data_dir()).as_posix()


@cache
def _bucket() -> Any:
    from storages.backends.s3 import S3Storage  # slow to import, and one machine never needs it

    return S3Storage(**settings.BUCKET)
