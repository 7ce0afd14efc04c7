"""Notices the files that a camera puts in a folder, once each is complete."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from herd import folders, photos, videos
from herd.errors import Refused

SETTLED_SECONDS = 2
ABANDONED_SECONDS = 600  # a file that stays incomplete for so long is taken for what it holds
MOST_FILES = 1_000_000
_UNFINISHED_SUFFIXES = {".part", ".partial", ".tmp", ".temp", ".crdownload", ".filepart"}

Mark = tuple[int, int]  # size and time of change


class Arrivals:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._seen: dict[str, tuple[Mark, float]] = {}  # and since when
        self._taken: dict[str, Mark] = {}
        self._incomplete: dict[str, Mark] = {}  # so that a large file is not read again until it changes

    def complete(self) -> Iterator[tuple[str, Path]]:
        """Each comes once, and again if it is overwritten. One that the caller fails on comes again."""
        now, marks = time.monotonic(), dict(self._marks())
        self._taken = {name: mark for name, mark in self._taken.items() if marks.get(name) == mark}
        self._seen = {
            name: earlier if (earlier := self._seen.get(name)) and earlier[0] == mark else (mark, now)
            for name, mark in marks.items()
            if name not in self._taken
        }
        self._incomplete = {name: mark for name, mark in self._incomplete.items() if marks.get(name) == mark}
        due = [
            name
            for name, (_, since) in self._seen.items()
            if now - since >= (ABANDONED_SECONDS if name in self._incomplete else SETTLED_SECONDS)
        ]
        being_written = _open_for_writing() if due else set()
        for name in due:
            if (path := self._folder / name).resolve() in being_written:
                continue
            if name in self._incomplete or _is_whole(path):
                yield name, path
                self._taken[name] = marks[name]
            else:
                self._incomplete[name] = marks[name]

    def _marks(self) -> Iterator[tuple[str, Mark]]:
        with suppress(OSError):  # a network folder comes and goes
            for name, _ in folders.files_in(self._folder, MOST_FILES) if self._folder.is_dir() else ():
                with suppress(OSError):
                    if (path := self._folder / name).is_file() and path.suffix.lower() not in _UNFINISHED_SUFFIXES:
                        yield name, ((facts := path.stat()).st_size, facts.st_mtime_ns)


def _open_for_writing() -> set[Path]:
    """By this machine's programs. What another machine writes is judged by its content alone."""
    opened = (file for process in psutil.process_iter(["open_files"]) for file in process.info["open_files"] or ())
    return {Path(file.path) for file in opened if getattr(file, "mode", "w") != "r"}


def _is_whole(path: Path) -> bool:
    try:
        photos.decode(path, 64)
    except photos.NotAPhoto:
        return videos.is_whole(path)
    except (Refused, OSError):
        return False
    return True
