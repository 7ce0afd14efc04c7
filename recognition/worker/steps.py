"""Chooses a herd's next piece of work, and does it."""

import logging
from datetime import timedelta
from itertools import takewhile

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from herd.models import Herd
from recognition import galleries, queue, recognizers, trainings, uploads
from recognition.models import Job, Labeling, Recognizer, Sighting
from recognition.vision.specs import WeightsUnavailable
from recognition.worker import calibrating, footage, inquiring, naming, scanning, storing, strangers, switching
from recognition.worker.matcher import Matcher

CHUNK = 8  # small, because a caller's single photo waits for the chunk in hand
MOST_ATTEMPTS = 3
RETRY_CALIBRATION_AFTER = timedelta(minutes=1)
logger = logging.getLogger(__name__)


def step(herd: Herd) -> bool:
    """Returns whether there was anything to do."""
    _catch_up_with_boxes(herd)
    has_embedded = switching.catch_up(herd)  # a little in each step, so that neither it nor a long batch waits
    for sighting in queue.live_passages(herd.pk)[:CHUNK]:
        _identify(Matcher(recognizers.recognizer_for(herd, sighting.trait)), sighting)
    if jobs := _next_jobs(herd):
        recognizer = recognizers.recognizer_for(herd, jobs[0].trait)
        # Photos to identify don't wait for a quiet moment to calibrate in. Photos to enroll do.
        if jobs[0].priority == Job.Priority.ENROLL or not _calibrate(recognizer, galleries.QUIET_BEFORE_CALIBRATING):
            _run(recognizer, jobs)
        return True
    live = [recognizers.recognizer_for(herd, trait) for trait in herd.recognizers.values_list("trait", flat=True)]
    return (
        has_embedded
        or any(_calibrate(recognizer, timedelta()) or _match_again(recognizer) for recognizer in live)
        or strangers.register_one(herd)
        or any(inquiring.check_up(recognizer) for recognizer in live)
    )


def _catch_up_with_boxes(herd: Herd) -> None:
    for labeling in queue.lagging_labelings().filter(herd=herd).select_related("media")[:100]:
        with transaction.atomic():
            Labeling.objects.filter(pk=labeling.pk, sync_after=labeling.sync_after).update(sync_after=None)
            uploads.run_photo_again(labeling.media, labeling.trait)


def _next_jobs(herd: Herd) -> list[Job]:
    waiting = queue.waiting_jobs().filter(herd=herd).order_by("priority", "id")
    if (first := waiting.first()) is None:
        return []
    alike = waiting.filter(priority=first.priority, trait=first.trait, cropped=first.cropped)
    jobs = list(alike.select_related("media", "item__animal", "item__batch__created_by", "item__batch__camera")[:CHUNK])
    # After a failure each job runs alone, so that only the photo at fault is set aside.
    return list(takewhile(lambda job: job.attempts == 0 and not job.media.is_video, jobs)) or jobs[:1]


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
    except Exception:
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
            note = naming.name_photo(matcher, job, sightings, scan.is_being_drawn) if sightings else ""
            _finish(job, scan.state, scan.reason or note)
            if scan.state == Job.State.NEEDS_BOX:
                trainings.try_pretrained(recognizer)


def _finish(job: Job, state: str, reason: str) -> None:
    # A job that was restarted meanwhile stays waiting.
    unchanged = Job.objects.filter(pk=job.pk, changed_at=job.changed_at)
    unchanged.update(state=state, reason=reason, changed_at=timezone.now())


def _calibrate(recognizer: Recognizer, sooner_by: timedelta) -> bool:
    now = timezone.now()
    due = Recognizer.objects.filter(pk=recognizer.pk, calibrate_after__lte=now + sooner_by)
    # Postponed first, so that a calibration that crashes doesn't hold up the herd's photos.
    if not due.update(calibrate_after=now + RETRY_CALIBRATION_AFTER):
        return False
    calibrating.refit(recognizer)
    return True


def _match_again(recognizer: Recognizer) -> bool:
    stale = list(queue.stale_sightings(recognizer).order_by("created_at")[: 2 * CHUNK])
    matcher = Matcher(recognizer)
    for sighting in stale:
        _identify(matcher, sighting)
    return bool(stale)


def _identify(matcher: Matcher, sighting: Sighting) -> None:
    try:
        naming.identify(matcher, sighting)
    except Exception:
        logger.exception("Sighting %s could not be matched", sighting.pk)
        Sighting.objects.filter(pk=sighting.pk).update(matched_revision=matcher.recognizer.revision)
