"""A trainable encoder: one or more members, each a backbone and a head."""

from pathlib import Path
from typing import Any

import timm
import torch
from torch import nn

from recognition.vision import backbones, published_networks
from recognition.vision.backbones import Weights, device, precision
from recognition.vision.specs import EncoderSpec, WeightsUnavailable

GRID_EMBEDDING = 224


class Network(nn.ModuleList):
    def __init__(self, spec: EncoderSpec, pretrained_folder: Path | None = None) -> None:
        self.members = [Member(spec, pretrained_folder) for _ in range(0 if spec.is_computed else spec.members)]
        super().__init__(self.members)
        self.eval().to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]

    @classmethod
    def load(cls, spec: EncoderSpec, weights: Weights) -> "Network":
        network = cls(spec)
        network.load_state_dict(weights)
        return network

    def weights(self) -> Weights:
        return {name: values.detach().cpu().contiguous().clone() for name, values in self.state_dict().items()}


class Member(nn.Module):
    """Takes (images, 3, rows, columns) from 0 to 1."""

    def __init__(self, spec: EncoderSpec, pretrained_folder: Path | None = None) -> None:
        super().__init__()
        self.spec, self.backbone = spec, _backbone(spec, pretrained_folder).eval()
        with torch.no_grad():
            blank = torch.zeros(2, 3, *spec.size_wh[::-1])
            self.head = _head(spec.head, self.features(blank).shape[1]).eval()
            self.width: int = self(blank).shape[1]

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        return self.head(self.features(batch))

    def features(self, batch: torch.Tensor) -> torch.Tensor:
        if self.spec.head == "grid":  # by each photo's own light, which in a barn tells only the hour
            batch = (batch - batch.mean((1, 2, 3), keepdim=True)) / (batch.std((1, 2, 3), keepdim=True) + 0.02)
        else:
            batch = backbones.normalized(batch)
        batch = batch.contiguous(memory_format=torch.channels_last)
        # Unlike float16, bfloat16 needs no scaling of the loss.
        with torch.autocast(batch.device.type, torch.bfloat16, enabled=precision() != torch.float32):
            if self.spec.layer is None:
                return self.backbone(batch).float()
            options = {"indices": [self.spec.layer], "stop_early": True, "intermediates_only": True}
            (maps,) = self.backbone.forward_intermediates(batch, **options)
        return regions(maps.float(), self.spec.grid_wh).flatten(1)


def regions(maps: torch.Tensor, grid_wh: tuple[int, int]) -> torch.Tensor:
    """(images, rows, columns, channels). They overlap, so that a slight shift changes them only slightly."""
    down, across = _bells(maps.shape[2], grid_wh[1]).to(maps), _bells(maps.shape[3], grid_wh[0]).to(maps)
    return torch.einsum("nchw,ah,bw->nabc", maps, down, across)


def _bells(cells: int, count: int) -> torch.Tensor:
    offsets = (torch.arange(cells) + 0.5) / cells * count - (torch.arange(count)[:, None] + 0.5)
    return torch.softmax(-2 * offsets**2, dim=1)


def _backbone(spec: EncoderSpec, pretrained_folder: Path | None) -> Any:
    if spec.backbone in published_networks.BACKBONES:
        return published_networks.BACKBONES[spec.backbone]()
    if not timm.is_model(spec.backbone):
        raise WeightsUnavailable(f"timm has no network called {spec.backbone}.")
    options: dict[str, Any] = {"num_classes": 0}
    try:
        published: Any = timm.models.get_pretrained_cfg(spec.backbone, allow_unregistered=False)
    except RuntimeError as error:
        raise WeightsUnavailable(f"timm has no weights called {spec.backbone}.") from error
    if published.fixed_input_size:
        options["img_size"] = spec.size_wh[::-1]
    if pretrained_folder:
        path = backbones.weights_file(published.hf_hub_id or f"timm/{spec.backbone}", pretrained_folder)
        options |= {"pretrained": True, "pretrained_cfg_overlay": {"file": str(path)}}
    network: Any = timm.create_model(spec.backbone, **options)
    if spec.layer is not None:
        if not hasattr(network, "prune_intermediate_layers"):
            raise WeightsUnavailable(f"{spec.backbone} has no feature maps, which this recipe needs.")
        network.prune_intermediate_layers([spec.layer])
    return network


def _head(kind: str, inputs: int) -> nn.Module:
    layers: list[nn.Module] = []
    if kind == "grid":
        layers = [nn.BatchNorm1d(inputs), nn.Dropout(0.2), nn.Linear(inputs, GRID_EMBEDDING, bias=False)]
        layers += [nn.BatchNorm1d(GRID_EMBEDDING)]
    elif kind == "linear":
        layers = [nn.Dropout(0.4), nn.Linear(inputs, 128), nn.BatchNorm1d(128)]
    elif kind == "512-64":
        layers = [nn.Linear(inputs, 512), nn.BatchNorm1d(512), nn.ReLU(), nn.Dropout(0.2)]
        layers += [nn.Linear(512, 64), nn.BatchNorm1d(64)]
    return nn.Sequential(*layers)
