"""The networks of the published recipes that timm does not have."""

from typing import Any

import timm
import torch
from torch import nn
from torchvision.ops import Conv2dNormActivation


class NormalizationAttention(nn.Module):
    """NAM: channels, then pixels, are weighted by their share of a batch norm's scale factors."""

    def __init__(self, channels: int, **_: Any) -> None:
        super().__init__()
        self.channels, self.pixels = nn.BatchNorm1d(channels), nn.LazyBatchNorm1d()

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        by_pixel = self._weighted(maps.flatten(2), self.channels).transpose(1, 2)
        return self._weighted(by_pixel, self.pixels).transpose(1, 2).reshape(maps.shape)

    @staticmethod
    def _weighted(values: torch.Tensor, norm: Any) -> torch.Tensor:
        normalized, scales = norm(values), norm.weight.abs()
        return values * torch.sigmoid(normalized * (scales / scales.sum())[:, None].to(values.dtype))


class BottleneckAttention(nn.Module):
    """BAM: a channel branch and a dilated spatial branch, side by side."""

    def __init__(self, channels: int, **_: Any) -> None:
        super().__init__()
        narrow = channels // 16
        self.channels = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), Conv2dNormActivation(channels, narrow, 1), nn.Conv2d(narrow, channels, 1)
        )
        self.pixels = nn.Sequential(
            Conv2dNormActivation(channels, narrow, 1),
            Conv2dNormActivation(narrow, narrow, 3, dilation=4),
            Conv2dNormActivation(narrow, narrow, 3, dilation=4),
            nn.Conv2d(narrow, 1, 1),
        )

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return maps * (1 + torch.sigmoid(self.channels(maps) + self.pixels(maps)))


def resnet_with(attention: type[nn.Module] | str) -> nn.Module:
    """ResNet-18 behind a 3 x 3 stem, with that attention in every block."""
    network: Any = timm.create_model("resnet18", num_classes=0, block_args={"attn_layer": attention})
    network.conv1 = nn.Conv2d(3, 64, 3, stride=2, padding=1, bias=False)
    return network


class _InvertedBottleneck(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, expansion: int, stride: int) -> None:
        wide = inputs * expansion
        super().__init__(_unit(inputs, wide, 1), _unit(wide, wide, 3, stride, wide), _linear(wide, outputs, 1))
        self.has_shortcut = stride == 1 and inputs == outputs

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        changed = super().forward(maps)
        return maps + changed if self.has_shortcut else changed


def mobilefacenet() -> nn.Module:
    """For 112 x 112 pixels. A depthwise convolution over the whole map takes the place of average pooling."""
    layers: list[nn.Module] = [_unit(3, 64, 3, 2), _unit(64, 64, 3, groups=64)]
    inputs = 64
    for expansion, outputs, repeats, stride in [
        (2, 64, 5, 2),
        (4, 128, 1, 2),
        (2, 128, 6, 1),
        (4, 128, 1, 2),
        (2, 128, 2, 1),
    ]:
        for repeat in range(repeats):
            layers.append(_InvertedBottleneck(inputs, outputs, expansion, 1 if repeat else stride))
            inputs = outputs
    return nn.Sequential(*layers, _unit(128, 512, 1), _linear(512, 512, 7, 512), _linear(512, 128, 1), nn.Flatten())


def _unit(inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1) -> nn.Module:
    convolution = Conv2dNormActivation(inputs, outputs, size, stride, groups=groups, activation_layer=None)
    return nn.Sequential(convolution, nn.PReLU(outputs))


def _linear(inputs: int, outputs: int, size: int, groups: int = 1) -> nn.Module:
    return Conv2dNormActivation(inputs, outputs, size, padding=0, groups=groups, activation_layer=None)


BACKBONES = {
    "resnam": lambda: resnet_with(NormalizationAttention),
    "resnet18_bam": lambda: resnet_with(BottleneckAttention),
    "resnet18_cbam": lambda: resnet_with("cbam"),
    "mobilefacenet": mobilefacenet,
}
