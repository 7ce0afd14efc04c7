from typing import NamedTuple

from PIL import Image


class Box(NamedTuple):
    """Corners as fractions of the upright image."""

    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def width(self) -> float:
        return self.x1 - self.x0

    @property
    def height(self) -> float:
        return self.y1 - self.y0

    @property
    def area(self) -> float:
        return max(self.width, 0) * max(self.height, 0)

    def clipped_to(self, other: "Box") -> "Box":
        return Box(max(self.x0, other.x0), max(self.y0, other.y0), min(self.x1, other.x1), min(self.y1, other.y1))

    def iou(self, other: "Box") -> float:
        shared = self.clipped_to(other).area
        return shared / (self.area + other.area - shared) if shared else 0.0

    def grown(self, factor: float) -> "Box":
        dx, dy = self.width * (factor - 1) / 2, self.height * (factor - 1) / 2
        return Box(self.x0 - dx, self.y0 - dy, self.x1 + dx, self.y1 + dy)

    def seen_through(self, window: "Box") -> "Box":
        """This box as fractions of `window`."""
        x, y, width, height = window.x0, window.y0, window.width, window.height
        return Box((self.x0 - x) / width, (self.y0 - y) / height, (self.x1 - x) / width, (self.y1 - y) / height)

    def placed_in(self, window: "Box") -> "Box":
        """The inverse of `seen_through`."""
        x, y, width, height = window.x0, window.y0, window.width, window.height
        return Box(x + self.x0 * width, y + self.y0 * height, x + self.x1 * width, y + self.y1 * height)

    def cut_from(self, image: Image.Image) -> Image.Image:
        left, top = int(self.x0 * image.width), int(self.y0 * image.height)
        right, bottom = round(self.x1 * image.width), round(self.y1 * image.height)
        return image.crop((left, top, max(right, left + 1), max(bottom, top + 1)))


WHOLE = Box(0.0, 0.0, 1.0, 1.0)
ENOUGH_PIXELS = 224  # along a crop, for every encoder


def shrunk(image: Image.Image, long_side: int, filter: Image.Resampling = Image.Resampling.BICUBIC) -> Image.Image:
    """Pillow's own `thumbnail` rounds a thin image's short side to nothing."""
    scale = min(1, long_side / max(image.size))
    return image.resize([max(1, round(side * scale)) for side in image.size], filter, reducing_gap=2)


class Detection(NamedTuple):
    box: Box
    score: float
    outline: list[float] | None = None  # x, y, x, y… as fractions
