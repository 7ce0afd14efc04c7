"""Damps the directions in which photos of one animal differ: light, pose, dirt."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from safetensors.numpy import load, save

from recognition.vision import Floats, unit

MOST_DIRECTIONS = 768
SHRINKAGE = 0.3  # of the mean variance; without it, directions seen once would be removed altogether


@dataclass(frozen=True)
class Whitening:
    center: Floats  # (dimensions,)
    directions: Floats  # (directions, dimensions), each scaled by the root of how much of it to remove

    @classmethod
    def fit(cls, animals: Sequence[Floats], only_center: bool = False) -> "Whitening":
        """`animals` holds each animal's vectors. With one photo each, this only centers."""
        means = [vectors.mean(axis=0) for vectors in animals]
        center = np.sum(means, axis=0) / (len(means) + 1)  # a herd of one must not be centered on itself
        residuals = np.concatenate([vectors - mean for vectors, mean in zip(animals, means, strict=True)])
        if only_center:
            return cls(center, residuals[:0])
        variances, mixes = np.linalg.eigh(residuals @ residuals.T)  # fewer photos than dimensions
        is_real = variances > 1e-5
        if not is_real.any():
            return cls(center, residuals[:0])
        floor = SHRINKAGE * variances[is_real].mean()
        variances, mixes = variances[is_real][-MOST_DIRECTIONS:], mixes[:, is_real][:, -MOST_DIRECTIONS:]
        removed = 1 - np.sqrt(floor / (variances + floor))
        return cls(center, (mixes * np.sqrt(removed / variances)).T @ residuals)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Whitening":
        return cls(**{name: values.astype(np.float32) for name, values in load(stored).items()})

    def to_bytes(self) -> bytes:
        return save({name: values.astype(np.float16) for name, values in vars(self).items()})

    def __call__(self, vectors: Floats) -> Floats:
        return unit(self.unscaled(vectors))

    def unscaled(self, vectors: Floats) -> Floats:
        centered = vectors - self.center
        return centered - (centered @ self.directions.T) @ self.directions
