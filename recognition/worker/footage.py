"""Runs a video's job a moment at a time, so that photos need not wait for its end."""

import io
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple
from uuid import uuid4

from django.db import transaction
from django.db.models import F, Q
from django.template.defaultfilters import pluralize
from django.utils import timezone

from herd import files, playable, storage, videos
from herd.errors import Refused
from herd.herds import lock_herd
from herd.models import Batch, Media, Trait
from recognition import decisions, recognizers, trainings, uploads
from recognition.models import WAITING, Job, Recognizer, Track
from recognition.vision import variety
from recognition.vision.following import Follower, Passage
from recognition.worker import claims, naming, passages
from recognition.worker.matcher import Matcher
from recognition.worker.passages import Setup

SLICE_SECONDS = 0.5
FRAMES_AT_ONCE = 6
FRAMES_TO_LABEL = 20
FRAMES_CONSIDERED = 200
LABELED_PIXELS = 1280


class Progress(NamedTuple):
    position: float
    resume_at: float


class Ending(NamedTuple):
    state: str
    reason: str


@dataclass
class _Run:
    job: Job
    steps: Generator[Progress, None, Ending]


_runs: dict[int, _Run] = {}  # by job id. One that is lost with its worker goes on from the job's `resume_at`


def is_running(job: Job) -> bool:
    return job.pk in _runs and _runs[job.pk].job.changed_at == job.changed_at


def is_busy() -> bool:
    return bool(_runs)


def let_go() -> None:
    while _runs:
        _runs.popitem()[1].steps.close()


def advance(recognizer: Recognizer, job: Job) -> Ending | None:
    """None until the video is over."""
    if not is_running(job):
        Job.objects.filter(pk=job.pk).update(attempts=F("attempts") + 1)
        _runs[job.pk] = _Run(job, _steps(recognizer, job))
    run, deadline = _runs.pop(job.pk), time.monotonic() + SLICE_SECONDS
    try:
        while (progress := next(run.steps)) and time.monotonic() < deadline:
            pass
    except StopIteration as end:
        return end.value
    except Refused as refusal:
        return Ending(Job.State.REFUSED, str(refusal))
    now, attempts = timezone.now(), 0 if progress.resume_at > job.resume_at else F("attempts")
    unchanged = Job.objects.filter(pk=job.pk, changed_at=job.changed_at)
    if unchanged.update(**progress._asdict(), attempts=attempts, changed_at=now):
        run.job.changed_at, _runs[job.pk] = now, run
    return None


def _steps(recognizer: Recognizer, job: Job) -> Generator[Progress, None, Ending]:
    if job.media.is_dropped:
        return Ending(Job.State.REFUSED, files.DROPPED)
    with claims.claim(job.media_id):  # between the steps too, since only this process knows the open tracks
        return (yield from _run_through(recognizer, job))


def _run_through(recognizer: Recognizer, job: Job) -> Generator[Progress, None, Ending]:
    media, word = job.media, Trait(job.trait).label.lower()
    if (made := passages.follower_for(recognizer, job.item.batch.camera, job.cropped)) is None:
        yield from _send_frames_to_labeling(job)
        return Ending(Job.State.NEEDS_BOX, f"Draw a box around each {word} in some of its frames.")
    follower, setup = made
    has_run = Q(state=Job.State.DONE)
    if job.wants_frames:
        yield from _send_frames_to_labeling(job)
        has_run |= Q(pk=job.pk)
    same = Job.objects.filter(has_run, media=media, trait=job.trait, setup=repr(setup))
    if (note := same.values_list("remark", flat=True).first()) is None or not media.playable.exists():
        _drop_undecided(media, setup)
        note = yield from _follow(job, follower, setup)
    Job.objects.filter(pk=job.pk).update(setup=repr(setup), remark=note)
    own = media.sightings.filter(trait=job.trait, track__is_replaced=False).prefetch_related("crops")
    if not own.exists():
        if setup.detector_id and not (follower.passed_over or job.wants_frames):
            yield from _send_frames_to_labeling(job)
        return Ending(
            Job.State.NOTHING_FOUND, f"No {'whole ' * bool(follower.passed_over)}{word} was found. {note}".strip()
        )
    enrolling = naming.name_photo(_matcher(job), job, list(own), is_being_drawn=False)
    return Ending(Job.State.DONE, f"{enrolling} {note}".strip())


def _follow(job: Job, follower: Follower, setup: Setup) -> Generator[Progress, None, str]:
    """Returns what the uploader should know."""
    media, due, last, count = job.media, [], 0.0, 0

    def keep(over: list[Passage]) -> None:
        for passage in over:
            if (sighting := passages.store(media, passage, setup)) and not job.item.animal_id:
                naming.identify(_matcher(job), sighting)

    for frame in _copying(media):
        last, count = frame.time, count + 1
        if frame.time < job.resume_at - 1:
            yield Progress(job.position, job.resume_at)
        elif follower.wants(frame):
            due.append(frame)
            if len(due) == FRAMES_AT_ONCE:
                keep(follower.look(due))
                due = []
                yield Progress(last, last if follower.open_since is None else follower.open_since)
    keep(follower.look(due) + follower.finish())
    notes = []
    if videos.is_cut_short(last, count, media.duration or 0):
        whole = f" of {videos.clock(media.duration)}" if media.duration else ""
        notes.append(f"The video is cut short: it holds {videos.clock(last)}{whole}.")
        Media.objects.filter(pk=media.pk, duration=0).update(duration=last)
    if partial := follower.passed_over:
        notes.append(f"{partial} partly visible animal{pluralize(partial, ' was,s were')} passed over.")
    return " ".join(notes)


def _copying(media: Media) -> Iterator[videos.Frame]:
    """Its frames, of which the playable copy is made on the way."""
    if media.playable.exists():
        yield from videos.frames(media.original)
        return
    for abandoned in media.playable.parent.glob(f"{media.playable.stem}.*.part"):
        abandoned.unlink(missing_ok=True)
    unfinished = media.playable.with_suffix(f".{uuid4().hex}.part")
    try:
        with closing(playable.Copy(unfinished)) as copy:
            for frame in videos.frames(media.original):
                copy.add(frame, frame.time)
                yield frame
        if unfinished.exists():  # unless another trait's run has taken over
            storage.share(unfinished.replace(media.playable))
    finally:
        unfinished.unlink(missing_ok=True)


def _matcher(job: Job) -> Matcher:
    """Made anew each time, because galleries and models change during a long video."""
    return Matcher(recognizers.recognizer_for(job.herd, job.trait))


@transaction.atomic
def _drop_undecided(media: Media, setup: Setup) -> None:
    """Those that another detector or region found. Named passages stay, and so does what a person has touched."""
    lock_herd(media.herd_id)
    undecided = media.sightings.filter(trait=setup.settings.trait, status__in=WAITING, is_held=False)
    if outdated := list(undecided.exclude(track__setup__in=["", repr(setup)])):
        decisions.discard(outdated, None, reason="The video was run again.")
        Track.objects.filter(sighting__in=outdated).update(is_replaced=True)


def _send_frames_to_labeling(job: Job) -> Iterator[Progress]:
    """They join the video's batch's labeling queue. They only teach, so no animal is counted twice."""
    media, due = job.media, 0.0
    gap, kept = max(0.25, (media.duration or 0) / FRAMES_CONSIDERED), list[tuple[float, bytes, bytes]]()
    for frame in _copying(media):
        if frame.time >= due:
            image, jpeg, due = frame.image(LABELED_PIXELS), io.BytesIO(), frame.time + gap
            image.save(jpeg, "JPEG", quality=90)
            kept.append((frame.time, variety.signature(image), jpeg.getvalue()))
            kept = _varied(kept) if len(kept) >= FRAMES_CONSIDERED else kept
        yield Progress(frame.time, 0)
    name = f"Frames of {job.item.path}"[:200]
    batch = uploads.start_batch(job.herd, Batch.Purpose.LABEL, [job.trait], name=name, key=f"frames {job.pk}")
    for at, _, content in sorted(_varied(kept)):
        item = uploads.upload(batch, f"{job.item.path} at {at:.2f} s.jpg", io.BytesIO(content))
        Media.objects.filter(items=item, frame_of=None).update(frame_of=media)
    Job.objects.filter(pk=job.pk).update(wants_frames=False)
    with transaction.atomic():
        trainings.try_pretrained(recognizers.lock(job.herd_id, job.trait))


def _varied(frames: Iterable[tuple[float, bytes, bytes]]) -> list[tuple[float, bytes, bytes]]:
    frames = list(frames)
    chosen = variety.most_useful([signature for _, signature, _ in frames], [0] * len(frames), [], FRAMES_TO_LABEL)
    return [frames[index] for index in chosen]
