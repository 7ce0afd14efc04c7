"""The models that ship with HerdID, as plain data. Changing one needs a new name: its vectors and boxes are stored."""

from dataclasses import dataclass
from pathlib import Path

DINO = "vit_small_patch14_dinov2.lvd142m"
RESNET_50 = "resnet50.a1_in1k"
RESNET_18 = "resnet18.a1_in1k"
CHECKSUMS = {
    DINO: "04d27f3400d059fc0cfd7d17dd1909a75bf3ea8fb3eeb48b97cb99e57ee20081",
    RESNET_50: "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
    RESNET_18: "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
}
SHIPPED_WEIGHTS = Path(__file__).parent / "weights"


class WeightsUnavailable(Exception):
    """The message is written for users."""


@dataclass(frozen=True)
class DetectorSpec:
    name: str
    pixels: int = 224
    backbone: str = DINO
    layer: int = 7
    threshold: float = 0.5


@dataclass(frozen=True)
class EncoderSpec:
    name: str
    backbone: str
    layer: int
    size_wh: tuple[int, int]
    grid_wh: tuple[int, int]
    turns: tuple[int, ...] = (0,)  # degrees; the views' features are added up
    gray: bool = False
    align: bool = False
    keypoints: bool = False


DETECTORS = {"muzzle": DetectorSpec("muzzle-detector-1")}
ENCODERS = {
    # Phone photos often lie sideways, and the keypoints do the fine work.
    "muzzle": EncoderSpec("muzzle-stock-1", RESNET_50, 3, (128, 128), (1, 1), turns=(0, 90), keypoints=True),
    # Barn cameras switch to infrared at night, so color would tell the hour and not the animal.
    "face": EncoderSpec("face-stock-1", RESNET_18, 3, (160, 160), (3, 5), gray=True),
    # A body lies at any angle. Aligning it leaves open only which end is the head.
    "body": EncoderSpec("body-stock-1", RESNET_50, 3, (224, 112), (3, 1), turns=(0, 180), align=True),
}
