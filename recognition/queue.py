"""What work is waiting, and waking a worker for it. A message only names a herd, so losing one is harmless."""

import logging
from contextlib import suppress
from datetime import timedelta
from functools import partial

import redis
from django.db import DatabaseError, transaction
from django.db.models import Max, Q, QuerySet
from django.utils import timezone
from kombu.exceptions import OperationalError

from herdid.celery import app, redis_client
from recognition.models import NEVER_MATCHED, WAITING, Crop, Job, Labeling, Recognizer, Sighting, Status, Training

WAKE_AGAIN_SECONDS = 5
WORKER_QUIET_SECONDS = 15
STALLED_AFTER = timedelta(minutes=2)
TRAINING_QUIET_AFTER = timedelta(seconds=15)
logger = logging.getLogger(__name__)


def waiting_jobs() -> QuerySet[Job]:
    return Job.objects.filter(state=Job.State.WAITING)


def is_crowded(in_hand: list[Job]) -> bool:
    """Whether a training or another worker needs the processor too."""
    others = waiting_jobs().exclude(pk__in=[job.pk for job in in_hand])
    return others.exists() or Training.objects.filter(state=Training.State.RUNNING).exists()


def stale_sightings(recognizer: Recognizer) -> QuerySet[Sighting]:
    """Those that the galleries, as they are now, might decide otherwise."""
    waiting = Q(status__in=WAITING, matched_revision__lt=recognizer.revision)
    in_doubt = Q(status=Status.MATCH, matched_revision=NEVER_MATCHED)
    return Sighting.objects.filter(waiting | in_doubt, is_held=False, herd=recognizer.herd_id, trait=recognizer.trait)


def live_passages(herd_id: int) -> QuerySet[Sighting]:
    """Those that a watched stream has just shown."""
    unmatched = Sighting.objects.filter(
        herd=herd_id, matched_revision=NEVER_MATCHED, status=Status.UNSURE, is_held=False
    )
    return unmatched.exclude(media__recorded_as="").order_by("created_at")


def to_register() -> QuerySet[Sighting]:
    return Sighting.objects.filter(herd__registers_automatically=True, status=Status.NEW, is_held=False, part_of=None)


def lagging_labelings() -> QuerySet[Labeling]:
    return Labeling.objects.filter(sync_after__lte=timezone.now())


def unattended_trainings() -> QuerySet[Training]:
    """Those that nobody has begun, and those whose process has gone quiet."""
    is_quiet = Q(state=Training.State.RUNNING, changed_at__lt=timezone.now() - TRAINING_QUIET_AFTER)
    return Training.objects.filter(Q(state=Training.State.QUEUED) | is_quiet).order_by("id")


def herds_with_work() -> set[int]:
    herds = set(waiting_jobs().order_by().values_list("herd", flat=True).distinct())
    herds |= set(lagging_labelings().values_list("herd", flat=True).distinct())
    herds |= set(Crop.objects.filter(is_embedding_due=True).order_by().values_list("sighting__herd", flat=True))
    herds |= set(to_register().order_by().values_list("herd", flat=True).distinct())
    for recognizer in Recognizer.objects.exclude(herd__in=herds):
        is_due = recognizer.calibrate_after and recognizer.calibrate_after <= timezone.now()
        if is_due or recognizer.next_encoder_id or recognizer.is_check_up_due or stale_sightings(recognizer).exists():
            herds.add(recognizer.herd_id)
    return herds


def is_stalled() -> bool:
    oldest = waiting_jobs().order_by("changed_at").first()
    long_ago = timezone.now() - STALLED_AFTER
    if oldest is None or oldest.changed_at > long_ago:
        return False
    last_result = Job.objects.exclude(state=Job.State.WAITING, position=0).aggregate(last=Max("changed_at"))["last"]
    return last_result is None or last_result < long_ago


def is_reachable() -> bool:
    """Whether both PostgreSQL and Redis answer."""
    try:
        waiting_jobs().exists()
        return bool(redis_client().ping())
    except (DatabaseError, redis.RedisError):
        return False


def wake(herd_id: int) -> None:
    transaction.on_commit(partial(_send, "advance", herd_id, "celery"))


def wake_trainer(training_id: int) -> None:
    transaction.on_commit(partial(_send, "train", training_id, "training"))


def note_worker(name: str) -> None:
    """Say it again within WORKER_QUIET_SECONDS."""
    with suppress(redis.RedisError):
        redis_client().set(f"herdid:worker:{name}", name, ex=WORKER_QUIET_SECONDS)


def workers() -> list[str]:
    with suppress(redis.RedisError):
        return sorted(
            key.decode().removeprefix("herdid:worker:") for key in redis_client().scan_iter("herdid:worker:*")
        )
    return []


def note_awake(herd_id: int) -> None:
    redis_client().delete(_flag("advance", herd_id))


def _send(task: str, record_id: int, queue: str) -> None:
    """One message per herd at a time, so that a large upload doesn't queue up in front of another herd's photo."""
    try:
        if redis_client().set(_flag(task, record_id), 1, nx=True, ex=WAKE_AGAIN_SECONDS):
            app.send_task(f"recognition.tasks.{task}", [record_id], queue=queue, retry=False, ignore_result=True)
    except (redis.RedisError, OperationalError) as error:
        logger.warning("The queue can't be reached, so the work waits in the database: %s", error)


def _flag(task: str, record_id: int) -> str:
    return f"herdid:{task}:{record_id}"
