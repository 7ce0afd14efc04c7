"""Finds a back-lit ear in a photo, and traces its veins."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from skimage import morphology

from recognition.vision.boxes import WHOLE, Box, shrunk

Mask = NDArray[np.bool_]
Pixels = NDArray[np.float32]

SEARCH_PIXELS = 160
REDNESS = 1.9  # red over green. Light that has come through flesh is far redder than pink skin
GLOW = 0.16  # of the brightest red
SMALLEST_EAR = 0.025  # of the photo
LARGEST_CROP = 448  # as crops are stored, so that tracing one again gives the same veins
_HAIR = np.ones((3, 3), np.uint8)
SIDE = 256  # an ear is scaled to this area's side
RADII = (1.5, 2.4)
FAINTEST, CLEAR = 0.008, 0.026  # of a ridge, in the log of brightness
NOISE_MARGIN = 2.2
SHORTEST_VEIN = 40  # pixels; hairs and specks are shorter
FEWEST_VEIN_PIXELS = 300
LEAST_SHARPNESS = 0.52
SHARP_EDGE = 1.4

NOT_BACK_LIT = (
    "No back-lit ear was found. In a dark place, hold a torch against the far side of the ear so that it glows red."
)
BLURRED = "The ear is blurred. Hold it still, tap it on the screen to focus, and take the photo again."
NO_VEINS = "No veins show in the ear. Wipe it clean, hold it flat, and move the torch until dark lines appear."


@dataclass(frozen=True)
class Tracing:
    """Of a crop, scaled so that every ear is about as large."""

    skeleton: Mask
    strength: Pixels
    direction: Pixels  # radians, along the vein either way
    sharpness: float
    flaw: str  # with advice, if the photo can't be used


def find_ear(photo: Image.Image) -> Box | None:
    small = photo.reduce(max(1, max(photo.size) // SEARCH_PIXELS))
    if (mask := _glowing(np.asarray(small, np.float32))) is None:
        return None
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    box = Box(left / small.width, top / small.height, (left + width) / small.width, (top + height) / small.height)
    return box.grown(1.04).clipped_to(WHOLE)


def trace(crop: Image.Image) -> Tracing:
    crop = shrunk(crop, LARGEST_CROP, Image.Resampling.BILINEAR)
    pixels = np.asarray(crop)
    coarse = cv2.resize(pixels, (SEARCH_PIXELS, SEARCH_PIXELS), interpolation=cv2.INTER_AREA)
    if (mask := _glowing(coarse.astype(np.float32))) is None:
        nothing = np.zeros((1, 1), np.float32)
        return Tracing(nothing > 0, nothing, nothing, 0, NOT_BACK_LIT)
    scale = min(SIDE / np.sqrt(mask.mean() * crop.width * crop.height), 3 * SIDE / max(crop.size))
    size = max(8, round(crop.width * scale)), max(8, round(crop.height * scale))
    inside = cv2.erode(cv2.resize(mask.astype(np.uint8), size), np.ones((11, 11), np.uint8), borderValue=[0]) > 0
    brightness = cv2.morphologyEx(_unclipped(pixels), cv2.MORPH_CLOSE, _HAIR)  # hairs are thinner than veins
    shade = -np.log(cv2.resize(brightness, size, interpolation=cv2.INTER_AREA) + 20)
    (fine, fine_direction), (broad, broad_direction) = (_ridges(shade, radius) for radius in RADII)
    strength = np.maximum(fine, broad)
    noise = NOISE_MARGIN * cv2.blur(_ridges(-shade, RADII[0])[0].clip(0, CLEAR / 2), (41, 41))
    candidates = inside & (strength > np.maximum(FAINTEST, noise))
    skeleton = _long_and_clear(morphology.skeletonize(candidates), strength)
    sharpness = float(np.median(fine[skeleton] / (broad[skeleton] + 1e-4))) if skeleton.any() else 1.0
    flaw = BLURRED if sharpness < LEAST_SHARPNESS else ""
    if skeleton.sum() < FEWEST_VEIN_PIXELS:
        flaw = BLURRED if _has_soft_edges(shade) else NO_VEINS
    return Tracing(skeleton, strength, np.where(fine > 1.5 * broad, fine_direction, broad_direction), sharpness, flaw)


def outlined(crop: Image.Image) -> Image.Image:
    """The crop with its traced veins drawn in."""
    skeleton = trace(crop).skeleton
    line = Image.fromarray(skeleton).convert("L").resize(crop.size, Image.Resampling.BILINEAR)
    return Image.composite(Image.new("RGB", crop.size, (225, 255, 255)), crop, line)


def _glowing(pixels: Pixels) -> Mask | None:
    """The largest deep red patch, with whatever it encloses."""
    red, green, blue = cv2.split(cv2.GaussianBlur(pixels, (0, 0), 1))
    is_lit = (red > max(30, GLOW * np.percentile(red, 99))) & (red > 1.4 * np.maximum(green, blue))
    contours, _ = cv2.findContours(is_lit.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return None
    mask = cv2.fillPoly(np.zeros(red.shape, np.uint8), [max(contours, key=cv2.contourArea)], [1]) > 0
    is_red = np.median(red[mask] / (green[mask] + 1)) >= REDNESS
    outshines = mask.all() or np.median(red[mask]) > 2 * np.median(green[~mask])
    return mask if mask.mean() >= SMALLEST_EAR and is_red and outshines else None


def _unclipped(pixels: NDArray[np.uint8]) -> Pixels:
    """Red and green together. Where the torch saturates the red, green still shows the veins and stands in for it."""
    red, green, _ = cv2.split(pixels.astype(np.float32))
    clipping = ((cv2.GaussianBlur(red, (0, 0), 3) - 215) / 25).clip(0, 1)
    bright = (red > 120) & (clipping == 0)
    redness = np.median(red[bright] / (green[bright] + 1)) if bright.any() else np.float32(REDNESS)
    return green + (1 - clipping) * red + clipping * min(redness, 6) * green


def _ridges(shade: Pixels, radius: float) -> tuple[Pixels, Pixels]:
    """How much each pixel lies on a line and not on a spot, and the line's direction."""
    soft = cv2.GaussianBlur(shade, (0, 0), radius)
    xx, xy, yy = (cv2.Sobel(soft, -1, across, 2 - across, scale=-(radius**2) / 4) for across in (2, 1, 0))
    mean, spread = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    return (mean + spread - np.abs(mean - spread)).clip(0), (np.arctan2(2 * xy, xx - yy) + np.pi) / 2


def _has_soft_edges(shade: Pixels) -> bool:
    """Blurring a sharp edge flattens it. One that is blurred already hardly changes."""
    sharp, soft = (np.hypot(*np.gradient(cv2.GaussianBlur(shade, (0, 0), radius))) for radius in (0.8, 3))
    return bool(np.percentile(sharp, 99.5) < SHARP_EDGE * np.percentile(soft, 99.5))


def _long_and_clear(skeleton: Mask, strength: Pixels) -> Mask:
    parts = cv2.connectedComponents(skeleton.astype(np.uint8))[1].astype(np.intp)
    lengths, clear = (
        np.bincount(parts[skeleton], weights, parts.max() + 1) for weights in (None, strength[skeleton] > CLEAR)
    )
    return ((lengths >= SHORTEST_VEIN) & (clear >= SHORTEST_VEIN / 3))[parts] & skeleton
