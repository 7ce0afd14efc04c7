"""Turns crops into vectors."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps

from recognition.vision import Floats, unit, vein_patterns, vein_statistics
from recognition.vision.alignment import aligned
from recognition.vision.backbones import device, feature_maps, pixels_of
from recognition.vision.networks import Network, regions
from recognition.vision.specs import DINO, DINO_LAST_LAYER, VEINS, EncoderSpec

ALIGNMENT_SIZE = (224, 224)
AT_ONCE = 16
MOST_FEATURES = 1536  # so that a named backbone's vectors, too, stay small
WHITE_FROM, DARK_BELOW = 0.75, 0.01  # of the brightest pixel; share of white pixels
COAT_MARK = 0.01


@dataclass(frozen=True)
class Encoder:
    spec: EncoderSpec
    weights_folder: Path
    network: Network | None = None  # None for a stock one

    def embed(self, crops: Iterable[Image.Image]) -> Floats:
        """(crops, dimensions), each of length one."""
        return self.embed_prepared(self.prepare(crops))

    def prepare(self, crops: Iterable[Image.Image]) -> Iterator[Image.Image]:
        """The crops as the network sees them."""
        spec = self.spec
        if spec.is_computed:
            yield from crops
            return
        for some in _in_groups(crops):
            if spec.reach:
                (maps,) = feature_maps(DINO, self.weights_folder, [DINO_LAST_LAYER], some, ALIGNMENT_SIZE)
                pairs = zip(some, maps.permute(0, 2, 3, 1).cpu().numpy(), strict=True)
                some = [aligned(crop, patches, spec.size_wh, spec.reach) for crop, patches in pairs]
            if spec.gray:
                some = [ImageOps.autocontrast(crop.convert("L"), cutoff=1).convert("RGB") for crop in some]
            yield from (crop.resize(spec.size_wh, Image.Resampling.BICUBIC, reducing_gap=2) for crop in some)

    def embed_prepared(self, images: Iterable[Image.Image]) -> Floats:
        return unit(np.concatenate([self._describe(some) for some in _in_groups(images)]))

    @torch.no_grad()
    def _describe(self, images: list[Image.Image]) -> Floats:
        spec, network = self.spec, self.network
        if spec.is_computed:
            return (vein_patterns if spec.backbone == VEINS else vein_statistics).summaries(images)
        sides = [side for image in images for side in (image, ImageOps.mirror(image))[: 1 + spec.mirrors]]
        views = [side.rotate(turn) for side in sides for turn in spec.turns]
        if network is None:
            (maps,) = feature_maps(spec.backbone, self.weights_folder, [spec.layer or 0], views, spec.size_wh)
            cells = unit(regions(maps, spec.grid_wh).cpu().numpy())
            return cells.reshape(len(images), len(spec.turns), -1).sum(axis=1)

        batch = pixels_of(views, spec.size_wh).to(device()) / 255
        features = [member.features(batch).unflatten(0, (len(sides), -1)).mean(1) for member in network.members]
        heads = [member.head(own) for member, own in zip(network.members, features, strict=True)]
        vectors = unit(np.hstack([unit(each.cpu().numpy()) for each in heads]))
        if spec.head == "grid":  # the features beneath the heads serve better for animals that were not learned
            shared = torch.stack(features).mean(0)  # members start alike, so their channels correspond
            narrowed = torch.adaptive_avg_pool1d(shared, min(shared.shape[1], MOST_FEATURES))
            vectors = np.hstack([unit(narrowed.cpu().numpy()), vectors])
        vectors = vectors.reshape(len(images), -1)
        if spec.matcher == "svm-by-coat":
            vectors = np.column_stack([vectors, [COAT_MARK if is_dark(image) else -COAT_MARK for image in images]])
        return vectors.astype(np.float32)


def is_dark(crop: Image.Image) -> bool:
    gray = np.asarray(crop.convert("L"))
    return bool((gray > WHITE_FROM * gray.max()).mean() < DARK_BELOW)


def _in_groups(images: Iterable[Image.Image]) -> Iterator[list[Image.Image]]:
    remaining = iter(images)
    while some := list(islice(remaining, AT_ONCE)):
        yield some
