"""A dataset's files, in a folder or a zip. A zip is read where it lies, so no name in it can reach the disk."""

import os
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from herd import batches, folders, limits
from herd.errors import Refused

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".heic", ".heif", ".avif", ".webp", ".tif", ".tiff", ".bmp"}
MOST_FILES = 3 * limits.FILES_PER_BATCH
MOST_EXPANSION = 20  # photos hardly compress at all
EXPANSION_ALLOWANCE = 200_000_000  # but label files do


class Source:
    def __init__(self, openers: dict[str, Callable[[], IO[bytes]]]) -> None:
        if len(openers) > MOST_FILES:
            raise Refused(f"The dataset has more than {MOST_FILES:,} files.")
        self._openers = {name: opener for name, opener in sorted(openers.items()) if not batches.is_clutter(name)}
        self.images = self.names(*IMAGE_SUFFIXES)
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for name in self.images:
            self._by_stem[PurePosixPath(name).stem.lower()].append(name)

    @classmethod
    def from_path(cls, path: Path) -> "Source":
        """A folder, a zip, or the label file that lies in a dataset's folder."""
        if path.is_file() and path.suffix.lower() not in (".yaml", ".yml", ".json"):
            return cls.from_zip(path.open("rb"))
        folder = path if path.is_dir() else path.parent
        return cls(dict(folders.files_in(folder, MOST_FILES)))

    @classmethod
    def from_zip(cls, file: IO[bytes]) -> "Source":
        try:
            archive = zipfile.ZipFile(file)
        except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError) as error:
            raise Refused("This is not a zip file, or it is damaged.") from error
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        # Reading stops at an entry's stated size, so the stated sizes bound the work.
        if sum(entry.file_size for entry in entries) > MOST_EXPANSION * file.seek(0, os.SEEK_END) + EXPANSION_ALLOWANCE:
            raise Refused(f"The zip would expand to more than {MOST_EXPANSION} times its size.")
        if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
            raise Refused("Save the zip with ordinary (Deflate) compression.")
        return cls({entry.filename.replace("\\", "/"): partial(archive.open, entry) for entry in entries})

    def names(self, *suffixes: str) -> list[str]:
        return [name for name in self._openers if PurePosixPath(name).suffix.lower() in suffixes]

    def read(self, name: str) -> bytes:
        try:
            with self._openers[name]() as file:
                content = file.read(limits.FILE_BYTES + 1)
        except (OSError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            raise Refused("The file can't be read. It may be damaged or have a password.") from error
        if len(content) > limits.FILE_BYTES:
            raise Refused(limits.too_large())
        return content

    def text(self, name: str) -> str:
        return self.read(name).decode("utf-8-sig", errors="replace")

    def has_image(self, named_like: str) -> bool:
        return PurePosixPath(named_like.replace("\\", "/")).stem.lower() in self._by_stem

    def image_for(self, label_file: str, stated: str = "") -> str:
        """The image that a label file means: by the name it states or else its own, and from the most alike folder."""
        wanted = PurePosixPath(stated.replace("\\", "/"))
        candidates = self._by_stem.get((wanted if stated else PurePosixPath(label_file)).stem.lower(), [])
        folders = [part.lower() for part in (*PurePosixPath(label_file).parent.parts, *wanted.parent.parts)]
        folders += PurePosixPath(label_file).stem.lower().split("_")  # instances_train2017.json

        def likeness(image: str) -> tuple[bool, int, int]:
            own = [part.lower() for part in PurePosixPath(image).parent.parts]
            shared = sum(part in folders for part in own)
            return PurePosixPath(image).name.lower() == wanted.name.lower(), shared, shared - len(own)

        if not candidates:
            raise Refused(f"There is no image {stated}." if stated else "There is no image with this name.")
        best, *others = sorted(candidates, key=likeness, reverse=True)
        if others and likeness(others[0]) == likeness(best):
            raise Refused(f"It could belong to {best} or to {others[0]}.")
        return best
