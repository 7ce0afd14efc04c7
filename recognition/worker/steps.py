"""Chooses a herd's next piece of work, and does it."""

import errno
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.db import DatabaseError, OperationalError, transaction
from django.db.models import F
from django.utils import timezone

from herd.models import Herd
from recognition import queue, recognizers, trainings, uploads
from recognition.galleries import QUIET_BEFORE_CALIBRATING
from recognition.locks import Lock, held
from recognition.models import Job, Labeling, Recognizer, Sighting
from recognition.vision.specs import WeightsUnavailable
from recognition.worker import (
    calibrating,
    claims,
    cores,
    footage,
    inquiring,
    naming,
    scanning,
    storing,
    strangers,
    switching,
)
from recognition.worker.matcher import Matcher

MATCHED_AT_ONCE = 8
MOST_ATTEMPTS = 3
RETRY_CALIBRATION_AFTER = timedelta(minutes=1)
logger = logging.getLogger(__name__)


def step(herd: Herd) -> bool:
    """Returns whether there was anything to do. Several workers may run a herd's files at once."""
    _catch_up_with_boxes(herd)
    has_embedded = False
    if switching.is_due(herd):  # a little in each step, so that neither it nor a long batch waits
        with _alone(herd, waits=True):
            has_embedded = switching.catch_up(herd)
    with held(Lock.HERD_WORK, herd.pk, shared=True, waits=True), claims.next_jobs(herd) as jobs:
        for sighting in queue.live_passages(herd.pk)[:MATCHED_AT_ONCE]:
            _identify(Matcher(recognizers.recognizer_for(herd, sighting.trait)), sighting)
        recognizer = recognizers.recognizer_for(herd, jobs[0].trait) if jobs else None
        # Photos to identify don't wait for a quiet moment to calibrate in. Photos to enroll do.
        if recognizer and (
            jobs[0].priority == Job.Priority.ENROLL or not _is_due(recognizer, QUIET_BEFORE_CALIBRATING)
        ):
            cores.share(is_alone=not queue.is_crowded(jobs))
            _run(recognizer, jobs)
            return True
    if recognizer:
        with _alone(herd, waits=True):
            _calibrate(recognizers.recognizer_for(herd, recognizer.trait), QUIET_BEFORE_CALIBRATING)
        return True
    if has_embedded or queue.waiting_jobs().filter(herd=herd).exists():
        return has_embedded
    with _alone(herd, waits=False) as is_ours:
        return is_ours and _tidy_up(herd)


@contextmanager
def _alone(herd: Herd, waits: bool) -> Iterator[bool]:
    with held(Lock.HERD_WORK, herd.pk, waits=waits) as is_ours:
        cores.share(is_alone=not queue.is_crowded([]))
        yield is_ours


def _tidy_up(herd: Herd) -> bool:
    live = [recognizers.recognizer_for(herd, trait) for trait in herd.recognizers.values_list("trait", flat=True)]
    return (
        any(_calibrate(recognizer, timedelta()) or _match_again(recognizer) for recognizer in live)
        or strangers.register_one(herd)
        or any(inquiring.check_up(recognizer) for recognizer in live)
    )


def _catch_up_with_boxes(herd: Herd) -> None:
    for labeling in queue.lagging_labelings().filter(herd=herd).select_related("media")[:100]:
        with transaction.atomic():
            Labeling.objects.filter(pk=labeling.pk, sync_after=labeling.sync_after).update(sync_after=None)
            uploads.run_photo_again(labeling.media, labeling.trait)


def _run(recognizer: Recognizer, jobs: list[Job]) -> None:
    if jobs[0].attempts >= MOST_ATTEMPTS and not footage.is_running(jobs[0]):
        _finish(jobs[0], Job.State.FAILED, "Recognition failed on this file several times. See the worker's log.")
        return
    try:
        if not jobs[0].media.is_video:
            _run_photos(recognizer, jobs)
        elif ending := footage.advance(recognizer, jobs[0]):
            _finish(jobs[0], *ending)
    except WeightsUnavailable as error:
        doomed = queue.waiting_jobs().filter(herd=recognizer.herd, trait=recognizer.trait, cropped=jobs[0].cropped)
        doomed.update(state=Job.State.FAILED, reason=str(error), changed_at=timezone.now())
    except Exception as error:
        if isinstance(error, OperationalError) or getattr(error, "errno", None) == errno.ENOSPC:
            # The files are not at fault. A running command wakes the worker again.
            with suppress(DatabaseError):
                Job.objects.filter(pk__in=[job.pk for job in jobs]).update(attempts=jobs[0].attempts)
            raise
        logger.exception("Jobs %s failed", [job.pk for job in jobs])


def _run_photos(recognizer: Recognizer, jobs: list[Job]) -> None:
    Job.objects.filter(pk__in=[job.pk for job in jobs]).update(attempts=F("attempts") + 1)
    is_teaching_only = jobs[0].priority == Job.Priority.LABEL
    scans = scanning.scan(recognizer, [job.media for job in jobs], jobs[0].cropped, is_teaching_only)
    matcher = Matcher(recognizer)
    for job in jobs:
        scan = scans[job.media_id]
        with transaction.atomic():
            sightings = storing.store(recognizer, job.media, scan)
            if scan.state == Job.State.NEEDS_BOX:
                trainings.try_pretrained(recognizer)
        # Outside the herd's lock, which reviewers and other workers need. After a crash, the next try names them.
        note = naming.name_photo(matcher, job, sightings, scan.is_being_drawn) if sightings else ""
        _finish(job, scan.state, scan.reason or note)


def _finish(job: Job, state: str, reason: str) -> None:
    # A job that was restarted meanwhile stays waiting.
    unchanged = Job.objects.filter(pk=job.pk, changed_at=job.changed_at)
    unchanged.update(state=state, reason=reason, changed_at=timezone.now())


def _is_due(recognizer: Recognizer, sooner_by: timedelta) -> bool:
    return recognizer.calibrate_after is not None and recognizer.calibrate_after <= timezone.now() + sooner_by


def _calibrate(recognizer: Recognizer, sooner_by: timedelta) -> bool:
    now = timezone.now()
    due = Recognizer.objects.filter(pk=recognizer.pk, calibrate_after__lte=now + sooner_by)
    # Postponed first, so that a calibration that crashes doesn't hold up the herd's photos.
    if not due.update(calibrate_after=now + RETRY_CALIBRATION_AFTER):
        return False
    calibrating.refit(recognizer)
    return True


def _match_again(recognizer: Recognizer) -> bool:
    stale = list(queue.stale_sightings(recognizer).order_by("created_at")[:MATCHED_AT_ONCE])
    matcher = Matcher(recognizer)
    for sighting in stale:
        _identify(matcher, sighting)
    return bool(stale)


def _identify(matcher: Matcher, sighting: Sighting) -> None:
    try:
        naming.identify(matcher, sighting)
    except OperationalError:
        raise
    except Exception:
        logger.exception("Sighting %s could not be matched", sighting.pk)
        Sighting.objects.filter(pk=sighting.pk).update(matched_revision=matcher.recognizer.revision)
