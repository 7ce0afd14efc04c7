"""Trains a detector's head. The backbone is frozen, so each view passes through it once."""

import random
from collections.abc import Sequence
from pathlib import Path

import torch
from torch.nn import functional
from torchvision.ops import generalized_box_iou_loss

from recognition.vision.backbones import device, feature_maps, precision
from recognition.vision.boxes import Box
from recognition.vision.detector import Head, cell_centers
from recognition.vision.detector_views import Labeled, random_view
from recognition.vision.specs import DetectorSpec

BATCH = 16


def train_head(
    spec: DetectorSpec, photos: Sequence[Labeled], weights_folder: Path, views: int, epochs: int
) -> dict[str, torch.Tensor]:
    rng = random.Random(0)
    torch.manual_seed(0)
    batches, labels = [], []
    for start in range(0, views, BATCH):
        made = [random_view(photos[(start + i) % len(photos)], photos, spec.pixels, rng) for i in range(BATCH)]
        images, size = [view.image for view in made], (spec.pixels, spec.pixels)
        batches.append(feature_maps(spec.backbone, weights_folder, spec.layer, images, size).to(precision()))
        labels += [_targets(view.boxes, batches[0].shape[-1]) for view in made]
    maps = torch.cat(batches)
    middles, corners = (torch.stack(part).to(device()) for part in zip(*labels, strict=True))

    head = Head().to(device())
    optimizer = torch.optim.AdamW(head.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=epochs * len(batches), pct_start=0.1)
    for _ in range(epochs):
        for chosen in torch.randperm(len(maps)).split(BATCH):
            with torch.autocast(device().type, torch.bfloat16, enabled=precision() == torch.bfloat16):
                logits, boxes = head(functional.dropout2d(maps[chosen].float(), 0.1))
            optimizer.zero_grad()
            _loss(logits, boxes, middles[chosen], corners[chosen]).backward()
            optimizer.step()
            schedule.step()
    return head.cpu().state_dict()


def _targets(boxes: list[Box], side: int) -> tuple[torch.Tensor, torch.Tensor]:
    """For each cell: 1 in the middle of a box, falling to 0 at its edge; and that box."""
    if not boxes:
        return torch.zeros(side * side), torch.zeros(side * side, 4)
    corners = torch.tensor(boxes)
    half_sizes = ((corners[:, 2:] - corners[:, :2]) / 2).clamp(min=1 / side)
    offsets = cell_centers(side, corners.device)[:, None] - (corners[:, :2] + corners[:, 2:]) / 2
    distance, nearest = (offsets.abs() / half_sizes).amax(dim=-1).min(dim=1)
    return ((0.9 - distance) / 0.4).clamp(0, 1), corners[nearest]


def _loss(logits: torch.Tensor, boxes: torch.Tensor, middles: torch.Tensor, corners: torch.Tensor) -> torch.Tensor:
    inside = middles > 0
    # Small objects have few cells, and would otherwise count for little.
    sides = (corners[inside][:, 2:] - corners[inside][:, :2]).mean(dim=1)
    weights = middles[inside] / sides.clamp(min=0.05)
    box_loss = (generalized_box_iou_loss(boxes[inside], corners[inside]) * weights).sum() / weights.sum().clamp(min=1)
    presence_loss = functional.binary_cross_entropy_with_logits(logits, middles, reduction="sum")
    return presence_loss / middles.sum().clamp(min=10) + 2 * box_loss
