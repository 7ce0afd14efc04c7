"""The fine patterns that verify a match: a muzzle's points, or an ear's veins."""

from typing import Any, Protocol

from PIL import Image

from recognition.vision import Floats, keypoints, vein_patterns
from recognition.vision.keypoints import Places


class Pattern(Protocol):
    def agreeing(self, other: Any) -> Places: ...

    def as_fractions(self, places: Any, crop_size_wh: tuple[int, int], /) -> Floats:
        """(places, 2): x and y in its crop."""
        ...


def extract(trait: str, crop: Image.Image) -> bytes:
    return (vein_patterns if trait == "ear" else keypoints).extract(crop)


def load(trait: str, stored: bytes) -> Pattern:
    return (vein_patterns.VeinPattern if trait == "ear" else keypoints.Keypoints).from_bytes(stored)
