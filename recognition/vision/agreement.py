"""Finds the patches of a face or coat that another photo has too, to show a reviewer. It decides nothing."""

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from recognition.vision import Floats

SIDE = 64
PATCH, SEARCH, STEP = 16, 6, 8
AGREES_AT = 0.85
LEAST_CONTRAST = 0.4  # of the whole picture's; a plain patch agrees with anything
Pair = tuple[float, float, float, float]  # x and y in the first picture and in the second, as fractions


def agreeing_regions(first: Image.Image, second: Image.Image, any_angle: bool) -> list[Pair]:
    ours, to_ours = _square(first, any_angle)
    theirs, to_theirs = _square(second, any_angle)
    middle = np.outer(*[np.hanning(SIDE)] * 2)
    angles = range(0, 360, 10) if any_angle else range(-20, 21, 10)
    turns = [cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), angle, 1) for angle in angles]
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    views = [cv2.warpAffine(theirs, turn, (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_REPLICATE) for turn in turns]
    best = int(np.argmax([(ours * view * middle).sum() for view in views]))
    padded, pairs = np.pad(views[best], SEARCH, "edge"), []
    for top in range(0, SIDE - PATCH + 1, STEP):
        for left in range(0, SIDE - PATCH + 1, STEP):
            patch = ours[top : top + PATCH, left : left + PATCH]
            window = padded[top : top + PATCH + 2 * SEARCH, left : left + PATCH + 2 * SEARCH]
            _, likeness, _, (across, down) = cv2.minMaxLoc(cv2.matchTemplate(window, patch, cv2.TM_CCOEFF_NORMED))
            here = np.array([left, top]) + PATCH / 2
            there = turns[best] @ [*(here + np.array([across, down]) - SEARCH), 1]
            places = np.append((here - SIDE / 2) * to_ours, (there - SIDE / 2) * to_theirs) + 0.5
            if likeness >= AGREES_AT and patch.std() >= LEAST_CONTRAST and 0 < places.min() <= places.max() < 1:
                pairs.append(tuple(places.round(3).tolist()))
    return pairs


def _square(image: Image.Image, keeps_shape: bool) -> tuple[NDArray[np.float32], Floats]:
    """Also returns the share of the picture's width and height that one pixel stands for."""
    size = np.maximum(np.array(image.size) * SIDE // max(image.size), 1) if keeps_shape else np.array([SIDE, SIDE])
    gray = np.asarray(image.convert("L").resize(size.tolist(), Image.Resampling.BOX), np.float32)
    margins = [((SIDE - side) // 2, (SIDE - side + 1) // 2) for side in size[::-1]]
    return np.pad((gray - gray.mean()) / (gray.std() + 1), margins).astype(np.float32), 1 / size
