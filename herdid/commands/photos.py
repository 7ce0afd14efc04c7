"""`herdid enroll` and `herdid identify`."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import click
from django.db.models import Count, F, Q, Sum
from django.db.models.functions import Least, NullIf
from django.utils import timezone
from rich.console import Console
from rich.table import Table
from rich.text import Text

from herd import batches, cameras, folders, limits, videos
from herd.errors import Refused
from herd.folders import NamedFile
from herd.models import Batch, BatchItem, Herd
from herdid.commands.runtime import Runtime, progress_bars
from recognition import queue, results, trainings, uploads
from recognition.models import ACTIVE, Job, Recognizer

PRINTED_AT_ONCE = 500


def enroll(runtime: Runtime, herd: Herd, folder: Path, trait: str, cropped: bool) -> None:
    files = _files([folder])
    if not any("/" in path for path, _ in files):
        raise Refused(f"{folder} has no subfolders with photos. Put each animal's photos in a folder named by its tag.")
    batch = uploads.start_batch(herd, Batch.Purpose.ENROLL, [trait], cropped, _name_for([folder]))
    enrolled: Counter[object] = Counter()
    for chunk in _results(run_batch(runtime, batch, files)):
        for result in chunk:
            if any(sighting.animal_id == result.item.animal_id for sighting in result.sightings):
                enrolled[result.item.animal_id] += 1
            else:
                click.echo(f"{result.item.path}: {result.reason}", err=True)
    click.echo(f"Enrolled {enrolled.total()} of {len(files)} files, for {len(enrolled)} animals.")


def identify(
    runtime: Runtime, herd: Herd, paths: Sequence[Path], trait: str, cropped: bool, camera: str, as_json: bool
) -> None:
    if not (files := _files(paths)):
        click.echo("There are no files to identify.", err=True)
        return
    named = cameras.named(herd, camera) if camera else None
    batch = uploads.start_batch(herd, Batch.Purpose.IDENTIFY, [trait], cropped, _name_for(paths), camera=named)
    lines = (line for chunk in _results(run_batch(runtime, batch, files)) for line in results.lines(chunk))
    if as_json:
        for line in lines:
            click.echo(json.dumps(line))
    else:
        _print_table(lines)


def run_batch(runtime: Runtime, batch: Batch, files: Sequence[NamedFile]) -> list[BatchItem]:
    """Stores the files and waits until their results are final."""
    with progress_bars() as progress:
        items = [upload_file(batch, *file) for file in progress.track(files, description="Storing")]
        bar = progress.add_task("Recognizing", total=batch.file_count)

        def are_jobs_done() -> bool:
            share_seen = Least(F("position") / NullIf("media__duration", 0.0), 0.99)
            left = (
                queue.waiting_jobs()
                .filter(item__batch=batch)
                .aggregate(jobs=Count("pk"), begun=Sum(share_seen, filter=Q(position__gt=0), default=0.0))
            )
            progress.update(bar, completed=batch.file_count - left["jobs"] + left["begun"])
            return left["jobs"] == 0

        runtime.wait_until(are_jobs_done, pause=min(0.4, 0.05 * len(files)))
        if batch.herd.jobs.filter(item__batch=batch, state=Job.State.NEEDS_BOX).exists():
            on_its_way = trainings.of_detectors(batch.herd, batch.traits[0]).filter(is_automatic=True, state__in=ACTIVE)
            runtime.wait_until(lambda: not on_its_way.exists() and are_jobs_done())
        live = Recognizer.objects.filter(herd=batch.herd, trait__in=batch.traits)
        live.filter(calibrate_after__isnull=False).update(calibrate_after=timezone.now())
        queue.wake(batch.herd_id)
        runtime.wait_until(lambda: all(_is_settled(recognizer, batch) for recognizer in live.all()))
    return items


def _is_settled(recognizer: Recognizer, batch: Batch) -> bool:
    """Calibrating and matching again come after every job, so they aren't awaited while other batches run."""
    if queue.waiting_jobs().filter(herd=batch.herd).exists():
        return True
    stale = queue.stale_sightings(recognizer).filter(media__in=batch.items.values("media"))
    return recognizer.calibrate_after is None and not stale.exists()


def upload_file(batch: Batch, path: str, open_file: Callable[[], IO[bytes]]) -> BatchItem:
    try:
        file = open_file()
    except OSError as error:
        return batches.add_refusal(batch, path, f"The file can't be read: {error.strerror}.")
    with file:
        return uploads.upload(batch, path, file)


def _files(paths: Sequence[Path]) -> list[NamedFile]:
    files = [file for path in paths for file in folders.files_in(path, limits.FILES_PER_BATCH)]
    if len(files) > limits.FILES_PER_BATCH:
        raise Refused(f"There are more than {limits.FILES_PER_BATCH:,} files. Give them a folder at a time.")
    return files


def _name_for(paths: Sequence[Path]) -> str:
    return batches.clean_path(paths[0].resolve().name)[:200] if len(paths) == 1 else ""


def _results(items: list[BatchItem]) -> Iterator[list[results.FileResult]]:
    for start in range(0, len(items), PRINTED_AT_ONCE):
        yield results.file_results(items[start : start + PRINTED_AT_ONCE])


def _print_table(lines: Iterator[dict[str, Any]]) -> None:
    table = Table(box=None)
    for heading in ("File", "Decision", "Animal", "Details"):
        table.add_column(heading, overflow="fold")
    for line in lines:
        best = [f"{each['animal']} {min(each['confidence'], 0.999):.1%}" for each in line["candidates"][:1]]
        details = f"proposal {line['group'][:8]}" if line["group"] else ". ".join(filter(None, [*best, line["reason"]]))
        where = f"{line['file']} at {videos.clock(line['start'])}" if "start" in line else line["file"]
        table.add_row(*map(Text, [where, line["decision"], line["animal"] or "", details]))
    console = Console()
    Console(width=None if console.is_terminal else 10_000).print(table)
