"""What every label format is read into, and written from."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from herd.errors import Refused
from recognition.vision.boxes import WHOLE, Box

# A class's number is its place here, for good. New traits go at the end.
CLASSES = ["muzzle", "face", "body"]
MOST_POINTS = 20_000


class Shape(NamedTuple):
    name: str
    box: Box
    polygon: list[list[float]] | None = None  # rings of x, y, x, y… as fractions


@dataclass
class LabeledImage:
    path: str
    size: tuple[float, float] | None = None  # as the label file states it
    shapes: list[Shape] = field(default_factory=list)
    is_sound: bool = True  # False if one of its labels could not be read
    inside: str = ""  # the label file that holds the image, if it has no file of its own


@dataclass
class Dataset:
    images: list[LabeledImage] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @contextmanager
    def reading(self, place: str, image: LabeledImage | None = None) -> Iterator[None]:
        """Turns a fault into a problem at `place`, so that the rest is still read."""
        try:
            yield
            return
        except Refused as refusal:
            reason = str(refusal)
        except KeyError as error:
            reason = f"{error} is missing."
        except (ValueError, TypeError, AttributeError, IndexError, OverflowError, RecursionError):
            reason = "A value is missing or is not a number."
        self.problems.append(f"{place}: {reason}")
        if image:
            image.is_sound = False


def number(value: object) -> float:
    parsed = float(str(value).replace(",", "."))
    if not math.isfinite(parsed):
        raise ValueError(value)
    return parsed


def stated_size(width: object, height: object) -> tuple[float, float]:
    size = number(width), number(height)
    if min(size) <= 0:
        raise Refused("The image's size is given as zero.")
    return size


def box_around(name: str, coordinates: Sequence[object], size: tuple[float, float] = (1, 1)) -> Shape:
    """The box around points given as x, y, x, y…, cut to the image."""
    values = _fractions(coordinates, size)
    box = Box(min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2]))
    if not box.area:
        raise Refused("The box has no width or no height.")
    if not box.clipped_to(WHOLE).area:
        raise Refused("The box lies outside the image.")
    return Shape(name, box.clipped_to(WHOLE))


def outline(name: str, rings: Sequence[Sequence[object]], size: tuple[float, float] = (1, 1)) -> Shape:
    if any(len(ring) < 6 or len(ring) % 2 for ring in rings) or sum(map(len, rings)) > 2 * MOST_POINTS:
        raise Refused(f"A polygon needs 3 to {MOST_POINTS:,} points, each with an x and a y.")
    shape = box_around(name, [value for ring in rings for value in ring], size)
    polygon = [[min(1.0, max(0.0, value)) for value in _fractions(ring, size)] for ring in rings]
    return shape if polygon == [corners_as_ring(shape.box)] else shape._replace(polygon=polygon)


def corners_as_ring(box: Box) -> list[float]:
    return [box.x0, box.y0, box.x1, box.y0, box.x1, box.y1, box.x0, box.y1]


def _fractions(coordinates: Sequence[object], size: tuple[float, float]) -> list[float]:
    return [number(value) / size[index % 2] for index, value in enumerate(coordinates)]
