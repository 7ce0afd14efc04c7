"""Chooses an animal's reference crops."""

import numpy as np

from recognition.vision import Floats

SIZE = 30


def choose(vectors: Floats, sharpness: Floats, is_flawed: list[bool]) -> list[int]:
    """Indexes, the sharpest first, then each time the crop least like those chosen. The best is kept even if poor."""
    usable = ~np.array(is_flawed)
    chosen = [int(np.lexsort((sharpness, usable))[-1])]
    likeness = np.full(len(vectors), -np.inf)
    while True:
        usable[chosen[-1]] = False
        if len(chosen) == SIZE or not usable.any():
            return chosen
        likeness = np.maximum(likeness, vectors @ vectors[chosen[-1]])
        chosen.append(int(np.where(usable, likeness, np.inf).argmin()))
