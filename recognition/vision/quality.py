"""How much a crop can tell."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter

from recognition.vision import veins

SMALLEST_SIDE = {"muzzle": 48, "face": 32, "body": 16}
LEAST_SHARPNESS = {"muzzle": 0.2, "face": 0.05, "body": 0.05}
LEAST_CONTRAST = 10  # gray levels between the darkest and the brightest parts
PIXELS = 128


class Quality(NamedTuple):
    sharpness: float
    flaw: str  # empty unless the crop is too poor to judge


def assess(crop: Image.Image, trait: str) -> Quality:
    """Sharpness is fine detail as a share of coarser detail, so a dark or plain animal doesn't count as blurred."""
    if trait == "ear":
        return of_tracing(veins.trace(crop))
    gray = crop.convert("L").resize((PIXELS, PIXELS), Image.Resampling.BICUBIC)
    sharp, soft, coarse = (
        np.asarray(gray.filter(ImageFilter.GaussianBlur(radius)), np.float32) for radius in (0, 1, 4)
    )
    sharpness = float((sharp - soft).std() / ((soft - coarse).std() + 1))
    darkest, brightest = np.percentile(sharp, [0.5, 99.5])
    if min(crop.size) < SMALLEST_SIDE[trait]:
        return Quality(sharpness, "It is too small in the photo. Move closer.")
    if brightest - darkest < LEAST_CONTRAST:
        return Quality(sharpness, "The photo is too dark or too washed out.")
    if sharpness < LEAST_SHARPNESS[trait]:
        return Quality(sharpness, "The photo is blurred.")
    return Quality(sharpness, "")


def of_tracing(tracing: veins.Tracing) -> Quality:
    return Quality(tracing.sharpness, tracing.flaw)
