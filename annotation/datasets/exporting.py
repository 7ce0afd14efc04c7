"""A herd's finished photos and their boxes, as another tool's dataset."""

import hashlib
import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from PIL import ExifTags, Image

from annotation.datasets import coco, voc, yolo
from annotation.datasets.shapes import LabeledImage, Shape
from herd import photos
from herd.errors import Refused
from herd.models import Herd, Media
from recognition import trainings

FORMATS = {"yolo": yolo, "coco": coco, "voc": voc}
Files = Iterator[tuple[str, bytes]]


def only_labeled_trait(herd: Herd) -> str:
    """A dataset holds one trait: a photo finished for one says nothing about the others."""
    traits = sorted(herd.labelings.exclude(finished_at=None).values_list("trait", flat=True).distinct())
    if len(traits) != 1:
        raise Refused(f"Say which trait to export: {', '.join(traits)}." if traits else "No photo is finished yet.")
    return traits[0]


def export_boxes(herd: Herd, trait: str, format: str) -> Files:
    finished = trainings.dataset(herd, trait)
    if not finished.exists():
        raise Refused(f"No photo is finished for the {trait} yet.")

    def files() -> Files:
        images = []
        for labeling in finished.prefetch_related("media__items").iterator(200):
            media = labeling.media
            suffix, content = _upright(media)
            # The hash keeps two cameras' IMG_0001 apart.
            stem = re.sub(r"[^\w-]+", "_", PurePosixPath(media.items.all()[0].path).stem)[:50]
            name = f"{stem.removesuffix(f'-{media.sha256[:12]}')}-{media.sha256[:12]}.{suffix}"
            shapes = [Shape(trait, label.box, label.polygon) for label in labeling.labels.all()]
            images.append(LabeledImage(name, (media.width, media.height), shapes))
            yield f"{FORMATS[format].IMAGE_FOLDER}/{name}", content
        yield from ((name, text.encode()) for name, text in FORMATS[format].write(images))

    return files()


def write_zip(files: Files, target: IO[bytes]) -> None:
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in files:
            archive.writestr(name, content)


def write_folder(files: Files, folder: Path) -> None:
    for name, content in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _upright(media: Media) -> tuple[str, bytes]:
    """The original, if every tool will see it as we do. Many ignore the orientation flag, or can't open HEIC."""
    with Image.open(media.original) as image:
        is_plain = image.mode in ("RGB", "L") and image.getexif().get(ExifTags.Base.Orientation, 1) == 1
    if is_plain and media.format in ("jpeg", "png"):
        return media.format.replace("jpeg", "jpg"), media.original.read_bytes()
    copy = io.BytesIO()
    photos.decode(media.original, max(media.width, media.height)).save(copy, "JPEG", quality=95)
    # Remembered, so that importing the copy finds this photo again.
    Media.objects.filter(pk=media.pk).update(exported_sha256=hashlib.sha256(copy.getvalue()).hexdigest())
    return "jpg", copy.getvalue()
