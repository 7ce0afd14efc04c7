"""Varies training photos. Batches are (images, 3, rows, columns) from 0 to 1."""

import torch
from torch.nn import functional
from torchvision.transforms import v2

from recognition.vision.specs import EncoderSpec

TILT_DEGREES = 15
ZOOM = 0.18
SHIFT = 0.09
BENDING = 0.08
COVERED_SHARE = 0.35


def vary(kind: str, batch: torch.Tensor, spec: EncoderSpec) -> torch.Tensor:
    if kind == "barn":
        return _covered(_relit(_moved(batch, spec.turns), spec.gray))
    crop = v2.RandomResizedCrop(spec.size_wh[::-1], scale=(0.7, 1))
    change = {
        "flip": v2.RandomHorizontalFlip(),
        "rotation": v2.RandomRotation((-15, 15), v2.InterpolationMode.BILINEAR),
        "crop-flip-color": v2.Compose([crop, v2.RandomHorizontalFlip(), v2.ColorJitter(0.2, 0.2, 0.2)]),
    }[kind]
    return torch.stack([change(image) for image in batch])


def spliced(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    """Each image of `first` fades into one of `second`, along the longer side."""
    is_tall = first.shape[2] >= first.shape[3]
    along = torch.linspace(0, 1, max(first.shape[2:]), device=first.device)
    seams = 0.375 + _random(first, 0.125, 1) if is_tall else 0.5 + _random(first, 0.1, 1)  # faces differ most on top
    share = torch.sigmoid(25 * (along - seams))
    return first.lerp(second, share[:, None, :, None] if is_tall else share[:, None, None, :])


def _moved(batch: torch.Tensor, turns: tuple[int, ...]) -> torch.Tensor:
    """One resampling for the whole batch: done image by image, it would cost as much as the network."""
    tall = batch.shape[2] / batch.shape[3]
    turn = torch.tensor(turns, device=batch.device)[torch.randint(len(turns), (len(batch),))]
    angle = torch.deg2rad(turn + _random(batch, TILT_DEGREES))
    zoom = _random(batch, ZOOM)
    across, down = (zoom + _random(batch, 0.2)).exp(), (zoom + _random(batch, 0.1)).exp()
    rows = [
        [across * angle.cos(), -down * angle.sin() * tall + _random(batch, 0.1), _random(batch, 1.5 * SHIFT)],
        [across * angle.sin() / tall + _random(batch, 0.05), down * angle.cos(), _random(batch, SHIFT)],
    ]
    matrices = torch.stack([torch.stack(row, 1) for row in rows], 1)
    grid = functional.affine_grid(matrices, list(batch.shape), align_corners=False)
    bend = functional.interpolate(
        _random(batch, BENDING, 2, 3, 3), batch.shape[2:], mode="bilinear", align_corners=True
    )
    return functional.grid_sample(batch, grid + bend.permute(0, 2, 3, 1), padding_mode="border", align_corners=False)


def _relit(batch: torch.Tensor, is_gray: bool) -> torch.Tensor:
    """Tint, infrared, shadows, exposure and distance."""
    size = batch.shape[2:]
    if not is_gray:
        batch = batch * (1 + _random(batch, 0.1, 3, 1, 1))
        batch = torch.where(_random(batch, 1, 1, 1, 1) > 0, batch, batch.mean(1, keepdim=True))
    light = (_random(batch, 0.28, 1, 3, 3) + _random(batch, 0.2, 1, 1, 1)).exp()
    batch = batch * functional.interpolate(light, size, mode="bilinear", align_corners=True)
    batch = batch.clamp(1e-3, 1) ** _random(batch, 0.42, 1, 1, 1).exp()
    small = functional.interpolate(batch[::4], scale_factor=0.3 + 0.4 * torch.rand(1).item(), mode="area")
    batch[::4] = functional.interpolate(small, size, mode="bilinear")
    return batch


def _covered(batch: torch.Tensor) -> torch.Tensor:
    """Rails, dirt and neighbors hide parts of an animal."""
    rows, columns = batch.shape[2:]
    for index, (chance, tall, wide, down, across, shade) in enumerate(torch.rand(len(batch), 6).tolist()):
        if chance < COVERED_SHARE:
            height, width = int(rows * (0.1 + 0.35 * tall)), int(columns * (0.15 + 0.45 * wide))
            top, left = int(down * (rows - height)), int(across * (columns - width))
            cover = shade if chance < COVERED_SHARE / 2 else batch[index - 1, :, :height, :width]
            batch[index, :, top : top + height, left : left + width] = cover
    return batch


def _random(batch: torch.Tensor, reach: float, *shape: int) -> torch.Tensor:
    return (torch.rand(len(batch), *shape, device=batch.device) * 2 - 1) * reach
