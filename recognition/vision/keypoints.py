"""Verifies that two muzzles carry the same pattern, by counting points that match and lie alike."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from recognition.vision import Floats, unit

PIXELS = 200  # a crop is scaled to this area's side: larger finds glints and dirt, which don't repeat
MOST_POINTS = 500
RATIO = 0.9
BENDING = 0.3  # how far the span between two points may differ from what their scale and angle predict
CONCLUSIVE = 30
# The stored format. Positions and sizes are fractions of PIXELS, and angles are radians.
_RECORD = np.dtype([("x", "<f2"), ("y", "<f2"), ("size", "<f2"), ("angle", "<f2"), ("descriptor", "u1", 128)])
# SIFT's 4 x 4 cells of 8 directions, in the order that a mirror image gives them.
_MIRRORED_BINS = np.arange(128).reshape(4, 4, 8)[::-1, :, -np.arange(8)].ravel()


@dataclass(frozen=True)
class Keypoints:
    """Complex numbers stand for positions, and for each point's size and angle as one frame."""

    positions: NDArray[np.complexfloating]
    frames: NDArray[np.complexfloating]
    descriptors: Floats

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Keypoints":
        records = np.frombuffer(stored, _RECORD)
        x, y, size, angle = (records[name].astype(np.float32) for name in ("x", "y", "size", "angle"))
        root_sift = unit(np.sqrt(records["descriptor"], dtype=np.float32))
        return cls(x + 1j * y, size * np.exp(1j * angle), root_sift)

    @cached_property
    def mirrored(self) -> "Keypoints":
        return Keypoints(-self.positions.conj(), -self.frames.conj(), self.descriptors[:, _MIRRORED_BINS])


def extract(crop: Image.Image) -> bytes:
    scale = min(PIXELS / (crop.width * crop.height) ** 0.5, 3 * PIXELS / max(crop.size))
    size = max(16, round(crop.width * scale)), max(16, round(crop.height * scale))
    gray = cv2.createCLAHE(3, (8, 8)).apply(np.asarray(crop.convert("L").resize(size, Image.Resampling.BICUBIC)))
    points, descriptors = cv2.SIFT.create(MOST_POINTS, contrastThreshold=0.02).detectAndCompute(gray, None)
    records = np.zeros(len(points), _RECORD)
    if points:
        values = np.array([(*point.pt, point.size, point.angle) for point in points])
        records["x"], records["y"], records["size"] = values[:, :3].T / PIXELS
        records["angle"], records["descriptor"] = np.radians(values[:, 3]), descriptors
    return records.tobytes()


def agreeing_points(first: Keypoints, second: Keypoints) -> int:
    """Front cameras and some apps save mirror images, so those count too."""
    if min(len(first.positions), len(second.positions)) < 2:
        return 0
    direct = _count(first, second)
    return direct if direct >= CONCLUSIVE else max(direct, _count(first.mirrored, second))


def _count(first: Keypoints, second: Keypoints) -> int:
    """A muzzle is curved and soft, so no one transform fits it. Pairs of matches vouch for each other instead."""
    ours, theirs = _distinct_matches(first.descriptors, second.descriptors)
    turn = second.frames[theirs] / first.frames[ours]
    is_alike_in_size = np.abs(np.log(np.abs(turn))) < 0.7
    turn = turn[is_alike_in_size]
    here, there = first.positions[ours[is_alike_in_size]], second.positions[theirs[is_alike_in_size]]
    if len(turn) < 3:
        return 0
    span_here, span_there = here[:, None] - here, there[:, None] - there
    length = np.abs(span_there)
    agrees = (np.abs(span_here * turn[:, None] - span_there) < BENDING * length + 0.01) & (length > 0.015)
    agrees = (agrees & agrees.T).astype(np.float32)

    seed = ((agrees @ agrees) * agrees).sum(axis=1).argmax()  # the match in the most triangles
    group = np.append(np.flatnonzero(agrees[seed]), seed)
    group = group[agrees[np.ix_(group, group)].sum(axis=1) >= 0.4 * (len(group) - 1)]
    return len(np.unique(np.round(there[group] * 100)))  # SIFT repeats a place for each of its directions


def _distinct_matches(first: Floats, second: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Mutual nearest neighbors that are clearly nearer than the runner-up."""
    likeness = first @ second.T
    rows, nearest = np.arange(len(first)), likeness.argmax(axis=1)
    best = likeness[rows, nearest]
    is_mutual = likeness.max(axis=0)[nearest] <= best
    likeness[rows, nearest] = 0
    kept = is_mutual & (1 - best < RATIO**2 * (1 - likeness.max(axis=1)))
    return rows[kept], nearest[kept]
