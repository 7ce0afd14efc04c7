"""`herdid import-animals`, the exports and `roll-call`."""

import sys
from pathlib import Path
from typing import IO, Any
from uuid import UUID

import click

from herd import files, limits
from herd.errors import Refused
from herd.models import Batch, Herd
from herd.sheets import writing
from herd.sheets.cells import AmbiguousDates
from recognition import lives, roll_calls, tracks


def import_animals(herd: Herd, file: IO[bytes], **options: Any) -> None:
    try:
        result = lives.import_animals(herd, file.read(limits.SHEET_BYTES + 1), **options)
    except AmbiguousDates as doubt:
        raise Refused(f"{doubt} Add --day-first or --month-first.") from doubt
    for what, names in (("columns", result.ignored_columns), ("sheets", result.ignored_sheets)):
        if names:
            click.echo(f"Ignored {what}: {', '.join(names)}.", err=True)
    for problem in result.problems:
        click.echo(problem, err=True)
    if result.problems and not result.added + result.changed + result.unchanged:
        raise Refused("No row could be imported.")
    click.echo(result.summary)


def export_sightings(herd: Herd, file: Path | None, batch: UUID | None, **days: Any) -> None:
    export(roll_calls.sighting_rows(herd, _batch(herd, batch), **days), file)


def export_passages(herd: Herd, file: Path | None, batch: UUID | None) -> None:
    export(tracks.rows(herd, _batch(herd, batch)), file)


def roll_call(herd: Herd, file: Path | None, batch: UUID | None, group: str | None, **days: Any) -> None:
    named = herd.groups.filter(name__iexact=group).first() if group else None
    if group and not named:
        raise Refused(f"There is no group called {group}. The groups are: {', '.join(map(str, herd.groups.all()))}.")
    called = roll_calls.RollCall.of(herd, _batch(herd, batch), group=named, **days)
    export(called.rows(), file)
    if unnamed := called.unnamed():
        click.echo(f"Sightings that wait for review, and may be of missing animals: {unnamed}.", err=True)


def export(rows: writing.Rows, file: Path | None) -> None:
    if file is None:
        return writing.write(rows, "csv", sys.stdout.buffer, for_excel=False)
    if (format := file.suffix.lower().lstrip(".")) not in writing.CONTENT_TYPES:
        raise Refused("End the file's name with .csv or .xlsx.")
    try:
        with files.writing(file) as opened:
            return writing.write(rows, format, opened)
    except OSError as error:
        raise Refused(f"{file}: {error.strerror}.") from error


def _batch(herd: Herd, batch_id: UUID | None) -> Batch | None:
    if batch_id and not herd.batches.filter(pk=batch_id).exists():
        raise Refused(f"{herd} has no batch with that id.")
    return herd.batches.filter(pk=batch_id).first() if batch_id else None
