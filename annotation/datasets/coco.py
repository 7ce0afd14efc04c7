"""COCO's format: one JSON file for many images, with boxes as left, top, width and height in pixels."""

import json
from collections.abc import Iterator
from typing import Any

from annotation.datasets.shapes import CLASSES, Dataset, LabeledImage, Shape, box_around, number, outline, stated_size
from annotation.datasets.source import Source
from herd.errors import Refused

IMAGE_FOLDER = "images"


def read(file: str, document: dict[str, Any], source: Source, dataset: Dataset) -> None:
    names = {str(category["id"]): str(category["name"]) for category in document["categories"]}
    images: dict[str, LabeledImage | None] = {}
    for place, entry in enumerate(document["images"], 1):
        with dataset.reading(f"{file}, image {place}"):
            images[str(entry["id"])] = None
            size = stated_size(entry["width"], entry["height"])
            images[str(entry["id"])] = image = LabeledImage(source.image_for(file, entry["file_name"]), size)
            dataset.images.append(image)
    for place, entry in enumerate(document["annotations"], 1):
        where = f"{file}, annotation {place}"
        with dataset.reading(where):
            if str(entry["image_id"]) not in images:
                raise Refused(f"There is no image with id {entry['image_id']}.")
            if owner := images[str(entry["image_id"])]:  # a missing image has been reported once already
                with dataset.reading(where, owner):
                    owner.shapes.append(_shape(entry, names, owner.size or (1, 1)))


def write(images: list[LabeledImage]) -> Iterator[tuple[str, str]]:
    entries, annotations = [], []
    for image_id, image in enumerate(images, 1):
        width, height = size = image.size or (1, 1)
        entries.append({"id": image_id, "file_name": image.path, "width": width, "height": height})
        for name, box, polygon in image.shapes:
            bbox = [box.x0 * width, box.y0 * height, box.width * width, box.height * height]
            rings = [[value * size[index % 2] for index, value in enumerate(ring)] for ring in polygon or []]
            annotation = {"image_id": image_id, "category_id": CLASSES.index(name) + 1, "iscrowd": 0}
            annotations.append(annotation | {"bbox": bbox, "area": bbox[2] * bbox[3], "segmentation": rings})
    document = {
        "info": {"description": "Exported from HerdID"},
        "licenses": [],
        "categories": [{"id": index, "name": name, "supercategory": "animal"} for index, name in enumerate(CLASSES, 1)],
        "images": entries,
        "annotations": [{"id": index, **annotation} for index, annotation in enumerate(annotations, 1)],
    }
    yield "annotations.json", json.dumps(document)


def _shape(entry: dict[str, Any], names: dict[str, str], size: tuple[float, float]) -> Shape:
    if (name := names.get(str(entry["category_id"]))) is None:
        raise Refused(f"There is no category with id {entry['category_id']}.")
    if str(entry.get("iscrowd")) in ("1", "True"):
        raise Refused("It marks a crowd. Each animal needs a box of its own.")
    rings = entry.get("segmentation")
    rings = [ring for ring in rings if ring] if isinstance(rings, list) else []  # else a mask, which we don't keep
    traced = outline(name, rings, size) if rings else None
    if traced and not entry.get("bbox"):
        return traced
    left, top, width, height = map(number, entry["bbox"])
    if min(width, height) < 0:
        raise Refused("The width or height is negative.")
    return box_around(name, [left, top, left + width, top + height], size)._replace(
        polygon=traced.polygon if traced else None
    )
