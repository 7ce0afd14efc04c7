"""Draws muzzles for the demo and the tests. Each animal has its own beads, pigment and nostrils."""

import io
from datetime import datetime
from functools import lru_cache

import cv2
import numpy as np
from PIL import ExifTags, Image
from scipy.spatial import KDTree

from recognition.vision import Floats

SIDE = 448
SKINS = [(62, 56, 60), (222, 160, 150), (120, 92, 84), (88, 84, 92), (200, 142, 124)]
COATS = [(238, 232, 220), (44, 38, 36), (150, 88, 48), (204, 164, 110)]


def muzzle_photo(animal: int, shot: int, taken_at: datetime | None = None, blur: float = 0.6) -> bytes:
    """A cropped JPEG. Each shot has its own angle, distance, light and noise."""
    rng = np.random.default_rng([animal, shot])
    pose = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), rng.uniform(-12, 12), rng.uniform(0.98, 1.15))
    pose[:, 2] = pose[:, 2] + rng.uniform(-14, 14, 2)
    pixels = cv2.warpAffine(_muzzle(animal), pose, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
    light = rng.uniform(0.85, 1.1) + 0.08 * _clouds(rng, 3)
    pixels = cv2.GaussianBlur(pixels * light[..., None], (0, 0), blur) + rng.normal(0, 1, (SIDE, SIDE, 1))
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = "Drawn by HerdID. Not a real animal."
    if taken_at:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{taken_at:%Y:%m:%d %H:%M:%S}"
    file = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=88, exif=exif)
    return file.getvalue()


@lru_cache(maxsize=4)
def _muzzle(animal: int) -> Floats:
    rng = np.random.default_rng(animal)
    y, x = (np.mgrid[:SIDE, :SIDE] / SIDE - 0.5) * 2
    distances, _ = KDTree(rng.uniform(-1, 1, (650, 2))).query(np.stack([x, y], axis=-1), k=2)
    beads = np.clip((distances[..., 1] - distances[..., 0]) * 40, 0, 1) ** 0.6
    skin, pigment = rng.choice(SKINS, 2, replace=False)
    pixels = _blend(skin, pigment, (_clouds(rng, 6) - 0.7) * 9) * (0.62 + 0.45 * beads[..., None])

    for side in (-1, 1):
        across, down = side * x - rng.uniform(0.46, 0.56), y + rng.uniform(0.14, 0.24)
        nostril = np.hypot((across + 0.35 * down) / rng.uniform(0.15, 0.19), down / rng.uniform(0.22, 0.28))
        pixels = _blend(pixels, (22, 14, 16), (1.15 - nostril) * 3)
    outline = np.abs(x / (0.88 + 0.05 * y)) ** 3 + np.abs(y / 0.76) ** 3
    pixels *= 1.08 - 0.3 * np.clip(outline, 0, 1)[..., None]
    hair = np.multiply.outer(1 + 0.04 * _clouds(rng, 120), rng.choice(COATS))
    return _blend(pixels, hair, (outline - 1 + 0.04 * _clouds(rng, 40)) * 8).astype(np.float32)


def _clouds(rng: np.random.Generator, across: int) -> Floats:
    return np.asarray(cv2.resize(rng.normal(size=(across, across)), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC))


def _blend(under: Floats, over: Floats | tuple[int, ...], share: Floats) -> Floats:
    share = np.clip(share, 0, 1)[..., None]
    return under * (1 - share) + np.asarray(over) * share
