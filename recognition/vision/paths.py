"""A track's way through the picture, as it is stored."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recognition.vision.boxes import Box

VIEWS = 5  # kept of each
SAME_ANIMAL = 0.4  # intersection over union


class Point(NamedTuple):
    time: float
    x0: float
    y0: float
    x1: float
    y1: float
    score: float
    worth: float  # as a view to recognize by, from 0 to 1

    @property
    def box(self) -> Box:
        return Box(*self[1:5])

    @property
    def middle(self) -> complex:
        return complex(self.x0 + self.x1, self.y0 + self.y1) / 2


def coincide(first: Sequence[Sequence[float]], second: Sequence[Sequence[float]]) -> bool:
    """Whether for most of the shorter one's time both are on one animal."""
    short, long = (np.array(path) for path in sorted([first, second], key=lambda path: path[-1][0] - path[0][0]))
    corners = np.column_stack([np.interp(short[:, 0], long[:, 0], long[:, edge], 0, 0) for edge in range(1, 5)])
    overlaps = [Box(*ours).iou(Box(*theirs)) for ours, theirs in zip(short[:, 1:5], corners, strict=True)]
    return bool(np.median(overlaps) >= SAME_ANIMAL)
