"""Turns crops into vectors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from recognition.vision import Floats, unit
from recognition.vision.alignment import aligned
from recognition.vision.backbones import feature_maps
from recognition.vision.specs import DINO, DINO_LAST_LAYER, EncoderSpec

ALIGNMENT_SIZE = (224, 224)


def embed(spec: EncoderSpec, crops: Sequence[Image.Image], weights_folder: Path) -> Floats:
    """(crops, dimensions), each of length one."""
    if spec.align:
        maps = feature_maps(DINO, weights_folder, [DINO_LAST_LAYER], crops, ALIGNMENT_SIZE)[0].permute(0, 2, 3, 1)
        crops = [aligned(crop, patches, spec.size_wh) for crop, patches in zip(crops, maps.cpu().numpy(), strict=True)]
    if spec.gray:
        crops = [ImageOps.autocontrast(crop.convert("L"), cutoff=1).convert("RGB") for crop in crops]
    crops = [crop.resize(spec.size_wh, Image.Resampling.BICUBIC, reducing_gap=2) for crop in crops]
    views = [crop.rotate(turn) for crop in crops for turn in spec.turns]
    (maps,) = feature_maps(spec.backbone, weights_folder, [spec.layer], views, spec.size_wh)
    vectors = _pooled(maps.cpu().numpy(), spec.grid_wh)
    return unit(vectors.reshape(len(crops), len(spec.turns), -1).sum(axis=1))


def _pooled(maps: Floats, grid_wh: tuple[int, int]) -> Floats:
    """Averages over overlapping regions, so that a slight shift changes the vector only slightly."""
    down, across = _bells(maps.shape[2], grid_wh[1]), _bells(maps.shape[3], grid_wh[0])
    regions = np.einsum("nchw,ah,bw->nabc", maps, down, across, optimize=True)
    return unit(unit(regions).reshape(len(maps), -1))


def _bells(cells: int, regions: int) -> Floats:
    offsets = (np.arange(cells) + 0.5) / cells * regions - (np.arange(regions)[:, None] + 0.5)
    return np.exp(-2 * offsets**2).astype(np.float32)
