"""Ultralytics' format: per image, a text file with a class and a box or polygon on each line, as fractions."""

import re
from collections.abc import Iterator
from itertools import dropwhile
from pathlib import PurePosixPath

import yaml

from annotation.datasets.shapes import (
    CLASSES,
    Dataset,
    LabeledImage,
    Shape,
    box_around,
    corners_as_ring,
    number,
    outline,
)
from annotation.datasets.source import Source
from herd.errors import Refused

IMAGE_FOLDER = "images"
_CLASS_LISTS = {"classes.txt", "labels.txt", "obj.names", "_darknet.labels"}
_NOT_LABELS = re.compile(r"(readme|license|train|val|valid|test|trainval|default)(\..*)?", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
_MOST_YAML = 1_000_000
_OVERHANG = 1.5  # some tools let a box stick out of the image. Far beyond that, the numbers are pixels


def read(source: Source, dataset: Dataset) -> None:
    names = _class_names(source)
    for file in source.names(".txt"):
        name = PurePosixPath(file).name.lower()
        if (
            name in _CLASS_LISTS
            or "imagesets/" in file.lower()
            or (_NOT_LABELS.fullmatch(name) and not source.has_image(file))
        ):
            continue
        with dataset.reading(file):
            image = LabeledImage(source.image_for(file))
            for line_number, fields in _rows(source.text(file)):
                with dataset.reading(f"{file}, line {line_number}", image):
                    image.shapes.append(_shape(fields, names))
            dataset.images.append(image)


def write(images: list[LabeledImage]) -> Iterator[tuple[str, str]]:
    yield "data.yaml", yaml.safe_dump({"train": IMAGE_FOLDER, "val": IMAGE_FOLDER, "names": dict(enumerate(CLASSES))})
    for image in images:
        # Ultralytics reads every line of a file as a polygon if one is.
        has_polygons = any(shape.polygon for shape in image.shapes)
        lines = [
            " ".join([str(CLASSES.index(shape.name)), *map("{:.8f}".format, _values(shape, has_polygons))])
            for shape in image.shapes
        ]
        yield f"labels/{PurePosixPath(image.path).stem}.txt", "".join(f"{line}\n" for line in lines)


def _values(shape: Shape, as_polygon: bool) -> list[float]:
    box = shape.box
    if not as_polygon:
        return [(box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2, box.width, box.height]
    first, *others = shape.polygon or [corners_as_ring(box)]
    # The format has one ring, so others are reached by a path of no width.
    return [*first, *(value for ring in others for value in (*first[:2], *ring, *ring[:2]))]


def _rows(text: str) -> list[tuple[int, list[str]]]:
    """Numbered lines that aren't blank. Titles above the first box are passed over, if there is one."""
    rows = [(line_number, fields) for line_number, line in enumerate(text.splitlines(), 1) if (fields := _fields(line))]

    def is_title(fields: list[str]) -> bool:
        return not _NUMBER.fullmatch(fields[0]) and sum(bool(_NUMBER.fullmatch(field)) for field in fields) < 4

    return list(dropwhile(lambda row: is_title(row[1]), rows)) or rows


def _fields(line: str) -> list[str]:
    """Commas are decimal marks when something else does the separating."""
    line = line.partition("#")[0].replace('"', "")
    has_decimal_commas = "." not in line and re.search(r"[\s;]\d+,\d", line)
    return [field for field in re.split(r"[\s;|]+" if has_decimal_commas else r"[\s;|,]+", line) if field]


def _shape(fields: list[str], names: dict[int, str]) -> Shape:
    index, *values = map(number, fields)
    if index < 0 or index % 1 or (names and index not in names):
        raise Refused(f"There is no class {fields[0]}.")
    name = names.get(int(index), str(int(index)))
    if len(values) < 4:
        raise Refused("A line needs a class and four numbers: center x, center y, width and height.")
    if max(map(abs, values)) > _OVERHANG:
        raise Refused("The numbers must be fractions of the image, from 0 to 1, and not pixels.")
    if len(values) > 5:
        return outline(name, [values])
    x, y, width, height = values[:4]  # a fifth is a detector's confidence
    if min(width, height) < 0:
        raise Refused("The width or height is negative.")
    return box_around(name, [x - width / 2, y - height / 2, x + width / 2, y + height / 2])


def _class_names(source: Source) -> dict[int, str]:
    """Only `names` is read from a YAML file. Its paths and `download` script are ignored."""
    for file in source.names(".yaml", ".yml"):
        text = source.text(file)[:_MOST_YAML]
        try:
            settings = yaml.load(text, yaml.BaseLoader)  # all scalars stay text, so a class may be called "no"
        except (yaml.YAMLError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            raise Refused(f"{file}{f', line {mark.line + 1}' if mark else ''}: This is not valid YAML.") from error
        if isinstance(settings, dict) and isinstance(names := settings.get("names"), list | dict):
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            return {int(index): name for index, name in pairs if str(index).isdecimal() and isinstance(name, str)}
    for file in source.names(".txt", ".names", ".labels"):
        if PurePosixPath(file).name.lower() in _CLASS_LISTS:
            return dict(enumerate(filter(None, map(str.strip, source.text(file).splitlines()))))
    return {}
