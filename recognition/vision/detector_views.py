"""Varied training views of labeled photos: near, far, turned, and with nothing to find."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image, ImageEnhance, ImageFilter

from recognition.vision.boxes import WHOLE, Box
from recognition.vision.specs import DetectorSpec

Size = tuple[int, int]


class Labeled(NamedTuple):
    image: Image.Image
    boxes: list[Box]
    outlines: Sequence[list[float]] = ()  # one for each box, where they are learned


def random_view(photo: Labeled, others: Sequence[Labeled], spec: DetectorSpec, rng: random.Random) -> Labeled:
    size = spec.width, spec.height
    kind = rng.choices(["near", "far", "empty"], [0.95, 0, 0.05] if spec.is_crowded else [0.55, 0.25, 0.2])[0]
    if kind == "near":
        view = _through(photo, _most_of_it(rng) if spec.is_crowded else _window_around(photo.boxes, rng), size)
    elif kind == "far":
        view = _from_afar(photo, others, size, rng)
    else:
        view = _background(photo, size, rng)
    return _relit(_turned(view, rng, may_lie_sideways=spec.width == spec.height), rng)


def _through(photo: Labeled, window: Box, size: Size) -> Labeled:
    visible = [box for box in photo.boxes if box.clipped_to(window).area > 0.4 * box.area]
    image = window.cut_from(photo.image).resize(size)
    return Labeled(image, [box.seen_through(window).clipped_to(WHOLE) for box in visible])


def _most_of_it(rng: random.Random) -> Box:
    """A crowd comes from a fixed camera, which sees animals at one size."""
    width, height = rng.uniform(0.8, 1.1), rng.uniform(0.8, 1.1)
    x, y = rng.uniform(0, 1 - width), rng.uniform(0, 1 - height)
    return Box(x, y, x + width, y + height)


def _window_around(boxes: list[Box], rng: random.Random) -> Box:
    """Anything from the whole photo to one object filling the frame."""
    if not boxes or rng.random() < 0.3:
        return WHOLE
    tight, closeness = rng.choice(boxes).grown(0.8), rng.random()
    shares = [min(1, max(0, closeness + rng.uniform(-0.25, 0.25))) for _ in range(4)]
    return Box(*(far + (near - far) * share for far, near, share in zip(WHOLE, tight, shares, strict=True)))


def _background(photo: Labeled, size: Size, rng: random.Random) -> Labeled:
    for _ in range(50):
        width = rng.uniform(0.15, 0.7)
        height = min(1, width * rng.uniform(0.6, 1.6))
        x, y = rng.uniform(0, 1 - width), rng.uniform(0, 1 - height)
        window = Box(x, y, x + width, y + height)
        if all(box.clipped_to(window).area < 0.05 * box.area for box in photo.boxes):
            return _through(photo, window, size)
    return Labeled(Image.new("RGB", size, tuple(rng.choices(range(256), k=3))), [])


def _from_afar(photo: Labeled, others: Sequence[Labeled], size: Size, rng: random.Random) -> Labeled:
    """A grid of small views, so that a tile's edges say nothing about whether it holds an object."""
    across = rng.choice([2, 2, 3, 4])
    tile = width, height = size[0] // across, size[1] // across
    canvas = Image.new("RGB", size)
    boxes: list[Box] = []
    for index in rng.sample(range(across**2), across**2):
        source = rng.choice(others) if boxes else photo
        is_shown = not boxes or rng.random() < 0.25
        view = _through(source, WHOLE, tile) if is_shown else _background(source, tile, rng)
        x, y = index % across * width, index // across * height
        canvas.paste(view.image, (x, y))
        place = Box(x / size[0], y / size[1], (x + width) / size[0], (y + height) / size[1])
        boxes += [box.placed_in(place) for box in view.boxes]
    return Labeled(canvas, boxes)


def _turned(view: Labeled, rng: random.Random, may_lie_sideways: bool) -> Labeled:
    image, boxes, _ = view
    if rng.random() < 0.5:
        image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        boxes = [Box(1 - box.x1, box.y0, 1 - box.x0, box.y1) for box in boxes]
    for _ in range(rng.choice([0, 0, 0, 0, 0, 0, 1, 2, 3]) if may_lie_sideways else 0):
        image = image.transpose(Image.Transpose.ROTATE_90)
        boxes = [Box(box.y0, 1 - box.x1, box.y1, 1 - box.x0) for box in boxes]
    return Labeled(image, boxes)


def _relit(view: Labeled, rng: random.Random) -> Labeled:
    image = ImageEnhance.Brightness(view.image).enhance(rng.uniform(0.5, 1.3))
    image = ImageEnhance.Color(image).enhance(rng.choice([0, 0.7, 1, 1, 1, 1.3]))
    if rng.random() < 0.15:
        image = image.filter(ImageFilter.GaussianBlur(rng.uniform(0.5, 2)))
    return Labeled(image, view.boxes)
