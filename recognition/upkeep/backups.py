"""One zip that holds the database at one moment, with the originals and the trained models."""

import json
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import Any

import psycopg
from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from herd import files, storage
from herd.errors import Refused
from herdid import paths
from recognition.upkeep import database, inventory

FORMAT = 1
MANIFEST = "herdid-backup.json"
REMADE_FOLDERS = ["crops", "portraits", "tracings"]  # named by a crop's id, which a restore gives to another crop
_SIGNS_OF_USE = ["herd_animal", "herd_media", "herd_user"]


def write(path: Path, with_media: bool = True) -> list[Path]:
    """Returns the files that should be in it and are missing. Without media, it needs no up-to-date schema."""
    try:
        with database.snapshot(), files.writing(path, durably=True) as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
                models = (inventory.Kept(each) for each in (paths.data_dir() / "models").glob("*/*.safetensors"))
                missing = _add_files(archive, inventory.kept_files() if with_media else models)
                tables = database.tables()
                for table, columns in tables.items():
                    with archive.open(f"database/{table}", "w", force_zip64=True) as member:
                        database.copy_out(table, columns, member)
                about = {"format": FORMAT, "herdid": version("herdid"), "made_at": timezone.now().isoformat()}
                contents = {"postgresql": connection.pg_version, "migrations": database.applied(), "tables": tables}  # type: ignore[attr-defined]
                archive.writestr(MANIFEST, json.dumps(about | contents, indent=1))
            return missing
    except OSError as error:
        raise Refused(f"The backup could not be written to {path}: {error.strerror}.") from error


def safeguard(occasion: str) -> Path:
    """The database and models, before they are changed. Originals stay where they are."""
    path = paths.data_dir() / "backups" / f"before-{occasion}-{timezone.now():%Y%m%d-%H%M%S}.zip"
    write(path, with_media=False)
    return path


def is_in_use() -> bool:
    with connection.cursor() as cursor:
        present = set(_SIGNS_OF_USE) & set(connection.introspection.table_names())
        return any(cursor.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone() for table in present)


def restore(path: Path, overwrite: bool = False) -> Path | None:
    """Nothing changes unless all of it can be read. Returns the backup of what it replaced, if anything."""
    if is_in_use() and not overwrite:
        raise Refused("This installation has records of its own. Add --overwrite to replace them.")
    try:
        with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory(dir=paths.data_dir()) as staging:
            manifest = _manifest(archive)
            names = [name for name in archive.namelist() if _is_data_file(name)]
            if sum(archive.getinfo(name).file_size for name in names) > shutil.disk_usage(staging).free:
                raise Refused(f"There is not enough room in {paths.data_dir()}.")
            archive.extractall(staging, names)
            replaced = safeguard("restore") if is_in_use() else None
            with transaction.atomic():
                _load(archive, manifest)
                _move_in(Path(staging), names)
            return replaced
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, DatabaseError, psycopg.Error) as error:
        raise Refused(f"{path} is not a HerdID backup, or it is damaged. Nothing was changed.") from error
    except OSError as error:
        raise Refused(f"The backup could not be restored: {error.strerror}.") from error


def _add_files(archive: zipfile.ZipFile, wanted: Iterable[inventory.Kept]) -> list[Path]:
    missing = []
    for path, _, is_needed in wanted:
        try:
            archive.write(storage.fetched(path), path.relative_to(paths.data_dir()), zipfile.ZIP_STORED)
        except FileNotFoundError:
            missing += [path] * is_needed
    return missing


def _manifest(archive: zipfile.ZipFile) -> dict[str, Any]:
    manifest = json.loads(archive.read(MANIFEST))
    manifest["migrations"] = [(app, name) for app, name in manifest["migrations"]]
    if manifest["format"] != FORMAT or database.unknown(manifest["migrations"]):
        raise Refused(f"That backup is from a newer HerdID, {manifest['herdid']}. Upgrade this one first.")
    return manifest


def _is_data_file(name: str) -> bool:
    parts = PurePosixPath(name).parts
    return parts[0] in ("media", "models") and ".." not in parts and not name.endswith("/")


def _load(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> None:
    """Into the schema that it had, which is then upgraded like any other."""
    database.drop_tables()
    database.migrate(manifest["migrations"])
    for table in database.tables():
        with archive.open(f"database/{table}") as member:
            database.copy_in(table, manifest["tables"][table], member)
    database.finish_copying_in()
    database.migrate()


def _move_in(staging: Path, names: list[str]) -> None:
    if any(name.startswith("media/") for name in names):
        for folder in REMADE_FOLDERS:
            shutil.rmtree(paths.data_dir() / "media" / folder, ignore_errors=True)
    for name in names:
        with (staging / name).open("rb") as staged, files.writing(paths.data_dir() / name, durably=True) as kept:
            shutil.copyfileobj(staged, kept)
        (staging / name).unlink()
