"""Taking files into a batch."""

import hashlib
import os
import re
import shutil
from pathlib import PurePosixPath
from typing import IO

from django.db import transaction

from herd import animals, files, limits, photos, storage, tags, videos
from herd.errors import Refused
from herd.models import Animal, Batch, BatchItem, Herd, Media

_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "@eadir"}
_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def is_clutter(path: str) -> bool:
    """What operating systems leave in folders, to be passed over without a word."""
    parts = PurePosixPath(path).parts
    return any(part.lower() in _CLUTTER or (part.startswith(".") and part != "..") for part in parts)


def clean_path(path: str) -> str:
    """A path is only ever shown, never opened, so it need only be text."""
    return _NOT_TEXT.sub("\ufffd", path[-limits.PATH_LENGTH :]) or "photo"


def tag_from(path: str) -> str:
    parts = PurePosixPath(path.lstrip("/")).parts
    if len(parts) < 2:
        raise Refused("It is not clear which animal this is. Put the photo in a folder named after the tag.")
    return parts[0]


@transaction.atomic
def add_file(batch: Batch, path: str, file: IO[bytes], enroll_as: Animal | str = "") -> BatchItem:
    """Stores the file or records why not. Sending the same file again changes nothing.

    A tag in `enroll_as`, or else the first folder of `path`, means the animal that wore it when the photo was taken.
    """
    path = clean_path(path)
    try:
        who = (enroll_as or tag_from(path)) if batch.purpose == Batch.Purpose.ENROLL else None
        who = tags.clean_tag(who) if isinstance(who, str) else who
        media, is_new = _store(batch.herd, path, file)
    except Refused as refusal:
        return add_refusal(batch, path, str(refusal))
    animal = animals.get_or_register(batch.herd, who, batch.herd.day_of(media.seen_at)) if isinstance(who, str) else who
    return _add(batch, already_here=not is_new, path=path, media=media, animal=animal)


@transaction.atomic
def add_refusal(batch: Batch, path: str, reason: str) -> BatchItem:
    return _add(batch, already_here=False, path=clean_path(path), refusal=reason)


@transaction.atomic
def add_recording(batch: Batch, path: str, media: Media) -> BatchItem:
    return _add(batch, already_here=False, path=path, media=media)


def _add(batch: Batch, already_here: bool, **fields: object) -> BatchItem:
    locked = Batch.objects.select_for_update(no_key=True).get(pk=batch.pk)
    item, is_new = batch.items.get_or_create(**fields, defaults={"already_here": already_here})
    if is_new:
        if locked.file_count >= limits.FILES_PER_BATCH:
            raise Refused(f"A batch holds at most {limits.FILES_PER_BATCH:,} files. Start another.")
        batch.file_count = locked.file_count + 1
        batch.save(update_fields=["file_count"])
    return item


def _store(herd: Herd, path: str, file: IO[bytes]) -> tuple[Media, bool]:
    size = file.seek(0, os.SEEK_END)
    if size == 0:
        raise Refused("The file is empty.")
    facts = _describe(herd, path, file)
    if size > (most := limits.VIDEO_BYTES if isinstance(facts, videos.VideoFacts) else limits.FILE_BYTES):
        raise Refused(limits.too_large(most))
    files.require_room(size)
    file.seek(0)
    sha256 = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    if exported := herd.media.filter(exported_sha256=sha256).first():
        return exported, False
    media, is_new = Media.objects.get_or_create(herd=herd, sha256=sha256, defaults=vars(facts))
    if not storage.is_kept(kept := media.file("originals", media.format)):
        file.seek(0)
        with files.writing(kept, durably=True) as original:
            shutil.copyfileobj(file, original)
    if media.is_dropped:
        media.is_dropped = False
        media.save(update_fields=["is_dropped"])
    return media, is_new


def _describe(herd: Herd, path: str, file: IO[bytes]) -> photos.PhotoFacts:
    """The content says what it is. The name only chooses the words of a refusal."""
    try:
        file.seek(0)
        return photos.describe(file, herd.zone)
    except photos.NotAPhoto as not_a_photo:
        try:
            file.seek(0)
            return videos.describe(file, herd.zone)
        except videos.NotAVideo as not_a_video:
            raise not_a_video if PurePosixPath(path).suffix.lower() in videos.SUFFIXES else not_a_photo from None
