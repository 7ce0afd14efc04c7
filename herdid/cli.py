"""The `herdid` command. Models can be imported only once the services run and Django is set up."""

import errno
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from herd.errors import DISK_FULL, Refused
from herdid.commands.runtime import running
from herdid.services.daemon import ServiceError

herd_option = click.option("--herd", metavar="NAME", help="Needed only when there are several herds.")
traits = click.Choice(["muzzle", "face", "body", "ear"], case_sensitive=False)
table_argument = click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
boxed_traits = click.Choice(["muzzle", "face", "body"], case_sensitive=False)
boxed_trait_option = click.option("--trait", type=boxed_traits, required=True, help="What the boxes are around.")
trait_option = click.option("--trait", type=traits, required=True, help="What to look at.")


def photo_options(command: Callable[..., None]) -> Callable[..., None]:
    cropped_option = click.option("--cropped", is_flag=True, help="Each image is the trait itself.")
    return trait_option(cropped_option(herd_option(command)))


def result_options(command: Callable[..., None]) -> Callable[..., None]:
    camera = click.option("--camera", default="", metavar="NAME", help="Whose region applies. It is made if needed.")
    return camera(click.option("--json", "as_json", is_flag=True, help="Print one JSON line per sighting.")(command))


def period_options(command: Callable[..., None]) -> Callable[..., None]:
    for name in ("last", "first"):
        day = click.DateTime(["%Y-%m-%d"])
        option = click.option(
            f"--{name}", type=day, callback=lambda _, __, given: given and given.date(), help=f"The {name} day."
        )
        command = option(command)
    return click.option("--batch", type=click.UUID, help="A batch's id, in place of the days.")(herd_option(command))


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (Refused, ServiceError) as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            if error.errno == errno.ENOSPC:
                raise click.ClickException(DISK_FULL) from error
            raise


@click.group(cls=Commands)
@click.version_option(package_name="herdid")
def main() -> None:
    """Recognizes individual livestock in photos and video.

    Data is kept in HERDID_DATA_DIR, or else in this system's usual data folder.
    """


@main.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets other devices connect.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
@click.option("--open", "open_browser", is_flag=True, help="Open the site in a browser.")
@click.option("--no-worker", is_flag=True, help="Leave recognition and training to `herdid worker`.")
def serve(host: str, port: int, open_browser: bool, no_worker: bool) -> None:
    """Run the site, its worker and its services until Ctrl+C."""
    with running(with_worker=not no_worker, trains=not no_worker) as runtime:
        from herdid.commands.serve import serve

        serve(runtime, host, port, open_browser)


@main.command()
def worker() -> None:
    """Recognize and train for a site elsewhere, through DATABASE_URL and REDIS_URL, until Ctrl+C."""
    if not (os.environ.get("DATABASE_URL") and os.environ.get("REDIS_URL")):
        raise Refused("Set DATABASE_URL and REDIS_URL to those of the site. On its own machine, `serve` runs a worker.")
    with running() as runtime:
        from herdid.commands.serve import work

        work(runtime)


@main.command()
def demo() -> None:
    """Fill a herd with drawn animals, to try HerdID without photos."""
    with running() as runtime:
        from herdid.commands.demo import demo

        demo(runtime)


@main.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@photo_options
def enroll(folder: Path, trait: str, cropped: bool, herd: str | None) -> None:
    """Enroll the animals in FOLDER: one subfolder each, named by its tag."""
    with running() as runtime:
        from herdid.commands.photos import enroll

        enroll(runtime, runtime.herd(herd), folder, trait, cropped)


@main.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, readable=False, path_type=Path))
@photo_options
@result_options
def identify(herd: str | None, **options: Any) -> None:
    """Name the animals in photos and videos, or in folders of them."""
    with running() as runtime:
        from herdid.commands.photos import identify

        identify(runtime, runtime.herd(herd), **options)


@main.command()
@click.argument("source")
@photo_options
@result_options
def watch(herd: str | None, **options: Any) -> None:
    """Name the animals in a folder that a camera fills, or in a stream such as rtsp://…, until Ctrl+C."""
    with running() as runtime:
        from herdid.commands.watch import watch

        watch(runtime, runtime.herd(herd), **options)


@main.command()
@click.argument("name")
@click.option("--read-only", is_flag=True, help="It can't change anything, nor identify a photo.")
@herd_option
def token(name: str, read_only: bool, herd: str | None) -> None:
    """Print a new API token for the API-only manager NAME, who is made if needed."""
    with running(with_worker=False) as runtime:
        from herd import accounts

        click.echo(
            accounts.issue_token(accounts.api_manager(runtime.herd(herd), name), "Made by herdid token", read_only)
        )


@main.command("import-boxes")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@boxed_trait_option
@click.option("--class", "classes", multiple=True, metavar="NAME", help="A class that is the trait. May be repeated.")
@herd_option
def import_boxes(path: Path, trait: str, classes: tuple[str, ...], herd: str | None) -> None:
    """Import a YOLO, COCO, Pascal VOC or LabelMe dataset, from a folder or a zip."""
    with running(with_worker=False) as runtime:
        from herdid.commands.boxes import import_boxes

        import_boxes(runtime.herd(herd), path, trait, classes)


@main.command("export-boxes")
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--trait", type=boxed_traits, help="Needed only when several are labeled.")
@click.option(
    "--format", type=click.Choice(["yolo", "coco", "voc"], case_sensitive=False), default="yolo", show_default=True
)
@herd_option
def export_boxes(path: Path, trait: str | None, format: str, herd: str | None) -> None:
    """Export the finished photos and their boxes to a new folder, or to a PATH ending in .zip."""
    with running(with_worker=False) as runtime:
        from herdid.commands.boxes import export_boxes

        export_boxes(runtime.herd(herd), path, trait, format)


@main.group()
def train() -> None:
    """Train a model, test it, and make it live if it is better."""


@train.command()
@boxed_trait_option
@click.option("--recipe", default="quick", show_default=True, help="quick, coco, or a YOLO such as yolov8n or yolo11s.")
@click.option("--minutes", default=10.0, show_default=True, help="How long YOLO trains.")
@click.option("--weights", type=click.File("rb"), help="A YOLO checkpoint to use in place of the hub's.")
@click.option("--from-scratch", is_flag=True, help="Start YOLO from random weights.")
@click.option("--add-unlabeled", is_flag=True, help="Also teach YOLO the quick detector's boxes on unlabeled photos.")
@herd_option
def detector(herd: str | None, **options: Any) -> None:
    """Train a detector on the finished photos."""
    with running(with_worker=False) as runtime:
        from herdid.commands.training import train_detector

        train_detector(runtime, runtime.herd(herd), **options)


@train.command()
@trait_option
@click.option("--recipe", default="default", show_default=True, help="Or a published one, such as vit-dual-loss.")
@click.option("--minutes", default=10.0, show_default=True, help="The time budget.")
@click.option("--backbone", default="", metavar="NAME", help="A timm network to use in place of the recipe's.")
@herd_option
def recognizer(herd: str | None, **options: Any) -> None:
    """Retrain recognition on the herd's confirmed photos."""
    with running(with_worker=False) as runtime:
        from herdid.commands.training import train_recognizer

        train_recognizer(runtime, runtime.herd(herd), **options)


@main.command("roll-back")
@trait_option
@herd_option
def roll_back(trait: str, herd: str | None) -> None:
    """Go back to the recognition model that was live before this one."""
    with running() as runtime:
        from herdid.commands.training import roll_back

        roll_back(runtime, runtime.herd(herd), trait)


@main.command("import-animals")
@click.argument("file", type=click.File("rb"))
@click.option("--dry-run", is_flag=True, help="Only say what would happen.")
@click.option("--day-first/--month-first", default=None, help="How to read 01/02/2024, where its column doesn't show.")
@herd_option
def import_animals(herd: str | None, **options: Any) -> None:
    """Add and update animals from a CSV or XLSX FILE."""
    with running(with_worker=False) as runtime:
        from herdid.commands.records import import_animals

        import_animals(runtime.herd(herd), **options)


@main.command("export-animals")
@table_argument
@herd_option
def export_animals(file: Path | None, herd: str | None) -> None:
    """Write the animals to a .csv or .xlsx FILE, or as CSV to standard output."""
    with running(with_worker=False) as runtime:
        from herd.sheets.exporting import animal_rows
        from herdid.commands.records import export

        export(animal_rows(runtime.herd(herd)), file)


@main.command("export-sightings")
@table_argument
@period_options
def export_sightings(file: Path | None, herd: str | None, **period: Any) -> None:
    """Write the sightings to a .csv or .xlsx FILE, or as CSV to standard output."""
    with running(with_worker=False) as runtime:
        from herdid.commands.records import export_sightings

        export_sightings(runtime.herd(herd), file, **period)


@main.command("export-passages")
@table_argument
@click.option("--batch", type=click.UUID, help="A batch's id. Default: every video.")
@herd_option
def export_passages(herd: str | None, **options: Any) -> None:
    """Write the passages in videos, each with five candidates, to a .csv or .xlsx FILE or standard output."""
    with running(with_worker=False) as runtime:
        from herdid.commands.records import export_passages

        export_passages(runtime.herd(herd), **options)


@main.command("roll-call")
@table_argument
@click.option("--group", metavar="NAME", help="Default: the whole herd.")
@period_options
def roll_call(file: Path | None, herd: str | None, **options: Any) -> None:
    """List who was seen, is missing or does not belong: by default in the past week, as CSV."""
    with running(with_worker=False) as runtime:
        from herdid.commands.records import roll_call

        roll_call(runtime.herd(herd), file, **options)


@main.command()
@click.argument("tag")
@click.argument("photo", type=click.File("rb"))
@click.option("--trait", type=traits, help="Default: the surest that the animal has photos of.")
@click.option("--cropped", is_flag=True, help="The image is the trait itself.")
@herd_option
def verify(herd: str | None, **options: Any) -> None:
    """Is the animal in PHOTO really TAG? Prints yes, no or unsure."""
    with running() as runtime:
        from herdid.commands.corrections import verify

        verify(runtime, runtime.herd(herd), **options)


@main.command("check-up")
@herd_option
def check_up(herd: str | None) -> None:
    """Look for animals registered twice, and photos filed under the wrong animal."""
    with running() as runtime:
        from herdid.commands.corrections import check_up

        check_up(runtime, runtime.herd(herd))


@main.command()
@click.argument("tag")
@click.argument("into")
@click.option("--dry-run", is_flag=True, help="Only say what would happen.")
@herd_option
def merge(herd: str | None, **options: Any) -> None:
    """Merge the animal TAG into the animal INTO."""
    with running(with_worker=False) as runtime:
        from herdid.commands.corrections import merge

        merge(runtime.herd(herd), **options)


@main.command()
@herd_option
def undo(herd: str | None) -> None:
    """Undo the last merge that a command made."""
    with running(with_worker=False) as runtime:
        from herdid.commands.corrections import undo

        undo(runtime.herd(herd))


@main.command("reset-password")
@click.argument("username")
def reset_password(username: str) -> None:
    """Print a new password for any account, the owner's included."""
    with running(with_worker=False):
        from herd import accounts
        from herd.models import User

        if (user := User.objects.filter(username__iexact=username).first()) is None:
            raise Refused(f"There is no account called {username}.")
        click.echo(accounts.reset_password(user, None))


@main.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write every herd's records, originals and trained models to one zip FILE. The site may be running."""
    with running(with_worker=False):
        from herdid.commands.upkeep import backup

        backup(file)


@main.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--overwrite", is_flag=True, help="Replace this installation's own records.")
def restore(file: Path, overwrite: bool) -> None:
    """Fill this installation from a backup FILE. Stop the site first."""
    with running(with_worker=False, upgrades=False) as runtime:
        from herdid.commands.upkeep import restore

        restore(runtime, file, overwrite)


@main.command()
def check() -> None:
    """List the originals and models that are missing or altered, and files that belong to no record."""
    with running(with_worker=False):
        from herdid.commands.upkeep import check

        check()
