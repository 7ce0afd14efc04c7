"""Follows a live stream. Only what shows an animal is recorded, and each passage is stored as soon as it is over."""

import hashlib
import secrets
import time
from collections import deque
from collections.abc import Generator, Iterator
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from herd import batches, files, playable, storage, videos
from herd.errors import Refused
from herd.models import Camera, Media, Trait
from recognition import queue, recognizers, uploads
from recognition.models import Job, Sighting
from recognition.vision.following import Follower, Passage
from recognition.worker import passages
from recognition.worker.passages import Setup

LEAD_IN_FRAMES = 20
QUIET_SECONDS = 5  # without an animal, after which a recording ends
USUAL_SECONDS, MOST_SECONDS = 600, 3600  # it ends at the first gap after the one, and in any case after the other
MOST_LAG = 3  # seconds behind the stream, beyond which frames go unseen


def follow(frames: Iterator[videos.Frame], camera: Camera, trait: str) -> Generator[list[Sighting], None, None]:
    """Yields often, with the passages that have just ended. A worker names them."""
    follower, setup = follower_for(camera, trait)
    lead_in, recording = deque[videos.Frame](maxlen=LEAD_IN_FRAMES), None
    promptest, busy_at = float("inf"), 0.0
    try:
        for frame in frames:
            delay = time.monotonic() - frame.time
            promptest = min(promptest + 0.001, delay)  # the camera's clock may run a little slow
            lead_in.append(frame)
            over = follower.look([frame]) if follower.wants(frame) and delay - promptest < MOST_LAG else []
            is_busy = follower.open_since is not None
            if is_busy:
                recording, busy_at = recording or _Recording(camera, setup, lead_in[0], frame), frame.time
            if recording is None:
                yield []
                continue
            while lead_in:
                recording.add(lead_in.popleft())
            length = frame.time - recording.origin
            if frame.time - busy_at > QUIET_SECONDS or length > (MOST_SECONDS if is_busy else USUAL_SECONDS):
                ended, recording = recording, None
                yield ended.close(over + follower.finish())
                follower, setup = follower_for(camera, trait)
            else:
                yield recording.keep(over)
    finally:
        last = recording.close(follower.finish()) if recording else []
    yield last


def follower_for(camera: Camera, trait: str) -> tuple[Follower, Setup]:
    """With the region and the detector as they are now."""
    camera.refresh_from_db()
    if made := passages.follower_for(recognizers.recognizer_for(camera.herd, trait), camera, cropped=False):
        return made
    word = Trait(trait).label.lower()
    raise Refused(f"There is no {word} detector yet. Upload a video from this camera, and draw boxes on its frames.")


class _Recording:
    def __init__(self, camera: Camera, setup: Setup, first: videos.Frame, latest: videos.Frame) -> None:
        name, (width, height) = secrets.token_hex(32), first.size
        began = timezone.now() - timedelta(seconds=latest.time - first.time)
        facts = {"format": "mp4", "width": width, "height": height, "duration": 0.0, "captured_at": began}
        self._media = Media(herd=camera.herd, sha256=name, recorded_as=name, **facts)
        self._camera, self._setup, self._is_stored = camera, setup, False
        self._copy, self.origin, self._cover = playable.Copy(self._media.original, is_live=True), first.time, latest

    def add(self, frame: videos.Frame) -> None:
        self._media.duration = frame.time - self.origin
        self._copy.add(frame, self._media.duration)

    def keep(self, over: list[Passage]) -> list[Sighting]:
        if not over:
            return []
        media, camera = self._media, self._camera
        with transaction.atomic():
            if not self._is_stored:
                self._register()
            Media.objects.filter(pk=media.pk).update(duration=media.duration)
            stored = [passages.store(media, passage, self._setup, self.origin) for passage in over]
            queue.wake(camera.herd_id)
        self._is_stored = True
        return [sighting for sighting in stored if sighting]

    def close(self, over: list[Passage]) -> list[Sighting]:
        self._copy.close()
        stored, media = self.keep(over), self._media
        if not self._is_stored:
            media.original.unlink(missing_ok=True)
            return []
        storage.share(media.original)
        with media.original.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        if not media.herd.media.filter(sha256=sha256).exists():  # a stream that replays a file records the same twice
            Media.objects.filter(pk=media.pk).update(sha256=sha256, duration=media.duration)
        return stored

    def _register(self) -> None:
        media, trait = self._media, self._setup.settings.trait
        media.save()
        files.preview(media, self._cover.image(files.PREVIEW_PIXELS))
        batch = uploads.todays_batch(media.herd, trait, False, self._camera.name, self._camera)
        item = batches.add_recording(batch, f"{media.seen_at.astimezone(media.herd.zone):%H-%M-%S}.mp4", media)
        done = {"state": Job.State.DONE, "priority": Job.Priority.IDENTIFY, "setup": repr(self._setup)}
        Job.objects.create(herd=media.herd, item=item, media=media, trait=trait, cropped=False, **done)
