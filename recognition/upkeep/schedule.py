"""Backups that make themselves, and video that is let go."""

import logging
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from herd import files, storage
from herd.errors import Refused
from herd.herds import lock_herd
from herd.models import Herd, Media
from herdid import paths
from recognition import pictures
from recognition.locks import Lock, held
from recognition.models import Crop, Job, Upkeep
from recognition.upkeep import backups

HOURS = range(5, 24)  # a backup waits for the night's retraining, and a computer that was off catches up
RETRY_AFTER = timedelta(hours=1)
PREFIX = "herdid-scheduled-"

logger = logging.getLogger(__name__)


def current() -> Upkeep:
    return Upkeep.objects.get_or_create(pk=1)[0]


def change(**fields: Any) -> Upkeep:
    upkeep = current()
    vars(upkeep).update(fields)
    folder = Path(upkeep.backup_folder)
    if upkeep.backup_folder and not (folder.is_absolute() and folder.is_dir()):
        raise Refused("Give the full path of a folder that exists on the computer that runs HerdID.")
    if upkeep.backup_folder and folder.resolve().is_relative_to(paths.data_dir()):
        raise Refused("A backup inside the data folder would be lost with it. Choose another disk.")
    upkeep.tried_at = None
    upkeep.save(update_fields=[*fields, "tried_at"])
    return upkeep


def back_up(path: Path) -> list[Path]:
    """Returns the files that are missing from it."""
    current()
    with held(Lock.BACKUP, 0, waits=True):
        missing = backups.write(path)
    problem = f"{len(missing)} files were missing from the data folder. Run herdid check." * bool(missing)
    Upkeep.objects.update(backed_up_at=timezone.now(), backed_up_to=str(path.resolve()), problem=problem)
    return missing


def do_what_is_due() -> None:
    upkeep, now = current(), timezone.now()
    if upkeep.backup_folder and _is_backup_due(upkeep):
        Upkeep.objects.update(tried_at=now)
        try:
            _back_up_to(Path(upkeep.backup_folder), upkeep.backups_kept)
        except Refused as refusal:
            logger.warning("%s", refusal)
            Upkeep.objects.update(problem=str(refusal))
    if upkeep.video_days is not None:
        drop_video(now - timedelta(upkeep.video_days))


def drop_video(before: datetime) -> None:
    """Its passages, their crops and their history stay. One that has yet to be run stays whole."""
    unfinished = Job.objects.filter(
        media=OuterRef("pk"), state__in=[Job.State.WAITING, Job.State.NEEDS_BOX, Job.State.FAILED]
    )
    old = Media.objects.filter(~Exists(unfinished), duration__isnull=False, is_dropped=False, created_at__lt=before)
    with held(Lock.BACKUP, 0) as is_free:
        for media in old if is_free else ():
            try:
                storage.share(files.preview(media))
                for crop in Crop.objects.filter(sighting__media=media):
                    storage.share(pictures.crop_picture(crop))
            except Refused as refusal:
                logger.warning("%s is kept: %s", media.original, refusal)
                continue
            with transaction.atomic():
                lock_herd(media.herd_id)
                is_dropped = old.filter(pk=media.pk).update(is_dropped=True)
            for folder, suffix in [("originals", media.format), ("playable", "mp4")] * is_dropped:
                storage.remove(media.file(folder, suffix))


def _is_backup_due(upkeep: Upkeep) -> bool:
    herd, now = Herd.objects.all()[0], timezone.now()
    if upkeep.tried_at and now - upkeep.tried_at < RETRY_AFTER:
        return False
    if not (upkeep.backed_up_at and upkeep.backed_up_to.startswith(str(Path(upkeep.backup_folder).resolve()))):
        return True
    days = (herd.day_of() - herd.day_of(upkeep.backed_up_at)).days
    return days >= upkeep.backup_days and now.astimezone(herd.zone).hour in HOURS


def _back_up_to(folder: Path, kept: int) -> None:
    if not folder.is_dir():  # making it would fill this disk in the place of one that is unplugged
        raise Refused(f"The backup folder {folder} is not there. Is its disk plugged in?")
    if not back_up(folder / f"{PREFIX}{timezone.now():%Y%m%d-%H%M%S}.zip"):  # else older ones hold what this lacks
        for older in sorted(folder.glob(f"{PREFIX}*.zip"))[:-kept]:
            older.unlink()
