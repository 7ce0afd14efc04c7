"""Describes traced veins, and verifies that two ears carry the same, however they are turned, scaled or bent."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.spatial import KDTree

from recognition.vision import Floats, keypoints, unit, veins
from recognition.vision.keypoints import NO_PLACES, Places

SPACING = 6  # pixels between the points along a vein
MOST_POINTS = 450
SURROUNDINGS = 11  # SIFT's size at half scale: a point is described by the veins within about a quarter of the ear
SEEDS, FEWEST_POINTS = 80, 20
FEWEST_SEEDS = 28  # that lie alike. Most unrelated ears stop here; of one drawn ear, over 70 do
REACHES = (14, 11, 9, 7, 5, 4, 3, 3)  # pixels: how far a point looks for its vein, as the fit tightens
ON_THE_VEIN, PARALLEL = 2.2, 0.93  # pixels; the cosine between two directions
STIFFNESS = 0.02
CHANCE_SHARE = 0.3  # of the points of unrelated ears, so many can be made to agree
POINTS_PER_PLACE = 2.5  # neighbors on one vein are not separate evidence
DIMENSIONS = 2000
KERNEL_WIDTH = 0.25

# SIFT's 4 x 4 cells of 8 directions, in the order that half a turn gives them.
_REVERSED_BINS = np.roll(np.arange(128).reshape(4, 4, 8)[::-1, ::-1], 4, axis=2).ravel()

Complex = NDArray[np.complexfloating]


def extract(crop: Image.Image) -> bytes:
    return described(veins.trace(crop))


def described(tracing: veins.Tracing) -> bytes:
    rows, columns = np.nonzero(tracing.skeleton)
    strongest = np.argsort(-tracing.strength[rows, columns], kind="stable")
    _, firsts = np.unique((rows // SPACING * 1000 + columns // SPACING)[strongest], return_index=True)
    chosen = strongest[np.sort(firsts)[:MOST_POINTS]]
    if not len(chosen):
        return b""
    x, y, direction = columns[chosen], rows[chosen], tracing.direction[rows[chosen], columns[chosen]]
    drawn = cv2.GaussianBlur(tracing.skeleton * np.sqrt(tracing.strength.clip(0, 0.08)), (0, 0), 2.5)[::2, ::2]
    angles = np.degrees(direction) % 360
    points = [
        cv2.KeyPoint(left, top, SURROUNDINGS, angle)
        for left, top, angle in zip(x / 2, y / 2, angles.tolist(), strict=True)
    ]
    _, descriptors = cv2.SIFT.create(1, 1, sigma=1).compute((drawn * 255 / drawn.max()).astype(np.uint8), points)
    height, width = tracing.skeleton.shape
    # The size of a point carries the crop's shape, for drawing.
    return keypoints.packed(x / width, y / height, np.resize([width, height], len(x)), direction, descriptors)


@dataclass(frozen=True)
class VeinPattern:
    positions: Complex  # pixels
    directions: Complex  # of length one
    descriptors: Floats
    size_wh: tuple[float, float]

    @classmethod
    def from_bytes(cls, stored: bytes) -> "VeinPattern":
        fractions, frames, descriptors = keypoints.unpacked(stored)
        width, height = np.resize(np.abs(frames), 2).round().tolist()
        positions = fractions.real * width + 1j * fractions.imag * height
        return cls(positions, np.exp(1j * np.angle(frames)), descriptors, (width, height))

    def agreeing(self, other: "VeinPattern") -> Places:
        """Places on the veins that both share, less as many as chance would give."""
        if (
            min(len(self.positions), len(other.positions)) < FEWEST_POINTS
            or len(seeds := self._seeds(other)) < FEWEST_SEEDS
        ):
            return NO_PLACES
        ours = (self.positions - self.positions.mean()) / veins.SIDE
        terms = np.column_stack([ours**0, ours, ours.conj(), ours**2, ours * ours.conj(), ours.conj() ** 2])
        warp = _fitted(terms[seeds[:, 0]], other.positions[seeds[:, 1]], 20 * STIFFNESS)
        for reach in REACHES:
            moved, nearest, distance, aside, is_parallel = self._laid_on(other, terms, warp)
            if (paired := is_parallel & (distance < reach + SPACING / 2)).sum() < FEWEST_POINTS:
                return NO_PLACES
            # Along a vein one point is like the next, so a point is pulled only sideways.
            warp = _fitted(terms[paired], (moved - 1j * aside * other.directions[nearest])[paired], STIFFNESS)
        moved, nearest, distance, aside, is_parallel = self._laid_on(other, terms, warp)
        if not 0.6 < abs(warp[1]) / veins.SIDE < 1.7 or abs(warp[2]) > 0.3 * abs(warp[1]):
            return NO_PLACES
        agrees = np.flatnonzero(is_parallel & (distance < SPACING) & (np.abs(aside) < ON_THE_VEIN))
        in_both = min(len(other.positions), (distance < 4 * SPACING).sum())
        count = max(0, round((len(set(nearest[agrees])) - CHANCE_SHARE * in_both) / POINTS_PER_PLACE))
        shown = agrees[np.linspace(0, len(agrees) - 1, count).astype(int)]
        return np.column_stack([self.positions[shown], other.positions[nearest[shown]]])

    def as_fractions(self, places: Complex, _crop_size_wh: tuple[int, int]) -> Floats:
        return np.column_stack([places.real, places.imag]) / self.size_wh

    def summary(self) -> Floats:
        """For the shortlist. The dot product of two counts their alike surroundings (random Fourier features)."""
        phases = self._both_ways @ _frequencies()
        return unit(np.concatenate([np.cos(phases).sum(axis=0), np.sin(phases).sum(axis=0)]) + 1e-6)

    @property
    def _both_ways(self) -> Floats:
        """A vein has no forward."""
        return np.vstack([self.descriptors, self.descriptors[:, _REVERSED_BINS]])

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(np.column_stack([self.positions.real, self.positions.imag]))

    def _seeds(self, other: "VeinPattern") -> NDArray[np.intp]:
        """(matches, 2): indexes of points with alike surroundings that also lie alike."""
        likeness = self.descriptors @ other._both_ways.T
        nearest = likeness.argmax(axis=1)
        ours = np.argsort(-likeness[np.arange(len(nearest)), nearest])[:SEEDS]
        is_reversed, theirs = np.divmod(nearest[ours], len(other.positions))
        turn = (1 - 2 * is_reversed).astype(np.float32) * other.directions[theirs] / self.directions[ours]
        group = keypoints.consistent(self.positions[ours] / veins.SIDE, other.positions[theirs] / veins.SIDE, turn)
        return np.column_stack([ours, theirs])[group]

    def _laid_on(self, other: "VeinPattern", terms: Complex, warp: Complex) -> tuple[np.ndarray, ...]:
        moved = terms @ warp
        distance, nearest = other._tree.query(np.column_stack([moved.real, moved.imag]))
        theirs, turned = other.directions[nearest], warp[1] * self.directions + warp[2] * self.directions.conj()
        aside = ((moved - other.positions[nearest]) / theirs).imag
        return moved, nearest, distance, aside, np.abs((turned / theirs).real) > PARALLEL * np.abs(turned)


def summaries(crops: Iterable[Image.Image]) -> Floats:
    return np.stack([VeinPattern.from_bytes(extract(crop)).summary() for crop in crops])


def _fitted(terms: Complex, targets: Complex, stiffness: float) -> Complex:
    """Shift, turn and scale are free. Stretching and bending cost."""
    costs = np.diag([1e-6, 1e-6, *[stiffness] * 4])
    return np.linalg.solve(terms.conj().T @ terms + costs, terms.conj().T @ targets)


@cache
def _frequencies() -> Floats:
    """NumPy promises that this generator never changes, and stored vectors depend on it."""
    return (np.random.RandomState(0).standard_normal((128, DIMENSIONS // 2)) / KERNEL_WIDTH).astype(np.float32)
