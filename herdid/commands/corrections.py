"""`herdid verify`, `check-up`, `merge` and `undo`."""

from functools import partial
from typing import IO

import click
from django.db.models import F

from herd import animals
from herd.errors import Refused
from herd.models import Herd
from herdid.commands.runtime import Runtime, progress_bars
from recognition import actions, corrections, inquiries, queue
from recognition.models import Gallery


def verify(runtime: Runtime, herd: Herd, tag: str, photo: IO[bytes], trait: str | None, cropped: bool) -> None:
    check = inquiries.start_check(animals.named(herd, tag), photo.name, photo, trait or "", cropped, None)
    runtime.wait_until(lambda: not queue.waiting_jobs().filter(item=check.item).exists())
    check.refresh_from_db()
    click.echo(inquiries.up_to_date(check).answer)
    click.echo(check.reason or f"It matches the photos of {check.tag}.", err=True)


def check_up(runtime: Runtime, herd: Herd) -> None:
    inquiries.start_check_up(herd.recognizers.all())
    changed = Gallery.objects.filter(animal__herd=herd, checked_revision__lt=F("revision"))
    with progress_bars() as progress:
        bar = progress.add_task("Searching", total=(total := changed.count()))

        def is_done() -> bool:
            progress.update(bar, completed=total - changed.count())
            return not inquiries.is_checking_up(herd)

        runtime.wait_until(is_done, pause=0.5)
    for finding in (findings := inquiries.findings(herd)):
        photos = actions.photos(len(finding.suspicions))
        if finding.is_duplicate:
            click.echo(f"{finding.animal} and {finding.looks_like} may be one animal ({photos}).")
        else:
            click.echo(f"{photos} filed under {finding.animal} may show {finding.looks_like}.")
    if not findings:
        click.echo("Nothing was found.")


def merge(herd: Herd, tag: str, into: str, dry_run: bool) -> None:
    operation = partial(corrections.merge, animals.named(herd, tag), animals.named(herd, into), None)
    action = actions.preview(operation) if dry_run else operation()
    click.echo("\n".join(action.effects) if dry_run else action.summary)


def undo(herd: Herd) -> None:
    if (action := actions.last_of(herd, None)) is None:
        raise Refused("No command has done anything that can be undone.")
    click.echo(f"Undone: {actions.undo(action, None).summary}")
