"""LabelMe's format: per image, a JSON file of shapes in pixels, which may also hold the image."""

import base64
import math
from pathlib import PurePosixPath
from typing import Any

from annotation.datasets.shapes import Dataset, LabeledImage, Shape, box_around, number, outline, stated_size
from annotation.datasets.source import Source
from herd.errors import Refused

_ENCLOSE_NOTHING = {"point", "points", "line", "linestrip"}


def read(file: str, document: dict[str, Any], source: Source, dataset: Dataset) -> None:
    size, stated = stated_size(document["imageWidth"], document["imageHeight"]), document.get("imagePath") or ""
    if source.has_image(file) or source.has_image(stated) or not document.get("imageData"):
        image = LabeledImage(source.image_for(file, stated if not source.has_image(file) else ""), size)
    else:
        image = LabeledImage(PurePosixPath(file).stem, size, inside=file)
    for place, entry in enumerate(document["shapes"], 1):
        with dataset.reading(f"{file}, shape {place}", image):
            if (kind := entry.get("shape_type") or "polygon") not in _ENCLOSE_NOTHING:
                image.shapes.append(_shape(kind, str(entry["label"]), entry["points"], size))
    dataset.images.append(image)


def image_inside(document: dict[str, Any]) -> bytes:
    return base64.b64decode(document["imageData"])


def _shape(kind: str, name: str, points: list[list[Any]], size: tuple[float, float]) -> Shape:
    coordinates = [number(value) for x, y in points for value in (x, y)]
    if kind in ("rectangle", "mask"):
        return box_around(name, coordinates, size)
    if kind == "circle":  # its center, then a point on it
        x, y, radius = *coordinates[:2], math.dist(coordinates[:2], coordinates[2:])
        return box_around(name, [x - radius, y - radius, x + radius, y + radius], size)
    if kind in ("polygon", "oriented_rectangle"):
        return outline(name, [coordinates], size)
    raise Refused(f"A shape of type {kind} gives no box.")
