"""What training minimizes. Each takes embeddings and their classes."""

import torch
from pytorch_metric_learning import losses
from torch import nn

COSINE_MARGIN = 0.3
COSINE_SCALE = 22
NOBODY = -1
NOBODY_BELOW = 0.45  # cosine


class OpenSetLoss(nn.Module):
    """CosFace for the animals. A photo of `NOBODY` is pushed away from all of them."""

    def __init__(self, classes: int, width: int) -> None:
        super().__init__()
        self.cosface = losses.CosFaceLoss(classes, width, margin=COSINE_MARGIN, scale=COSINE_SCALE)
        nn.init.normal_(self.cosface.W, std=0.05)  # short, so that a few hundred steps can turn them

    def forward(self, embeddings: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        is_known = labels != NOBODY
        excess = COSINE_SCALE * (self.cosface.get_cosine(embeddings[~is_known]) - NOBODY_BELOW)
        let_in = nn.functional.softplus(excess.logsumexp(1)).sum() / len(labels)
        return self.cosface(embeddings[is_known], labels[is_known]) + let_in


class DualLoss(nn.Module):
    """Sub-center ArcFace, plus half the squared distance to each class's center."""

    def __init__(self, classes: int, width: int) -> None:
        super().__init__()
        self.arcface = losses.SubCenterArcFaceLoss(
            num_classes=classes, embedding_size=width, margin=28.6, scale=64, sub_centers=3
        )
        self.centers = nn.Parameter(torch.randn(classes, width))

    def forward(self, embeddings: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        return self.arcface(embeddings, labels) + 0.5 * (embeddings - self.centers[labels]).square().sum(1).mean()


class SoftmaxLoss(nn.Linear):
    def forward(self, embeddings: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:  # type: ignore[override]
        return nn.functional.cross_entropy(super().forward(embeddings), labels)


def build(name: str, classes: int, width: int) -> nn.Module:
    match name:
        case "open-set":
            return OpenSetLoss(classes, width)
        case "dual":
            return DualLoss(classes, width)
        case "softmax":
            return SoftmaxLoss(width, classes)
    margins = {"sphereface": losses.SphereFaceLoss, "cosface": losses.CosFaceLoss, "arcface": losses.ArcFaceLoss}
    return margins[name](classes, width)
