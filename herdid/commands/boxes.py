"""`herdid import-boxes`, `export-boxes` and `train detector`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from annotation.datasets import exporting, importing
from annotation.datasets.source import Source
from herd import files
from herd.errors import Refused
from herd.models import Herd
from herdid.commands.runtime import Runtime, progress_bars
from herdid.services import programs
from recognition import queue, trainings
from recognition.models import Job, Training


def import_boxes(herd: Herd, path: Path, trait: str, classes: Sequence[str]) -> None:
    with progress_bars() as progress:
        watch = partial(progress.track, description="Importing")
        result = importing.import_boxes(herd, Source.from_path(path), trait, classes, watch=watch)
    for problem in result.problems:
        click.echo(problem, err=True)
    click.echo(result.summary)


def export_boxes(herd: Herd, path: Path, trait: str | None, format: str) -> None:
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise Refused(f"{path} exists already. Choose a new name.")
    trait = trait or exporting.only_labeled_trait(herd)
    dataset = exporting.export_boxes(herd, trait, format)
    try:
        if path.suffix.lower() == ".zip":
            with files.writing(path) as archive:
                exporting.write_zip(dataset, archive)
        else:
            exporting.write_folder(dataset, path)
    except OSError as error:
        raise Refused(f"{error.filename or path}: {error.strerror}.") from error
    click.echo(f"Exported {trainings.finished(herd, trait).count()} photos to {path}.")


def train_detector(runtime: Runtime, herd: Herd, **options: Any) -> None:
    training = trainings.start(herd, **options)
    with progress_bars() as progress:
        bar = progress.add_task("Training", total=100)

        def has_ended() -> bool:
            training.refresh_from_db()
            progress.update(bar, completed=int(100 * training.progress))
            return not training.is_active

        try:
            runtime.wait_until(has_ended)
        except KeyboardInterrupt:
            trainings.cancel(training)
            raise
    waiting = queue.waiting_jobs().filter(herd=herd, trait=training.trait).exclude(priority=Job.Priority.LABEL)
    if training.went_live and waiting.exists():
        click.echo(f"Looking at {waiting.count()} waiting photos.", err=True)
        runtime.installation.start(programs.worker())
        runtime.wait_until(lambda: not waiting.exists())
    if training.state != Training.State.DONE:
        raise Refused(training.message)
    click.echo(training.message)
    if training.version and (report := training.version.report):
        figures = (
            "precision {precision:.2f}, recall {recall:.2f}, AP50 {ap50:.2f}, AP75 {ap75:.2f}, AP50-95 {ap50_95:.2f}"
        )
        click.echo(f"On {report['photos']} photos that it had not seen: {figures.format(**report)}.")
