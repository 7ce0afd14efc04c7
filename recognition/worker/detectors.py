from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

import torch
from PIL import Image
from safetensors.torch import load_file

from herdid import paths
from recognition.models import ModelVersion
from recognition.vision.boxes import Detection
from recognition.vision.detector import Detector
from recognition.vision.specs import DetectorSpec


class Finder(Protocol):
    spec: DetectorSpec

    def find(self, images: Sequence[Image.Image]) -> list[list[Detection]]: ...

    def glance(self, images: Sequence[Image.Image]) -> list[list[Detection]]: ...


@lru_cache(maxsize=6)
def load(version: ModelVersion) -> Finder:
    return build(DetectorSpec(**version.spec), load_file(version.weights))


def build(spec: DetectorSpec, weights: dict[str, torch.Tensor]) -> Finder:
    if spec.recipe == "quick":
        return Detector(spec, weights, paths.weights_dir())
    from recognition.vision.yolo import YoloDetector  # slow to import, and most herds never need it

    return YoloDetector(spec, weights)
