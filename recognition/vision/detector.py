"""Finds boxes with a small trained head on a frozen backbone."""

from collections.abc import Sequence
from pathlib import Path

import torch
from PIL import Image
from torch import nn

from recognition.vision.backbones import device, feature_maps
from recognition.vision.boxes import WHOLE, Box, Detection
from recognition.vision.specs import DetectorSpec

SMALL_AREA = 0.04  # of the photo: a box of about three cells a side
ZOOM = 2.5
HINT_SCORE = 0.15
MOST_BOXES = 20


class Head(nn.Module):
    """For each cell: is it near the middle of an object, and how far are that object's four sides?"""

    def __init__(self, channels: int = 384, width: int = 96) -> None:
        super().__init__()
        self.entry = nn.Conv2d(channels, width, 1)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.BatchNorm2d(width), nn.ReLU(), nn.Conv2d(width, width, 3, padding=step, dilation=step))
            for step in (1, 2, 3)
        )
        self.exit = nn.Sequential(nn.BatchNorm2d(width), nn.ReLU(), nn.Conv2d(width, 5, 1))

    def forward(self, maps: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Logits (images, cells) and boxes (images, cells, 4)."""
        hidden = self.entry(maps)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        cells = self.exit(hidden).float().flatten(2).transpose(1, 2)
        side = maps.shape[-1]
        reach = cells[..., 1:].clamp(max=4).exp() * 2 / side
        centers = cell_centers(side, maps.device)
        return cells[..., 0] - 3, torch.cat([centers - reach[..., :2], centers + reach[..., 2:]], dim=-1)


def cell_centers(side: int, on: torch.device) -> torch.Tensor:
    """(cells, 2): x and y, row by row."""
    steps = (torch.arange(side, device=on) + 0.5) / side
    return torch.cartesian_prod(steps, steps).flip(1)


class Detector:
    def __init__(self, spec: DetectorSpec, head_weights: dict[str, torch.Tensor], weights_folder: Path) -> None:
        self.spec, self._folder = spec, weights_folder
        self._head = Head().to(device()).eval()
        self._head.load_state_dict(head_weights)

    def find(self, images: Sequence[Image.Image]) -> list[list[Detection]]:
        """Each image's boxes, the surest first."""
        found = []
        for image, hints in zip(images, self._look(images, self.spec.pixels), strict=True):
            detections = self._confirm(image, hints)
            found.append(detections or self._confirm(image, self._look([image], self.spec.pixels * 2)[0]))
        return found

    def _confirm(self, image: Image.Image, hints: list[Detection]) -> list[Detection]:
        """A box of a few cells is a rough guess, so it gets a closer look."""
        detections = [hint for hint in hints if hint.box.area >= SMALL_AREA]
        if small := [hint.box for hint in hints if hint.box.area < SMALL_AREA]:
            windows = [box.grown(ZOOM).clipped_to(WHOLE) for box in small]
            closer = self._look([window.cut_from(image) for window in windows], self.spec.pixels)
            for window, seen in zip(windows, closer, strict=True):
                detections += [Detection(box.placed_in(window), score) for box, score in seen[:1]]
        return _merged([detection for detection in detections if detection.score >= self.spec.threshold])

    @torch.no_grad()
    def _look(self, images: Sequence[Image.Image], pixels: int) -> list[list[Detection]]:
        maps = feature_maps(self.spec.backbone, self._folder, self.spec.layer, images, (pixels, pixels))
        logits, boxes = self._head(maps)
        found = []
        for scores, corners in zip(logits.sigmoid(), boxes.clamp(0, 1), strict=True):
            likely = scores > HINT_SCORE
            votes = zip(corners[likely].tolist(), scores[likely].tolist(), strict=True)
            found.append(_merged([Detection(Box(*box), score) for box, score in votes]))
        return found


def _merged(votes: list[Detection]) -> list[Detection]:
    """One box per object: the average of the boxes that agree with the surest."""
    votes = sorted((vote for vote in votes if vote.box.area), key=lambda vote: -vote.score)
    merged: list[Detection] = []
    while votes and len(merged) < MOST_BOXES:
        best = votes[0]
        agreeing = [vote for vote in votes if vote.box.iou(best.box) > 0.5]
        total = sum(vote.score for vote in agreeing)
        box = Box(*(sum(vote.box[corner] * vote.score for vote in agreeing) / total for corner in range(4)))
        merged.append(Detection(box, best.score))
        votes = [vote for vote in votes[1:] if vote.box.clipped_to(box).area < 0.6 * min(vote.box.area, box.area)]
    return merged
