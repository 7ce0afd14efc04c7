"""The models that ship with HerdID, as plain data. Changing one needs a new name: its vectors and boxes are stored."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from recognition.vision.boxes import Detection

DINO = "vit_small_patch14_dinov2.lvd142m"
DINO_LAST_LAYER = 11
RESNET_50 = "resnet50.a1_in1k"
RESNET_18 = "resnet18.a1_in1k"
PLAIN_RESNET_18 = "resnet18.tv_in1k"  # torchvision's weights, which adapt faster
VEINS, VEIN_STATISTICS = "veins", "vein-statistics"  # computed, with no network
CHECKSUMS = {
    DINO: "04d27f3400d059fc0cfd7d17dd1909a75bf3ea8fb3eeb48b97cb99e57ee20081",
    RESNET_50: "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
    RESNET_18: "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
    PLAIN_RESNET_18: "694f673df6520a3158624e8a89af086f59923ee4cd7436fe5bc3bc71d295ad81",
}
YOLO_REPOSITORIES = {
    f"{family}{size}": f"Ultralytics/{repository}"
    for family, repository in [("yolov8", "YOLOv8"), ("yolo11", "YOLO11"), ("yolo26", "YOLO26")]
    for size in "nsm"
}
OUTLINING = "-seg"
YOLO_REPOSITORIES |= {f"{name}{OUTLINING}": YOLO_REPOSITORIES[name] for name in ("yolov8n", "yolov8s", "yolo11n")}
RECIPES = ["quick", *YOLO_REPOSITORIES, "coco"]
COCO_CLASSES = {"horses": 17, "sheep": 18, "cattle": 19}
DEFAULT_MINUTES = 10.0
MOST_BOXES = 200  # per photo and trait
SHIPPED_WEIGHTS = Path(__file__).parent / "weights"


class WeightsUnavailable(Exception):
    """The message is written for users."""


@dataclass(frozen=True)
class DetectorSpec:
    recipe: str = "quick"
    width: int = 224
    height: int = 224
    threshold: float = 0.4
    # The quick recipe's
    layers: tuple[int, ...] = (3, 7)
    subcells: int = 1  # boxes per side of each of the backbone's cells
    is_crowded: bool = False
    looks_closer: bool = True
    first_scale: float = 1  # of the first look at a photo; what fills much of it needs fewer pixels
    # YOLO's: the classes to report, of those that the network has
    classes: tuple[int, ...] = (0,)
    class_count: int = 1

    @property
    def outlines(self) -> bool:
        return self.recipe.endswith(OUTLINING)

    def accepted(self, hints: list[Detection]) -> list[Detection]:
        return [hint for hint in hints if hint.score >= self.threshold]


@dataclass(frozen=True)
class EncoderSpec:
    backbone: str
    size_wh: tuple[int, int]
    layer: int | None = None  # pooled to `grid_wh`. None: the backbone's own pooled output
    grid_wh: tuple[int, int] = (1, 1)
    turns: tuple[int, ...] = (0,)  # degrees; the views' features are added up
    gray: bool = False
    reach: float = 0  # standard deviations of a body to align and keep; 2 reaches the ends of an ellipse
    keypoints: bool = False
    # A trained encoder's
    recipe: str = "stock"
    head: str = "none"
    mirrors: bool = False  # the vector also describes the mirror image
    members: int = 1  # networks trained side by side, whose chance errors partly cancel
    matcher: str = "whitened"

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "EncoderSpec":
        fields: dict[str, Any] = {
            name: tuple(each) if isinstance(each, list) else each for name, each in stored.items()
        }
        return cls(**fields)

    @property
    def is_trained(self) -> bool:
        return self.recipe != "stock"

    @property
    def is_computed(self) -> bool:
        return self.backbone in (VEINS, VEIN_STATISTICS)


class ShippedDetector(NamedTuple):
    name: str
    spec: DetectorSpec
    photos: int  # that it was trained on


DETECTORS = {"muzzle": ShippedDetector("muzzle-detector-1", DetectorSpec(first_scale=0.875), 286)}
ENCODERS = {
    # Phone photos often lie sideways, and the keypoints do the fine work.
    "muzzle": ("muzzle-stock-1", EncoderSpec(RESNET_50, (128, 128), 3, turns=(0, 90), keypoints=True)),
    # Barn cameras switch to infrared at night, so color would tell the hour and not the animal.
    "face": ("face-stock-1", EncoderSpec(RESNET_18, (160, 160), 3, (3, 5), gray=True)),
    # A body lies at any angle. Aligning it leaves open only which end is the head.
    "body": ("body-stock-1", EncoderSpec(RESNET_50, (224, 112), 3, (3, 1), turns=(0, 180), reach=1.9)),
    "ear": ("ear-stock-1", EncoderSpec(VEINS, (0, 0), keypoints=True)),
}
