"""Verifies that two muzzles carry the same pattern, by counting points that match and lie alike."""

from dataclasses import dataclass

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
Places = NDArray[np.complexfloating]  # (matches, 2): where each is in the first crop and in the second
NO_PLACES: Places = np.zeros((0, 2), np.complex64)


@dataclass(frozen=True)
class Keypoints:
    """Complex numbers stand for positions, and for each point's size and angle as one frame."""

    positions: NDArray[np.complexfloating]
    frames: NDArray[np.complexfloating]
    halves: tuple[Floats, Floats]  # what mirroring keeps of each descriptor, and what it negates

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Keypoints":
        positions, frames, descriptors = unpacked(stored)
        own, mirrored = descriptors[:, :64], descriptors[:, _MIRRORED_BINS[:64]]
        return cls(positions, frames, ((own + mirrored) * 0.5**0.5, (own - mirrored) * 0.5**0.5))

    def agreeing(self, other: "Keypoints") -> Places:
        """Front cameras and some apps save mirror images, so those count too. One product serves both ways."""
        if min(len(self.positions), len(other.positions)) < 2:
            return NO_PLACES
        even, odd = (ours @ theirs.T for ours, theirs in zip(self.halves, other.halves, strict=True))
        if len(direct := _vouched(self.positions, self.frames, other, even + odd)) >= CONCLUSIVE:
            return direct
        even -= odd
        return max(direct, _vouched(-self.positions.conj(), -self.frames.conj(), other, even), key=len)

    def as_fractions(self, places: NDArray[np.complexfloating], crop_size_wh: tuple[int, int]) -> Floats:
        return np.abs(np.column_stack([places.real, places.imag])) * PIXELS / _working_size(crop_size_wh)


def extract(crop: Image.Image) -> bytes:
    size = _working_size(crop.size)
    gray = cv2.createCLAHE(3, (8, 8)).apply(np.asarray(crop.convert("L").resize(size, Image.Resampling.BICUBIC)))
    points, descriptors = cv2.SIFT.create(MOST_POINTS, contrastThreshold=0.02).detectAndCompute(gray, None)
    if not points:
        return b""
    x, y, size, angle = np.array([(*point.pt, point.size, point.angle) for point in points]).T
    return packed(x / PIXELS, y / PIXELS, size / PIXELS, np.radians(angle), descriptors)


def packed(*columns: NDArray) -> bytes:
    """x, y, size, angle and descriptor."""
    records = np.zeros(len(columns[0]), _RECORD)
    for name, values in zip(_RECORD.names or (), columns, strict=True):
        records[name] = values
    return records.tobytes()


def unpacked(stored: bytes) -> tuple[NDArray[np.complexfloating], NDArray[np.complexfloating], Floats]:
    """Positions, frames and RootSIFT descriptors."""
    records = np.frombuffer(stored, _RECORD)
    x, y, size, angle = (records[name].astype(np.float32) for name in ("x", "y", "size", "angle"))
    return x + 1j * y, size * np.exp(1j * angle), unit(np.sqrt(records["descriptor"], dtype=np.float32))


def consistent(here: NDArray, there: NDArray, turn: NDArray) -> NDArray[np.intp]:
    """Indexes of the matches that lie alike. Skin is curved and soft, so no one transform fits it.

    Pairs of matches vouch for each other instead. `turn` is each match's change of size and angle.
    """
    span_here, span_there = here[:, None] - here, there[:, None] - there
    length = np.abs(span_there)
    agrees = (np.abs(span_here * turn[:, None] - span_there) < BENDING * length + 0.01) & (length > 0.015)
    agrees = (agrees & agrees.T).astype(np.float32)
    seed = ((agrees @ agrees) * agrees).sum(axis=1).argmax()  # the match in the most triangles
    group = np.append(np.flatnonzero(agrees[seed]), seed)
    return group[agrees[np.ix_(group, group)].sum(axis=1) >= 0.4 * (len(group) - 1)]


def _working_size(size_wh: tuple[int, int]) -> tuple[int, int]:
    width, height = size_wh
    scale = min(PIXELS / (width * height) ** 0.5, 3 * PIXELS / max(size_wh))
    return max(16, round(width * scale)), max(16, round(height * scale))


def _vouched(positions: NDArray, frames: NDArray, second: Keypoints, likeness: Floats) -> Places:
    ours, theirs = _distinct_matches(likeness)
    turn = second.frames[theirs] / frames[ours]
    is_alike_in_size = np.abs(np.log(np.abs(turn))) < 0.7
    turn = turn[is_alike_in_size]
    here, there = positions[ours[is_alike_in_size]], second.positions[theirs[is_alike_in_size]]
    if len(turn) < 3:
        return NO_PLACES
    group = consistent(here, there, turn)
    _, distinct = np.unique(np.round(there[group] * 100), return_index=True)  # SIFT repeats a place for each direction
    return np.column_stack([here, there])[group[distinct]]


def _distinct_matches(likeness: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Mutual nearest neighbors that are clearly nearer than the runner-up. It spoils `likeness`."""
    rows, nearest = np.arange(len(likeness)), likeness.argmax(axis=1)
    best = likeness[rows, nearest]
    is_mutual = likeness.max(axis=0)[nearest] <= best
    likeness[rows, nearest] = 0
    kept = is_mutual & (1 - best < RATIO**2 * (1 - likeness[rows, likeness.argmax(axis=1)]))
    return rows[kept], nearest[kept]
