"""Tells varied photos from repeats by a tiny picture of each, which is cheap enough for a page."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

SIDE = 8


def signature(image: Image.Image) -> bytes:
    return image.resize((SIDE, SIDE), Image.Resampling.BOX).tobytes()


def most_useful(candidates: Sequence[bytes], bonus: Sequence[float], taken: Sequence[bytes], count: int) -> list[int]:
    """Indexes of `candidates`: each time the one with the most bonus plus novelty, which runs from 0 to about 1."""
    pool = np.frombuffer(b"".join(candidates), np.uint8).reshape(-1, 3 * SIDE**2).astype(np.float32) / 255
    seen = np.frombuffer(b"".join(taken), np.uint8).reshape(-1, 3 * SIDE**2).astype(np.float32) / 255

    def distance_to(others: np.ndarray) -> np.ndarray:
        squares = (pool**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * pool @ others.T
        return np.sqrt(squares.min(axis=1, initial=SIDE**2 / 4).clip(0)) / (SIDE / 2)

    novelty, worth = distance_to(seen), np.array(bonus, float)
    chosen: list[int] = []
    for _ in range(min(count, len(pool))):
        chosen.append(int((novelty + worth).argmax()))
        novelty, worth[chosen[-1]] = np.minimum(novelty, distance_to(pool[chosen[-1:]])), -np.inf
    return chosen
