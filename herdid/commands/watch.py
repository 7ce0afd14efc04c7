"""`herdid watch`."""

import contextlib
import json
import os
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click

from herd import batches, cameras, folders, videos
from herd.arrivals import Arrivals
from herd.errors import Refused
from herd.models import BatchItem, Camera, Herd
from herdid.commands.photos import upload_file
from herdid.commands.runtime import Runtime
from recognition import queue, results, uploads
from recognition.models import NEVER_MATCHED, Sighting

RECONNECT_SECONDS = (1, 2, 5, 10)
Report = Callable[[dict[str, Any]], None]


def watch(runtime: Runtime, herd: Herd, source: str, trait: str, cropped: bool, camera: str, as_json: bool) -> None:
    """Until Ctrl+C."""
    report: Report = (lambda line: click.echo(json.dumps(line))) if as_json else _print_plainly
    if (folder := Path(source)).is_dir():
        step: _Folder | _Stream = _Folder(herd, folder.resolve(), trait, cropped, _camera(herd, camera), report)
    elif urlsplit(source).scheme not in videos.STREAM_SCHEMES:
        raise Refused(f"Give a folder, or an address that begins with {', '.join(videos.STREAM_SCHEMES)}.")
    elif cropped:
        raise Refused("A stream can't be cropped: nothing would tell one animal from the next.")
    else:
        step = _Stream(source, cameras.named(herd, camera or urlsplit(source).hostname or "Stream"), trait, report)
    click.echo("Watching. Ctrl+C stops it.", err=True)
    with contextlib.suppress(KeyboardInterrupt), contextlib.closing(step):
        runtime.wait_until(step, pause=0)


class _Folder:
    def __init__(
        self, herd: Herd, folder: Path, trait: str, cropped: bool, camera: Camera | None, report: Report
    ) -> None:
        self._arrivals, self._report, self._pending = Arrivals(folder), report, list[BatchItem]()
        self._batch = lambda: uploads.todays_batch(herd, trait, cropped, folder.name, camera)
        self._earlier = BatchItem.objects.filter(
            batch__herd=herd, batch__traits__contains=[trait], batch__name__startswith=folder.name[:100]
        )

    def __call__(self) -> bool:
        for name, path in self._arrivals.complete():
            if not self._was_taken(name, path):
                self._pending.append(upload_file(self._batch(), name, partial(folders.open_file, path)))
        waiting = set(queue.waiting_jobs().filter(item__in=self._pending).values_list("item", flat=True))
        for line in results.lines(results.file_results(item for item in self._pending if item.pk not in waiting)):
            self._report(line)
        self._pending = [item for item in self._pending if item.pk in waiting]
        time.sleep(0.5)
        return False

    def close(self) -> None:
        """What is stored but not yet recognized goes on when HerdID next runs."""

    def _was_taken(self, name: str, path: Path) -> bool:
        """By an earlier watch, and unchanged since."""
        with contextlib.suppress(OSError):
            changed = datetime.fromtimestamp(path.stat().st_ctime, UTC)
            return self._earlier.filter(path=batches.clean_path(name), media__created_at__gt=changed).exists()
        return True


class _Stream:
    def __init__(self, address: str, camera: Camera, trait: str, report: Report) -> None:
        import torch

        from recognition.worker import watching

        torch.set_num_threads(max(1, (os.cpu_count() or 1) // 2))  # the worker needs the rest
        watching.follower_for(camera, trait)  # refuses now what would fail at each connection
        self._connect = lambda: watching.follow(videos.stream(address), camera, trait)
        self._report, self._pending, self._failures, self._asked_at = report, list[Sighting](), 0, 0.0
        self._steps = self._connect()

    def __call__(self) -> bool:
        try:
            self._pending += next(self._steps)
            self._failures = 0
        except (StopIteration, Refused) as error:
            if not self._failures:
                click.echo(f"{str(error) or 'The stream has ended.'} Trying again.", err=True)
            self._failures, self._steps = self._failures + 1, self._connect()
            time.sleep(RECONNECT_SECONDS[min(self._failures, len(RECONNECT_SECONDS)) - 1])
        if self._pending and time.monotonic() - self._asked_at > 0.1:
            self._asked_at = time.monotonic()
            for line in self._named():
                self._report(line)
        return False

    def close(self) -> None:
        self._steps.close()

    def _named(self) -> Iterator[dict[str, Any]]:
        own = Sighting.objects.filter(pk__in=[each.pk for each in self._pending]).order_by("seen_at")
        named = list(results.detailed(own.exclude(matched_revision=NEVER_MATCHED)))
        self._pending = [each for each in self._pending if each not in named]
        for sighting, candidates in results.candidates_of(named).items():
            yield results.line_of(sighting.media.items.all()[0].path, sighting, candidates)


def _camera(herd: Herd, name: str) -> Camera | None:
    return cameras.named(herd, name) if name else None


def _print_plainly(line: dict[str, Any]) -> None:
    when = f" at {videos.clock(line['start'])}" if "start" in line else ""
    click.echo(f"{line['file']}{when}: {line['decision']} {line['animal'] or line['reason'] or ''}".rstrip())
