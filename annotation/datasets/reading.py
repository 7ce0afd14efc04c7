"""Reads whichever label formats a dataset holds, and picks out one trait's boxes."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from annotation.datasets import coco, labelme, voc, yolo
from annotation.datasets.shapes import Dataset, LabeledImage
from annotation.datasets.source import Source
from herd.errors import Refused

_TRAIT_OF = {"muzzle": "muzzle", "nose": "muzzle", "snout": "muzzle", "face": "face", "head": "face"}
_TRAIT_OF |= {"body": "body", "coat": "body"}


def read(source: Source) -> Dataset:
    dataset = Dataset()
    for file in source.names(".json"):
        with dataset.reading(file):
            try:
                document = _document(source, file)
            except json.JSONDecodeError as error:
                dataset.problems.append(f"{file}, line {error.lineno}: This is not valid JSON.")
                continue
            if "shapes" in document:
                labelme.read(file, document, source, dataset)
            elif "annotations" in document:
                coco.read(file, document, source, dataset)
    voc.read(source, dataset)
    yolo.read(source, dataset)
    return dataset


def image_content(source: Source, image: LabeledImage) -> bytes:
    return labelme.image_inside(_document(source, image.inside)) if image.inside else source.read(image.path)


def classes_for(dataset: Dataset, trait: str, asked: Sequence[str]) -> tuple[set[str], Counter[str]]:
    """The class names that mean the trait, and how many boxes of other classes are left out."""
    used = Counter(shape.name for image in dataset.images for shape in image.shapes)
    plain = {name: name.strip().casefold() for name in used}
    if asked:
        chosen = {name for name in used if plain[name] in {each.strip().casefold() for each in asked}}
    else:
        chosen = {name for name in used if _TRAIT_OF.get(plain[name]) == trait}
        if len(set(plain.values())) == 1 and set(plain.values()).isdisjoint(_TRAIT_OF):
            chosen = set(used)
    if used and not chosen:
        raise Refused(f"Say which class is the {trait}. The dataset has: {', '.join(sorted(used)[:30])}.")
    return chosen, Counter({name: count for name, count in used.items() if name not in chosen})


def _document(source: Source, file: str) -> dict[str, Any]:
    document = json.loads(source.read(file))
    return document if isinstance(document, dict) else {}
