"""Pretrained networks: where their weights come from, and the device they run on."""

import hashlib
import os
from collections.abc import Sequence
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read on import

import numpy as np
import timm
import torch
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.torch import load_file

from recognition.vision import compiled
from recognition.vision.specs import CHECKSUMS, DINO, WeightsUnavailable

Weights = dict[str, torch.Tensor]
_IMAGENET_MEAN = torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)
_IMAGENET_STD = torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1)


@cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@cache
def precision() -> torch.dtype:
    """Half precision where the hardware has it. Where it is emulated it is slower than full."""
    if device().type == "cuda":
        return torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def numbers_for(name: str) -> compiled.Numbers:
    """On a processor. Eight bits suit the transformer, which only locates; they would blur the ResNets' vectors."""
    if precision() == torch.bfloat16:
        return "bf16"
    return "i8" if name == DINO and torch.cpu._is_avx2_supported() else "f32"


def download(repository: str, file_name: str, folder: Path) -> Path:
    """Downloads once. A file that is already in the folder needs no network."""
    if not (folder / file_name).exists():
        try:
            hf_hub_download(repository, file_name, local_dir=folder, token=False)
        except Exception as error:  # the hub client passes on those of its HTTP libraries
            raise WeightsUnavailable(
                f"The network {repository} could not be downloaded. Connect to the internet once, then try again."
            ) from error
    return folder / file_name


def weights_file(repository: str, folder: Path) -> Path:
    name = repository.partition("/")[2]
    path = download(repository, "model.safetensors", folder / name)
    with path.open("rb") as file:
        if name in CHECKSUMS and hashlib.file_digest(file, "sha256").hexdigest() != CHECKSUMS[name]:
            raise WeightsUnavailable(f"The file of the network {name} is damaged. Delete it and try again.")
    return path


class Stages(torch.nn.Module):
    """Some layers' feature maps of a pretrained network. Later layers don't run."""

    def __init__(self, name: str, folder: Path, layers: Sequence[int], size_wh: tuple[int, int]) -> None:
        super().__init__()
        self.layers, self.is_dino = list(layers), name == DINO
        network: Any = timm.create_model(name, num_classes=0)
        weights = load_file(weights_file(f"timm/{name}", folder))
        network.load_state_dict({key: weights[key] for key in network.state_dict()})
        if self.is_dino:
            network.set_input_size(size_wh[::-1])
        self.network = network
        self.eval()

    def forward(self, batch: torch.Tensor) -> tuple[torch.Tensor, ...]:
        options = {"indices": self.layers, "norm": self.is_dino, "stop_early": True, "intermediates_only": True}
        return tuple(self.network.forward_intermediates(batch, **options))


@lru_cache(maxsize=8)
def _on_gpu(name: str, folder: Path, layers: tuple[int, ...], size_wh: tuple[int, int]) -> Stages:
    return Stages(name, folder, layers, size_wh).to(device(), precision())


def pixels_of(images: Sequence[Image.Image], size_wh: tuple[int, int]) -> torch.Tensor:
    """(images, 3, rows, columns) in bytes, stretched to `size_wh`."""
    pixels = np.stack([np.asarray(image.resize(size_wh, Image.Resampling.BICUBIC, reducing_gap=2)) for image in images])
    return torch.from_numpy(pixels).permute(0, 3, 1, 2)


def normalized(batch: torch.Tensor) -> torch.Tensor:
    return (batch - _IMAGENET_MEAN.to(batch.device)) / _IMAGENET_STD.to(batch.device)


@torch.no_grad()
def feature_maps(
    name: str, folder: Path, layers: Sequence[int], images: Sequence[Image.Image], size_wh: tuple[int, int]
) -> list[torch.Tensor]:
    """(images, channels, rows, columns) of each layer, for images stretched to `size_wh`."""
    batch = normalized(pixels_of(images, size_wh).to(device()) / 255)
    if device().type == "cuda":
        return [layer.float() for layer in _on_gpu(name, folder, tuple(layers), size_wh)(batch.to(precision()))]
    stem = folder / "compiled" / "-".join(map(str, [name, *layers, *size_wh]))
    return compiled.run(stem, partial(Stages, name, folder, layers, size_wh), batch, numbers_for(name))
