"""Trains the quick detector's head. The backbone is frozen, so each view passes through it once."""

import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median

import torch
from torch.nn import functional
from torchvision.ops import box_area, generalized_box_iou_loss

from recognition.vision.backbones import Weights, device, feature_maps, precision
from recognition.vision.boxes import Box
from recognition.vision.detector import Head, cell_centers, meanings
from recognition.vision.detector_views import Labeled, random_view
from recognition.vision.specs import DINO, DINO_LAST_LAYER, DetectorSpec

CELL = 14  # pixels
CELLS_ACROSS_A_BOX = 5
FEWEST_CELLS = 256
MOST_CELLS = 1500
CELLS_PER_BATCH = 3000
CROWD = 6  # boxes in a typical photo
TYPICAL_PHOTOS = 16
STEEPEST = 3  # one batch of only empty views gives a gradient of 300, after which Adam hardly moves again


def plan(photos: Sequence[Labeled]) -> DetectorSpec:
    """Chooses the resolution at which a typical box is a few cells across."""
    boxed = [photo for photo in photos if photo.boxes]
    side = median(box.area**0.5 for photo in boxed for box in photo.boxes)
    cells = min(MOST_CELLS, max(FEWEST_CELLS, (CELLS_ACROSS_A_BOX / side) ** 2))
    is_crowded = median(len(photo.boxes) for photo in boxed) >= CROWD
    stretch = median(photo.image.width / photo.image.height for photo in boxed) ** 0.5 if is_crowded else 1
    stretch = min(2, max(0.5, stretch))
    return DetectorSpec(
        width=round(cells**0.5 * stretch) * CELL,
        height=round(cells**0.5 / stretch) * CELL,
        threshold=0.18 if is_crowded else 0.4,
        layers=(1, 3, 5, 7) if is_crowded else (3, 7),
        subcells=2 if is_crowded else 1,
        is_crowded=is_crowded,
        looks_closer=cells < 2 * FEWEST_CELLS and not is_crowded,
    )


def effort(spec: DetectorSpec, photos: int) -> tuple[int, int]:
    """How many views and steps. A crowd gets fewer views, since each costs more, and more steps."""
    more = min(3, max(1, photos / 20) ** 0.5)
    views = min(400, 270_000 * CELL**2 // (spec.width * spec.height))
    return round(views * more), round((1500 if spec.is_crowded else 500) * more)


def train_in_stages(
    spec: DetectorSpec,
    taught: Sequence[Labeled],
    held_out: Sequence[Labeled],
    weights_folder: Path,
    on_progress: Callable[[float], None],
) -> Iterator[Weights]:
    """Yields a head that has not seen `held_out`, to test; then the head that has gone on to learn those too."""
    views, steps = effort(spec, len(taught) + len(held_out))
    late_views, late_steps = views * len(held_out) // (len(taught) + len(held_out)), steps // 3
    trainer = HeadTrainer(spec, weights_folder, views, steps, on_progress)
    trainer.note_typical(taught)
    trainer.add_views(taught, views - late_views)
    yield trainer.train(steps - late_steps)
    trainer.add_views(held_out, late_views)
    yield trainer.train(late_steps)


class HeadTrainer:
    def __init__(
        self, spec: DetectorSpec, weights_folder: Path, views: int, steps: int, on_progress: Callable[[float], None]
    ) -> None:
        torch.manual_seed(0)
        self._spec, self._folder, self._rng = spec, weights_folder, random.Random(0)
        self._views, self._steps, self._on_progress = views, steps, on_progress
        self._grid = spec.height // CELL * spec.subcells, spec.width // CELL * spec.subcells
        self._batch = max(3, CELLS_PER_BATCH * CELL**2 // (spec.width * spec.height))
        self._examples: list[tuple[torch.Tensor, torch.Tensor, torch.Tensor]] = []
        self._head = Head(spec).to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
        # A crowd's few views come round many times, and would be learned by heart.
        rate, decay, self._dropout = (1e-2, 0.15, 0.45) if spec.is_crowded else (5e-3, 0.05, 0.3)
        self._optimizer = torch.optim.AdamW(self._head.parameters(), weight_decay=decay, fused=True)
        self._schedule = torch.optim.lr_scheduler.OneCycleLR(self._optimizer, rate, total_steps=steps, pct_start=0.1)

    def note_typical(self, photos: Sequence[Labeled], most: int = TYPICAL_PHOTOS) -> None:
        size, rows = (self._spec.width, self._spec.height), []
        for image, boxes, _ in [photo for photo in photos if photo.boxes][:most]:
            rows.append(meanings(feature_maps(DINO, self._folder, [DINO_LAST_LAYER], [image], size)[0][0], boxes))
        self._head.typical = functional.normalize(torch.cat(rows).mean(dim=0), dim=0)
        share = 0.45 * min(1, 20 / len(photos)) ** 0.3  # a head that has seen more needs less guarding
        self._head.least_likeness = (torch.cat(rows) @ self._head.typical).quantile(0.05) * share

    def add_views(self, photos: Sequence[Labeled], count: int) -> None:
        spec = self._spec
        for start in range(0, count, self._batch):
            turns = range(start, min(count, start + self._batch))
            views = [random_view(photos[turn % len(photos)], photos, spec, self._rng) for turn in turns]
            images, size = [view.image for view in views], (spec.width, spec.height)
            maps = torch.cat(feature_maps(DINO, self._folder, spec.layers, images, size), dim=1).to(precision())
            for view, features in zip(views, maps.permute(0, 2, 3, 1), strict=True):
                self._examples.append(
                    (features, *_targets(view.boxes, *self._grid, reach=0.5 if spec.is_crowded else 0.8))
                )
            self._report()

    def train(self, steps: int) -> Weights:
        for _ in range(steps):
            chosen = self._rng.choices(self._examples, k=self._batch)
            features, middles, corners = (torch.stack(part).to(device()) for part in zip(*chosen, strict=True))
            maps = functional.dropout2d(features.permute(0, 3, 1, 2), self._dropout)
            with torch.autocast(device().type, precision(), enabled=precision() == torch.bfloat16):
                logits, boxes = self._head(maps if precision() == torch.bfloat16 else maps.float())
            self._optimizer.zero_grad()
            _loss(logits, boxes, middles, corners).backward()
            torch.nn.utils.clip_grad_norm_(self._head.parameters(), STEEPEST)
            self._optimizer.step()
            self._schedule.step()
            self._report()
        return {name: values.cpu().contiguous().clone() for name, values in self._head.state_dict().items()}

    def _report(self) -> None:
        self._on_progress((len(self._examples) / self._views + self._schedule.last_epoch / self._steps) / 2)


def _targets(boxes: list[Box], rows: int, columns: int, reach: float) -> tuple[torch.Tensor, torch.Tensor]:
    """For each cell: 1 in the middle of a box, falling to 0 at `reach` of the way to its edge; and that box."""
    if not boxes:
        return torch.zeros(rows * columns), torch.zeros(rows * columns, 4)
    corners = torch.tensor(boxes)
    half_sizes = ((corners[:, 2:] - corners[:, :2]) / 2).maximum(1 / torch.tensor([columns, rows]))
    offsets = cell_centers(rows, columns)[:, None] - (corners[:, :2] + corners[:, 2:]) / 2
    distance, nearest = (offsets.abs() / half_sizes).amax(dim=-1).min(dim=1)
    return ((1 - distance / reach) / 0.6).clamp(0, 1), corners[nearest]


def _loss(logits: torch.Tensor, boxes: torch.Tensor, middles: torch.Tensor, corners: torch.Tensor) -> torch.Tensor:
    inside = middles > 0
    misfit = generalized_box_iou_loss(boxes[inside], corners[inside])
    # Small objects have few cells, and would otherwise count for little.
    weights = middles[inside] / box_area(corners[inside]).sqrt().clamp(min=0.03)
    # A cell's score also says how well its own box fits, so the best box of an object wins.
    scores = middles.masked_scatter(inside, middles[inside] * (1 - misfit.detach()).clamp(min=0))
    presence_loss = functional.binary_cross_entropy_with_logits(logits, scores, reduction="sum")
    return presence_loss / middles.sum().clamp(min=10) + 3 * (misfit * weights).sum() / weights.sum().clamp(min=1)
