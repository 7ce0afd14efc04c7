"""The published description of an ear's veins: 68 numbers about their ends, forks and spread."""

from collections.abc import Iterable

import cv2
import numpy as np
from PIL import Image
from scipy.spatial.distance import pdist
from skimage.morphology import skeletonize

from recognition.vision import Floats, unit
from recognition.vision.veins import Mask

SMALLEST_PART = 0.0005  # of the picture. The paper's 300 pixels, allowing for crops that are smaller than its photos
PARTS_KEPT = 10
SAMPLES = 200
MOST_PAIRED = 300
_SHARPEN = np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]], np.float32)
_SQUARE = np.ones((3, 3), np.uint8)
# Stored vectors have length one. Scaled down and beside a large constant, the numbers come through that unharmed.
_SCALES = np.array([3000] * 2 + [3000] * 8 + [10] * 58)


def summaries(crops: Iterable[Image.Image]) -> Floats:
    return unit(np.stack([np.append(statistics(skeleton_of(np.asarray(crop))) / _SCALES, 1) for crop in crops]))


def region_of_interest(pixels: np.ndarray) -> Mask:
    """The paper gives the form of its thresholds, but few of their factors. Those here are ours."""
    red, green, blue = pixels.astype(np.float32).transpose(2, 0, 1)
    spread, mean = red.std(), red.mean()
    least = np.percentile(red, 25) if spread < 30 else mean - (0.3 if spread < 60 else 0.5) * spread
    factor = 0.5 if mean > 60 else 1.1 if mean < 10 else 0.7
    mask = red >= np.clip(least, 20, 35)
    for ratio in (red / (green + 1), red / (blue + 1)):
        mask &= ratio >= factor * np.percentile(ratio, 90)
    cleaned = mask.astype(np.uint8)
    for operation in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN):
        cleaned = cv2.morphologyEx(cleaned, operation, np.ones((5, 5), np.uint8))
    contours, _ = cv2.findContours(cleaned, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.fillPoly(np.zeros_like(cleaned), sorted(contours, key=cv2.contourArea)[-1:], [1]) > 0


def skeleton_of(pixels: np.ndarray) -> Mask:
    inside = region_of_interest(pixels)
    enhanced = cv2.filter2D(cv2.createCLAHE(2, (8, 8)).apply(255 - pixels[..., 0] * inside), -1, _SHARPEN)
    binary = cv2.adaptiveThreshold(enhanced, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, 25, -3)
    opened = _largest(cv2.morphologyEx(binary, cv2.MORPH_OPEN, _SQUARE), None, SMALLEST_PART * inside.size)
    major = _largest(cv2.dilate(opened, _SQUARE), PARTS_KEPT, 0)
    return skeletonize(((major > 0) | (cv2.Canny(255 * major, 50, 150) > 0)) & inside)


def statistics(skeleton: Mask) -> Floats:
    neighbors = cv2.filter2D(skeleton.astype(np.uint8), -1, _SQUARE, borderType=cv2.BORDER_CONSTANT) - 1.0
    forks, ends = np.argwhere(skeleton & (neighbors > 2)), np.argwhere(skeleton & (neighbors == 1))
    samples, paired = _evenly(np.argwhere(skeleton), SAMPLES), _evenly(forks, MOST_PAIRED)
    spans = [pdist(_evenly(points, MOST_PAIRED)) for points in (forks, ends)]
    moments = [
        value for each in (*spans, *samples.T[::-1]) for value in ((each.mean(), each.std()) if len(each) else (0, 0))
    ]
    down, across = (paired[:, None] - paired)[~np.eye(len(paired), dtype=bool)].T
    angles, _ = np.histogram(np.arctan2(down, across), 8, (-np.pi, np.pi))
    density, *_ = np.histogram2d(samples[:, 1], samples[:, 0], 10, [(0, side) for side in skeleton.shape[::-1]])
    shares = [angles / max(1, angles.sum()), density.ravel()[:50] / max(1, len(samples))]
    return np.concatenate([[len(forks), len(ends)], moments, *shares])


def _largest(binary: np.ndarray, most: int | None, least_area: float) -> np.ndarray:
    _, parts, facts, _ = cv2.connectedComponentsWithStats(binary)
    areas = facts[1:, cv2.CC_STAT_AREA]
    return np.isin(parts, [1 + part for part in np.argsort(-areas)[:most] if areas[part] >= least_area]).astype(
        np.uint8
    )


def _evenly(points: np.ndarray, most: int) -> np.ndarray:
    return points[np.linspace(0, len(points) - 1, min(most, len(points))).astype(int)]
