"""`herdid import-boxes` and `export-boxes`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from annotation.datasets import exporting, importing
from annotation.datasets.source import Source
from herd import files
from herd.errors import Refused
from herd.models import Herd
from herdid.commands.runtime import progress_bars
from recognition import trainings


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
