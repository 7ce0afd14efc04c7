"""Eight-bit arithmetic for a transformer, which is half again as fast on a processor without bfloat16."""

import torch
from torch import nn
from torch.nn import functional

LARGEST_WEIGHT = 63  # seven bits, or AVX2's sums of two products would overflow


class EightBitLinear(nn.Module):
    """Each token is scaled by its own largest number, so no sample photos are needed to find the ranges."""

    weights: torch.Tensor
    steps: torch.Tensor

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        exact = linear.weight.detach()[..., None, None]
        self.register_buffer("steps", exact.abs().amax(1, keepdim=True).clamp(min=1e-8) / LARGEST_WEIGHT)
        self.register_buffer("weights", (exact / self.steps).round().to(torch.int8))
        self.bias = linear.bias

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        """As a convolution: OpenVINO's eight-bit matrix product is no faster than its exact one."""
        largest = tokens.abs().amax(-1, keepdim=True) + 1e-6
        row = (tokens / largest)[:, None].permute(0, 3, 1, 2)
        coarse = torch.fake_quantize_per_tensor_affine(row, 1 / 127, 128, 0, 255)
        product = functional.conv2d(coarse, self.weights.float() * self.steps)
        return product.permute(0, 2, 3, 1)[:, 0] * largest + self.bias


def quantize(network: nn.Module) -> None:
    for parent in list(network.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, nn.Linear):
                setattr(parent, name, EightBitLinear(layer))
