"""Listing the files that a command is given."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

from herd import batches

NamedFile = tuple[str, Callable[[], IO[bytes]]]  # its path as shown, and how to open it


def files_in(given: Path, most: int) -> list[NamedFile]:
    """A folder's files under their paths within it, or a single file as typed. Stops at one more than `most`."""
    if not given.is_dir():
        return [(given.as_posix(), partial(open_file, given))]
    found = islice(_walk(given, frozenset()), most + 1)
    return [(path.relative_to(given).as_posix(), partial(open_file, path)) for path in found]


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Follows links to folders, but not round in a circle. A folder that can't be listed is reported as a file."""
    if (real := folder.resolve()) in above:
        return
    if not os.access(folder, os.R_OK | os.X_OK):
        yield folder
        return
    for path in sorted(folder.iterdir()):
        if not batches.is_clutter(path.name):
            yield from _walk(path, above | {real}) if path.is_dir() else [path]


def open_file(path: Path) -> IO[bytes]:
    if path.is_fifo() or path.is_char_device():  # reading these may never end
        raise OSError(0, "It is not an ordinary file")
    return path.open("rb")
