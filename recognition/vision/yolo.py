"""Trains and runs YOLO detectors, with or without outlines."""

import contextlib
import io
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from PIL import Image

from recognition.vision import confined, detector_training
from recognition.vision.backbones import Weights, device, download
from recognition.vision.boxes import WHOLE, Box, Detection
from recognition.vision.detector_views import Labeled
from recognition.vision.specs import MOST_BOXES, OUTLINING, YOLO_REPOSITORIES, DetectorSpec, WeightsUnavailable

STRIDE = 32


def hub_checkpoint(recipe: str, weights_folder: Path) -> Path:
    return download(YOLO_REPOSITORIES[recipe], f"{recipe}.pt", weights_folder / "yolo")


def read_checkpoint(path: Path) -> tuple[str, Weights, int]:
    """Its recipe, tensors and class count. Nothing else in the file is used: the network is built from our own name."""
    try:
        checkpoint, _ = confined.torch_safe_load(str(path.resolve(strict=True)), safe_only=True)
        model = checkpoint.get("ema") or checkpoint["model"]
        weights, classes = model.float().state_dict(), int(model.model[-1].nc)
    except Exception as error:  # an unpickler can raise anything
        raise WeightsUnavailable("That file is not a YOLO checkpoint that can be opened safely.") from error
    for recipe in reversed(YOLO_REPOSITORIES) if classes <= 10_000 else ():
        expected = _network(recipe, classes).state_dict()
        if all(name in weights and weights[name].shape == values.shape for name, values in expected.items()):
            return recipe, {name: weights[name].contiguous() for name in expected}, classes
    raise WeightsUnavailable(f"That checkpoint is none of {', '.join(YOLO_REPOSITORIES)}.")


def plan(recipe: str, photos: Sequence[Labeled]) -> DetectorSpec:
    """Sees as finely as the quick detector would, up to YOLO's usual size."""
    quick = detector_training.plan(photos)
    side = min(640, max(256, round(max(quick.width, quick.height) / STRIDE) * STRIDE))
    return DetectorSpec(recipe, side, side, threshold=0.35, is_crowded=quick.is_crowded)


def train(
    spec: DetectorSpec, photos: Iterable[Labeled], start: Weights, minutes: float, on_progress: Callable[[float], None]
) -> Weights:
    """Tensors of `start` that fit are kept; the rest begin at random."""
    with tempfile.TemporaryDirectory(dir=confined.HOME) as scratch:
        count = _write_dataset(Path(scratch), photos, spec)
        on_gpu = device().type == "cuda"
        batch = 32 if on_gpu else 8
        settings = {
            **{"model": f"{spec.recipe}.yaml", "data": f"{scratch}/data.yaml", "project": scratch, "imgsz": spec.width},
            **{
                "time": minutes / 60,
                "batch": batch,
                "nbs": batch,
                "optimizer": "AdamW",
                "lr0": 0.002,
                "warmup_bias_lr": 0.0,
            },
            **{"workers": 4 * on_gpu, "cache": count <= 2000, "device": 0 if on_gpu else "cpu", "amp": False},
            **{"val": False, "plots": False, "pretrained": False, "patience": 0},
        }
        threads = torch.get_num_threads()
        trainer: Any = (confined.SegmentationTrainer if spec.outlines else confined.DetectionTrainer)(
            overrides=settings
        )
        torch.set_num_threads(threads)
        trainer.model = network = _network(spec.recipe, 1)
        own = network.state_dict()
        network.load_state_dict(
            {name: start[name] for name in own if name in start and start[name].shape == own[name].shape}, strict=False
        )
        began = time.monotonic()
        trainer.add_callback(
            "on_train_batch_end", lambda _: on_progress(min(1, (time.monotonic() - began) / 60 / minutes))
        )
        with contextlib.redirect_stdout(io.StringIO()):  # it draws some progress bars even when told to be quiet
            trainer.train()
        return {name: values.cpu().contiguous() for name, values in trainer.ema.ema.float().state_dict().items()}


class YoloDetector:
    def __init__(self, spec: DetectorSpec, weights: Weights) -> None:
        self.spec = spec
        self._network = _network(spec.recipe, spec.class_count)
        self._network.load_state_dict(weights)
        self._network.eval().fuse(verbose=False).to(device())

    def find(self, images: Sequence[Image.Image]) -> list[list[Detection]]:
        return [self._find(image) for image in images]

    glance = find

    @torch.no_grad()
    def _find(self, image: Image.Image) -> list[Detection]:
        width, height = size = _fitted(image, self.spec.width)
        padded = Image.new("RGB", (width + -width % STRIDE, height + -height % STRIDE), (114, 114, 114))
        padded.paste(image.resize(size, Image.Resampling.BILINEAR))
        pixels = torch.from_numpy(np.array(padded)).permute(2, 0, 1)[None].to(device()) / 255
        options: Any = {"classes": list(self.spec.classes), "max_det": MOST_BOXES, "max_time_img": 60}
        output = self._network(pixels)
        output, prototypes = output[0] if self.spec.outlines else (output, None)
        overlap = 0.6 if self.spec.is_crowded else 0.45
        (rows,) = confined.non_max_suppression(output, 0.02, overlap, nc=self.spec.class_count, **options)
        found = []
        for row in rows:
            x0, y0, x1, y1, score = row[:5].tolist()
            outline = None
            if prototypes is not None and score >= self.spec.threshold:
                (mask,) = confined.process_mask(prototypes[0], row[None, 6:], row[None, :4], padded.size[::-1], True)
                outline = _traced(mask.cpu().numpy(), size)
            found.append(
                Detection(Box(x0 / width, y0 / height, x1 / width, y1 / height).clipped_to(WHOLE), score, outline)
            )
        return [detection for detection in found if detection.box.area]


def _traced(mask: np.ndarray, size_wh: tuple[int, int]) -> list[float] | None:
    """Around its largest part."""
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    ring = cv2.approxPolyDP(max(contours, key=cv2.contourArea), 1, True) if contours else np.zeros(0)
    return (ring / size_wh).clip(0, 1).round(4).ravel().tolist() if len(ring) >= 3 else None


def _network(recipe: str, classes: int) -> Any:
    model = confined.SegmentationModel if recipe.endswith(OUTLINING) else confined.DetectionModel
    return model(f"{recipe}.yaml", nc=classes, verbose=False)


def _fitted(image: Image.Image, long_side: int) -> tuple[int, int]:
    scale = long_side / max(image.size)
    return max(10, round(image.width * scale)), max(10, round(image.height * scale))


def _write_dataset(folder: Path, photos: Iterable[Labeled], spec: DetectorSpec) -> int:
    """Copies, because Ultralytics rewrites JPEGs that it thinks are damaged."""
    for part in ("images", "labels"):
        (folder / part).mkdir()
    count = 0
    for count, (image, boxes, outlines) in enumerate(photos, 1):
        image.resize(_fitted(image, spec.width)).save(folder / "images" / f"{count}.jpg", quality=95)
        rows = [f"0 {(box.x0 + box.x1) / 2} {(box.y0 + box.y1) / 2} {box.width} {box.height}" for box in boxes]
        if spec.outlines:
            rows = [" ".join(["0", *map(str, ring)]) for ring in outlines]
        (folder / "labels" / f"{count}.txt").write_text("\n".join(rows))
    # It insists on validating at the end. We test it ourselves, so one photo will do.
    (folder / "val.txt").write_text("./images/1.jpg")
    (folder / "data.yaml").write_text("train: images\nval: val.txt\nnames: [animal]\n")
    return count
