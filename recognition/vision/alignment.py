"""Turns a body so that it lies along the image, without its surroundings."""

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from recognition.vision import Floats, unit


def body_in(patches: Floats) -> NDArray[np.bool_]:
    """`patches` is (rows, columns, channels). The body is whatever resembles the middle more than the corners."""
    patches = unit(patches)
    side = len(patches)
    inner = slice(side * 3 // 8, side * 5 // 8)
    middle, corners = patches[inner, inner].mean(axis=(0, 1)), patches[:: side - 1, :: side - 1].mean(axis=(0, 1))
    likeness = patches @ (unit(middle) - unit(corners))
    return likeness >= (likeness.max() + likeness.min()) / 2


def aligned(image: Image.Image, patches: Floats, size_wh: tuple[int, int], reach: float) -> Image.Image:
    rows, columns = np.nonzero(body_in(patches))
    image = image.reduce(max(1, max(image.size) // size_wh[0]))  # warping alone would alias
    cell = np.array(image.size) / len(patches)
    points = (np.stack([columns, rows], axis=1) + 0.5) * cell
    spreads, axes = np.linalg.eigh(np.cov(points.T, bias=True) + np.diag(cell**2) / 12)
    along = axes[:, 1] * reach * np.sqrt(spreads[1])
    across = np.array([-axes[1, 1], axes[0, 1]]) * reach * np.sqrt(spreads[0])
    to_source = np.column_stack([2 * along / size_wh[0], 2 * across / size_wh[1], points.mean(axis=0) - along - across])
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    warped = cv2.warpAffine(np.asarray(image), to_source, size_wh, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return Image.fromarray(warped)
