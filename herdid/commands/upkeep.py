"""`herdid backup`, `restore` and `check`."""

from collections import Counter
from pathlib import Path

import click

from herd.errors import Refused
from herdid import paths
from herdid.commands.runtime import Runtime
from recognition.upkeep import backups, inventory, schedule


def backup(file: Path) -> None:
    if file.exists():
        raise Refused(f"{file} exists. Choose another name, so that a good backup is never replaced by mistake.")
    missing = schedule.back_up(file)
    for path in missing:
        click.echo(f"missing: {path.relative_to(paths.data_dir())}", err=True)
    if missing:
        raise Refused(f"{file} is written, but lacks those {len(missing)} files.")
    click.echo(f"{file} is written: {file.stat().st_size / 1e6:,.1f} MB.")


def restore(runtime: Runtime, file: Path, overwrite: bool) -> None:
    with runtime.installation.alone():
        replaced = backups.restore(file, overwrite)
    click.echo(f"{file} is restored." + (f" The records that it replaced are in {replaced}." if replaced else ""))


def check() -> None:
    counts: Counter[str] = Counter()
    for kind, path in inventory.faults():
        counts[kind] += 1
        click.echo(f"{kind}: {path.relative_to(paths.data_dir())}")
    if counts["missing"] or counts["altered"]:
        raise Refused(
            f"{counts['missing']} missing, {counts['altered']} altered. Copy them from a backup, which is a zip."
        )
    click.echo(
        f"Every file is whole. {counts['orphaned']} belong to no record, and may be deleted."
        if counts
        else "Every file is whole."
    )
