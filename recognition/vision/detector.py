"""Finds boxes with a small trained head on a frozen backbone."""

from collections.abc import Sequence
from itertools import compress
from math import ceil
from pathlib import Path

import torch
from PIL import Image
from torch import nn
from torch.nn import functional
from torchvision.ops import box_area, box_iou

from recognition.vision.backbones import device, feature_maps
from recognition.vision.boxes import WHOLE, Box, Detection
from recognition.vision.specs import DINO, DINO_LAST_LAYER, MOST_BOXES, DetectorSpec

SMALL_AREA = 0.04  # of the photo: a box of about three cells a side
ZOOM = 2.5
HINT_SHARE = 0.35  # of the threshold
OBVIOUS_SCORE = 0.7
CHANNELS = 384


class Head(nn.Module):
    """For each cell: is it near the middle of an object, and how far are that object's four sides?"""

    typical: torch.Tensor  # the mean of `meanings` over the boxes that it learned from
    least_likeness: torch.Tensor

    def __init__(self, spec: DetectorSpec, width: int = 96) -> None:
        super().__init__()
        self.register_buffer("typical", torch.zeros(CHANNELS))
        self.register_buffer("least_likeness", torch.zeros(()))
        self.subcells = spec.subcells
        self.entry = nn.Conv2d(CHANNELS * len(spec.layers), width, 1)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.BatchNorm2d(width), nn.ReLU(), nn.Conv2d(width, width, 3, padding=step, dilation=step))
            for step in (1, 2, 3)
        )
        self.exit = nn.Sequential(nn.BatchNorm2d(width), nn.ReLU(), nn.Conv2d(width, 5 * spec.subcells**2, 1))

    def forward(self, maps: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Logits (images, cells) and boxes (images, cells, 4)."""
        hidden = self.entry(maps)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        grid = functional.pixel_shuffle(self.exit(hidden).float(), self.subcells)
        cells, (rows, columns) = grid.flatten(2).transpose(1, 2), grid.shape[2:]
        reach = cells[..., 1:].clamp(max=4).exp() * 3 / cells.new_tensor([columns, rows] * 2)
        centers = cell_centers(rows, columns).to(cells.device)
        return cells[..., 0] - 3, torch.cat([centers - reach[..., :2], centers + reach[..., 2:]], dim=-1)


def cell_centers(rows: int, columns: int) -> torch.Tensor:
    """(cells, 2): x and y, row by row."""
    return torch.cartesian_prod((torch.arange(rows) + 0.5) / rows, (torch.arange(columns) + 0.5) / columns).flip(1)


def meanings(last_layer: torch.Tensor, boxes: Sequence[Box]) -> torch.Tensor:
    """(boxes, channels): what the backbone takes each box to show. `last_layer` is (channels, rows, columns)."""
    _, rows, columns = last_layer.shape
    regions = [
        last_layer[:, int(box.y0 * rows) : ceil(box.y1 * rows), int(box.x0 * columns) : ceil(box.x1 * columns)]
        for box in boxes
    ]
    means = [region.mean(dim=(1, 2)) for region in regions]
    return functional.normalize(torch.stack(means)) if means else last_layer.new_zeros(0, CHANNELS)


class Detector:
    def __init__(self, spec: DetectorSpec, head_weights: dict[str, torch.Tensor], weights_folder: Path) -> None:
        self.spec, self._folder = spec, weights_folder
        self._head = Head(spec).to(device()).eval()
        self._head.load_state_dict(head_weights)

    def find(self, images: Sequence[Image.Image]) -> list[list[Detection]]:
        """Each image's boxes, the surest first. Those under the spec's threshold are only hints."""
        if self.spec.first_scale < 1:
            found = [self._obvious(image) or self._look([image])[0] for image in images]
        else:
            found = self._look(images)
        if self.spec.looks_closer:
            found = [self._closer(image, hints) for image, hints in zip(images, found, strict=True)]
            for index, image in enumerate(images):
                if not self.spec.accepted(found[index]):
                    found[index] = self._closer(image, self._look([image], scale=2)[0])
        return found

    def glance(self, images: Sequence[Image.Image]) -> list[list[Detection]]:
        """For a video's frames in order: one look each. What is strange in the last is dropped from them all."""
        earlier = self._hints(images[:-1], with_last_layer=False)[0] if images[:-1] else []
        (last,), last_layer = self._hints(images[-1:], with_last_layer=True)
        familiar = self._familiar(last, last_layer[0])
        strange = [hint.box for hint in last if hint not in familiar]
        return [
            *([hint for hint in hints if all(hint.box.iou(box) < 0.5 for box in strange)] for hints in earlier),
            familiar,
        ]

    def _closer(self, image: Image.Image, hints: list[Detection]) -> list[Detection]:
        """A box of a few cells is a rough guess, so it gets a second look."""
        detections = [hint for hint in hints if hint.box.area >= SMALL_AREA]
        if not (windows := [box.grown(ZOOM).clipped_to(WHOLE) for box, *_ in hints[:8] if box.area < SMALL_AREA]):
            return detections
        for window, seen in zip(windows, self._look([window.cut_from(image) for window in windows]), strict=True):
            detections += [Detection(box.placed_in(window), score) for box, score, _ in seen[:1]]
        scores, boxes = (
            torch.tensor([each.score for each in detections]),
            torch.tensor([each.box for each in detections]),
        )
        return self._merged(scores, boxes.view(-1, 4))

    def _obvious(self, image: Image.Image) -> list[Detection]:
        """A cheap look, with fewer pixels and layers. It counts only if it is sure of all that it sees."""
        (hints,), _ = self._hints([image], with_last_layer=False, scale=self.spec.first_scale)
        return hints if all(hint.score >= OBVIOUS_SCORE for hint in hints) else []

    def _look(self, images: Sequence[Image.Image], scale: float = 1) -> list[list[Detection]]:
        return list(map(self._familiar, *self._hints(images, with_last_layer=True, scale=scale)))

    @torch.no_grad()
    def _hints(
        self, images: Sequence[Image.Image], with_last_layer: bool, scale: float = 1
    ) -> tuple[list[list[Detection]], torch.Tensor]:
        """Also returns the deepest layer that ran."""
        size_wh = round(self.spec.width * scale), round(self.spec.height * scale)
        maps = feature_maps(
            DINO, self._folder, [*self.spec.layers, *[DINO_LAST_LAYER] * with_last_layer], images, size_wh
        )
        logits, boxes = self._head(torch.cat(maps[: len(self.spec.layers)], dim=1))
        each_image = zip(logits.sigmoid().cpu(), boxes.clamp(0, 1).cpu(), strict=True)
        return [self._merged(*each) for each in each_image], maps[-1]

    def _familiar(self, hints: list[Detection], last_layer: torch.Tensor) -> list[Detection]:
        """A head taught on twenty photos fires on things it never saw. The backbone knows a fence from a face."""
        likeness = meanings(last_layer, [hint.box for hint in hints]) @ self._head.typical
        return list(compress(hints, (likeness >= self._head.least_likeness).tolist()))

    def _merged(self, scores: torch.Tensor, boxes: torch.Tensor) -> list[Detection]:
        """One box per object: the average of the boxes that agree with the surest."""
        least = HINT_SHARE * self.spec.threshold
        left = (scores > least) & (box_area(boxes) > 0)
        weights, scores, boxes = scores[left], scores[left], boxes[left]
        merged: list[Detection] = []
        while len(scores) and scores.max() > least and len(merged) < MOST_BOXES:
            best = int(scores.argmax())
            votes = weights * (box_iou(boxes[best][None], boxes)[0] > 0.55)
            box = (votes @ boxes / votes.sum()).clamp(0, 1)[None]
            merged.append(Detection(Box(*box[0].tolist()), float(scores[best])))
            overlap, areas = box_iou(box, boxes)[0], box_area(boxes)
            if self.spec.is_crowded:  # animals lie on one another, so overlap only weakens a box
                left, scores = overlap < 0.7, scores * torch.exp(-10 * (overlap - 0.25).clamp(min=0) ** 2)
            else:  # a box inside another is a part of the same animal
                left = overlap * (areas + box_area(box)) / (1 + overlap) < 0.6 * areas.minimum(box_area(box))
            left[best] = False
            weights, scores, boxes = weights[left], scores[left], boxes[left]
        return merged
