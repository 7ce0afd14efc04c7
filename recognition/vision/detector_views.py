"""Varied training views of labeled photos: near, far, turned, and with nothing to find."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image, ImageEnhance, ImageFilter

from recognition.vision.boxes import WHOLE, Box


class Labeled(NamedTuple):
    image: Image.Image
    boxes: list[Box]


def random_view(photo: Labeled, others: Sequence[Labeled], pixels: int, rng: random.Random) -> Labeled:
    kind = rng.choices(["near", "far", "empty"], [0.5, 0.25, 0.25])[0]
    if kind == "near":
        view = _through(photo, _window_around(photo.boxes, rng), pixels)
    elif kind == "far":
        view = _from_afar(photo, others, pixels, rng)
    else:
        view = _background(photo, pixels, rng)
    return _relit(_turned(view, rng), rng)


def _through(photo: Labeled, window: Box, pixels: int) -> Labeled:
    visible = [box for box in photo.boxes if box.clipped_to(window).area > 0.4 * box.area]
    image = window.cut_from(photo.image).resize((pixels, pixels))
    return Labeled(image, [box.seen_through(window).clipped_to(WHOLE) for box in visible])


def _window_around(boxes: list[Box], rng: random.Random) -> Box:
    """Anything from the whole photo to one object filling the frame."""
    if not boxes or rng.random() < 0.3:
        return WHOLE
    tight, closeness = rng.choice(boxes).grown(0.8), rng.random()
    shares = [min(1, max(0, closeness + rng.uniform(-0.25, 0.25))) for _ in range(4)]
    return Box(*(far + (near - far) * share for far, near, share in zip(WHOLE, tight, shares, strict=True)))


def _background(photo: Labeled, pixels: int, rng: random.Random) -> Labeled:
    for _ in range(50):
        width = rng.uniform(0.15, 0.7)
        height = min(1, width * rng.uniform(0.6, 1.6))
        x, y = rng.uniform(0, 1 - width), rng.uniform(0, 1 - height)
        window = Box(x, y, x + width, y + height)
        if all(box.clipped_to(window).area < 0.05 * box.area for box in photo.boxes):
            return _through(photo, window, pixels)
    return Labeled(Image.new("RGB", (pixels, pixels), tuple(rng.choices(range(256), k=3))), [])


def _from_afar(photo: Labeled, others: Sequence[Labeled], pixels: int, rng: random.Random) -> Labeled:
    """A grid of small views, so that a tile's edges say nothing about whether it holds an object."""
    across = rng.choice([2, 2, 3, 4])
    tile = pixels // across
    canvas = Image.new("RGB", (pixels, pixels))
    boxes: list[Box] = []
    for index in rng.sample(range(across**2), across**2):
        source = rng.choice(others) if boxes else photo
        is_shown = not boxes or rng.random() < 0.25
        view = _through(source, WHOLE, tile) if is_shown else _background(source, tile, rng)
        x, y = index % across * tile, index // across * tile
        canvas.paste(view.image, (x, y))
        boxes += [box.placed_in(Box(*(edge / pixels for edge in (x, y, x + tile, y + tile)))) for box in view.boxes]
    return Labeled(canvas, boxes)


def _turned(view: Labeled, rng: random.Random) -> Labeled:
    image, boxes = view
    if rng.random() < 0.5:
        image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        boxes = [Box(1 - box.x1, box.y0, 1 - box.x0, box.y1) for box in boxes]
    for _ in range(rng.choice([0, 0, 0, 0, 1, 2, 3])):
        image = image.transpose(Image.Transpose.ROTATE_90)
        boxes = [Box(box.y0, 1 - box.x1, box.y1, 1 - box.x0) for box in boxes]
    return Labeled(image, boxes)


def _relit(view: Labeled, rng: random.Random) -> Labeled:
    image = ImageEnhance.Brightness(view.image).enhance(rng.uniform(0.5, 1.3))
    image = ImageEnhance.Color(image).enhance(rng.choice([0, 0.7, 1, 1, 1, 1.3]))
    if rng.random() < 0.15:
        image = image.filter(ImageFilter.GaussianBlur(rng.uniform(0.5, 2)))
    return Labeled(image, view.boxes)
