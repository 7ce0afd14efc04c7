"""Batches, and the jobs that their files start."""

import hashlib
import time
from collections.abc import Sequence
from typing import IO

from django.db import transaction
from django.db.models import CharField, Func, QuerySet, Value
from django.db.models.functions import Cast
from django.utils import timezone

from herd import batches, files, herds
from herd.errors import Conflict, Refused
from herd.herds import lock_herd
from herd.models import BOXED_TRAITS, Animal, Batch, BatchItem, Camera, Herd, Media, User
from recognition import queue
from recognition.models import Job

CALLER_WAITS_SECONDS = 30
KEY_LENGTH = 200


@transaction.atomic
def start_batch(
    herd: Herd,
    purpose: str,
    traits: Sequence[str] = (),
    cropped: bool = False,
    name: str = "",
    by: User | None = None,
    is_single_call: bool = False,
    place: str = "",
    key: str = "",
    camera: Camera | None = None,
) -> Batch:
    """Without `traits`, the batch runs every trait that the herd uses. A caller's `key` makes one batch only."""
    if len(key) > KEY_LENGTH or not key.isprintable():
        raise Refused(f"An idempotency key has at most {KEY_LENGTH} printable characters.")
    if key:
        lock_herd(herd.pk)
        if made := herd.batches.filter(created_by=by, idempotency_key=key).first():
            if (made.purpose, made.cropped, made.is_single_call) != (purpose, cropped, is_single_call) or set(
                traits
            ) - set(made.traits):
                raise Conflict("That idempotency key was used for another request.")
            return made
    if camera and camera.herd_id != herd.pk:
        raise Refused("That camera is in another herd.")
    traits = list(dict.fromkeys(traits or herd.traits))
    if cropped and len(traits) > 1:
        raise Refused("Cropped photos show one trait. Say which.")
    if purpose == Batch.Purpose.ENROLL:
        herds.use_traits(herd, traits)
    return Batch.objects.create(
        herd=herd,
        purpose=purpose,
        traits=traits,
        cropped=cropped,
        name=name,
        created_by=by,
        is_single_call=is_single_call,
        place=place or (camera.name if camera else ""),
        camera=camera,
        idempotency_key=key,
    )


def todays_batch(herd: Herd, trait: str, cropped: bool, source: str, camera: Camera | None) -> Batch:
    """For what a watched folder or stream brings."""
    name = f"{batches.clean_path(source)[:100]}, {herd.day_of()}"
    key = f"watch {trait} {cropped} {camera and camera.pk} {hashlib.sha256(name.encode()).hexdigest()}"
    return start_batch(herd, Batch.Purpose.IDENTIFY, [trait], cropped, name, key=key, camera=camera)


@transaction.atomic
def upload(batch: Batch, path: str, file: IO[bytes], enroll_as: Animal | str = "") -> BatchItem:
    item = batches.add_file(batch, path, file, enroll_as)
    if item.media_id:
        add_jobs(batch, [item], batch.traits, batch.cropped)
    return item


@transaction.atomic
def run_again(batch: Batch, trait: str, cropped: bool) -> None:
    """Runs a stored batch under a trait. A newer detector replaces only boxes that no person has touched."""
    _add_trait(batch, trait)
    if batch.purpose == Batch.Purpose.ENROLL:
        herds.use_traits(batch.herd, [trait])
    restart(Job.objects.filter(item__batch=batch, trait=trait), cropped=cropped)
    add_jobs(batch, list(batch.items.filter(media__isnull=False)), [trait], cropped)


def run_photo_again(media: Media, trait: str) -> None:
    """Brings its sightings in line with its boxes. A trait first drawn by hand joins the photo's latest batch."""
    jobs = Job.objects.filter(media=media, trait=trait)
    restart(jobs, cropped=False)
    items = media.items.select_related("batch").order_by("-id")
    item = items.exclude(batch__purpose=Batch.Purpose.LABEL).first() or items.first()
    if item and not jobs.filter(item=item).exists():
        _add_trait(item.batch, trait)
        add_jobs(item.batch, [item], [trait], cropped=False)


def ask_for_frames(video: Media, trait: str) -> None:
    """For a video whose boxes are wrong, as a new camera's often are. Varied frames of it go to labeling."""
    if video.is_dropped:
        raise Refused(files.DROPPED)
    jobs = Job.objects.filter(media=video, trait=trait, cropped=False)
    if trait not in BOXED_TRAITS or (latest := jobs.last()) is None:
        raise Refused("No detector has been asked to find that trait in this video.")
    restart(jobs.filter(pk=latest.pk), wants_frames=True)
    queue.wake(video.herd_id)


def retry_failed(batch: Batch) -> None:
    restart(Job.objects.filter(item__batch=batch, state=Job.State.FAILED))
    queue.wake(batch.herd_id)


@transaction.atomic
def send_ahead(
    herd: Herd, path: str, file: IO[bytes], traits: Sequence[str], cropped: bool, by: User | None, key: str = ""
) -> BatchItem:
    """Runs one photo ahead of every batch."""
    batch = start_batch(herd, Batch.Purpose.IDENTIFY, traits, cropped, by=by, is_single_call=True, key=key)
    item = upload(batch, path, file)
    if batch.file_count > 1:
        raise Conflict("That idempotency key was used for another file.")
    return item


def wait_for(item: BatchItem) -> bool:
    """Returns whether its result came in time."""
    deadline = time.monotonic() + CALLER_WAITS_SECONDS
    while queue.waiting_jobs().filter(item=item).exists():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.015)
    return True


def add_jobs(batch: Batch, items: list[BatchItem], traits: list[str], cropped: bool) -> None:
    priority = Job.Priority.CALLER_WAITS if batch.is_single_call else Job.Priority[batch.purpose.upper()]
    shared = {"herd_id": batch.herd_id, "cropped": cropped, "priority": priority}
    jobs = [Job(item=item, media_id=item.media_id, trait=trait, **shared) for item in items for trait in traits]
    if batch.is_single_call and any(item.media and item.media.is_video for item in items):
        for job in jobs:  # it would keep other callers waiting
            job.priority = Job.Priority.IDENTIFY
    Job.objects.bulk_create(jobs, ignore_conflicts=True, batch_size=1000)
    queue.wake(batch.herd_id)


def restart(jobs: QuerySet[Job], **changes: bool) -> None:
    jobs.update(
        state=Job.State.WAITING, reason="", attempts=0, position=0, resume_at=0, changed_at=timezone.now(), **changes
    )


def _add_trait(batch: Batch, trait: str) -> None:
    appended = Func("traits", Cast(Value(trait), CharField()), function="array_append")
    Batch.objects.filter(pk=batch.pk).exclude(traits__contains=[trait]).update(traits=appended)
