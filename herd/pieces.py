"""Uploads that come in pieces, and go on where they broke off."""

import fcntl
import hashlib
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO

from django.conf import settings

from herd import files, limits
from herd.errors import Refused
from herd.models import Batch, BatchItem, User

KEPT_SECONDS = 7 * 86_400


def add(
    batch: Batch, by: User, name: str, size: int, offset: int, piece: IO[bytes], store: Callable[[IO[bytes]], BatchItem]
) -> BatchItem | int:
    """The stored item, or else how many bytes are here. A piece is used only if it begins just there.

    `name` tells the file from the sender's others, in any batch, so that it can go on after a reload of the page.
    """
    if size > limits.VIDEO_BYTES:
        raise Refused(limits.too_large(limits.VIDEO_BYTES))
    if offset + piece.seek(0, os.SEEK_END) > size:
        raise Refused("The piece ends after the end of the file.")
    path = _folder() / hashlib.sha256(f"{batch.herd_id} {by.pk} {size} {name}".encode()).hexdigest()
    receipt = path.with_suffix(f".{batch.pk}")  # for a sender who missed the last reply
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as whole:
        fcntl.flock(whole, fcntl.LOCK_EX)
        if receipt.exists() and (item := batch.items.filter(pk=receipt.read_text() or 0).first()):
            return item
        if whole.seek(0, os.SEEK_END) == offset:
            files.require_room(2 * size - offset)  # it is copied once it is whole
            piece.seek(0)
            shutil.copyfileobj(piece, whole)
            whole.flush()
            os.fsync(whole.fileno())
        if whole.tell() < size:
            return whole.tell()
        with path.open("rb") as complete:
            item = store(complete)
        receipt.write_text(str(item.pk))
        whole.truncate(0)
        return item


def forget_abandoned() -> None:
    for path in _folder().glob("*"):
        if time.time() - path.stat().st_mtime > KEPT_SECONDS:
            path.unlink(missing_ok=True)


def _folder() -> Path:
    return Path(settings.MEDIA_ROOT).with_name("pieces")
