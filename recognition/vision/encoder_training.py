"""Trains an encoder against the clock."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from PIL import Image
from torch import nn

from recognition.vision import augmentation, losses
from recognition.vision.backbones import device, pixels_of
from recognition.vision.encoder import Encoder
from recognition.vision.networks import Network
from recognition.vision.recipes import Recipe

LARGEST_CPU_BATCH = 32  # the papers' batches need many GB, and would leave a CPU time for only a few steps
WARM_UP = 0.08
SPLICED_SHARE = 0.16
HEAD_RATE = 2e-3
TRANSFORMER_RATE = 0.1  # of the recipe's, for a named backbone that has no batch norm to steady it


class Diverged(Exception):
    pass


class Learner:
    """Each call of `learn` goes on from the last, with the learning rate's schedule begun again."""

    def __init__(self, recipe: Recipe, animal_count: int, weights_folder: Path) -> None:
        torch.manual_seed(0)
        self._recipe, self._animal_count = recipe, animal_count
        self.network = Network(recipe.spec, weights_folder if recipe.is_pretrained else None)
        self.encoder = Encoder(recipe.spec, weights_folder, self.network)
        # A pattern's mirror image belongs to no animal in the herd, so it serves as one more animal to learn from.
        classes = animal_count * (1 + recipe.spec.mirrors)
        members = self.network.members
        self._losses = nn.ModuleList(losses.build(recipe.loss, classes, each.width) for each in members).to(device())
        self._frozen = [
            layer for each in members for layer in _frozen_layers(each.backbone, recipe.unfrozen_convolutions)
        ]
        for layer in self._frozen:
            layer.requires_grad_(False)

    def learn(
        self,
        images: Sequence[Image.Image],
        animals: Sequence[int],
        seconds: float,
        share_of_epochs: float,
        on_step: Callable[[float, float], None],
    ) -> None:
        """`images` are prepared ones. `on_step` gets the share done and the loss."""
        recipe, labels, started = self._recipe, torch.tensor(animals), time.monotonic()
        size = recipe.batch if device().type == "cuda" else min(recipe.batch, LARGEST_CPU_BATCH)
        most_steps = round(share_of_epochs * recipe.epochs * len(images) / size)
        if not most_steps:
            return
        chances = torch.bincount(labels)[labels] ** -0.5  # animals with few photos come up more often
        optimizer = self._optimizer()
        rates = [group["lr"] for group in optimizer.param_groups]
        self.network.train()
        for layer in self._frozen:
            layer.eval()
        for step in range(most_steps):
            done = max(step / most_steps, (time.monotonic() - started) / max(seconds, 1e-3))
            if done >= 1:
                break
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * self._schedule(done)
            each_loss = []
            for member, measure in zip(self.network.members, self._losses, strict=True):
                chosen = torch.multinomial(chances, size, replacement=True)
                batch, classes = self._varied([images[index] for index in chosen.tolist()], labels[chosen].to(device()))
                each_loss.append(measure(member(batch), classes))
            loss = torch.stack(each_loss).mean()
            if not loss.isfinite():
                raise Diverged
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            on_step(done, loss.item())
        self.network.eval()

    def _varied(self, images: list[Image.Image], classes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        spec = self._recipe.spec
        batch = pixels_of(images, spec.size_wh).to(device()) / 255
        if spec.mirrors:
            batch[::2], classes[::2] = batch[::2].flip(3), classes[::2] + self._animal_count
        if self._recipe.loss == "open-set":  # half of one animal and half of another is a stranger that looks familiar
            count = int(SPLICED_SHARE * len(batch))
            batch[:count] = augmentation.spliced(batch[:count], batch[-count - 1 : -1])
            classes[:count] = classes[:count].where(classes[:count] == classes[-count - 1 : -1], losses.NOBODY)
        return augmentation.vary(self._recipe.augmentation, batch, spec), classes

    def _optimizer(self) -> torch.optim.Optimizer:
        recipe, members = self._recipe, self.network.members
        early = [values for each in members for values in each.backbone.parameters() if values.requires_grad]
        late = [*(values for each in members for values in each.head.parameters()), *self._losses.parameters()]
        if recipe.optimizer == "sgd":
            return torch.optim.SGD(early + late, recipe.learning_rate, momentum=0.9, weight_decay=5e-4)
        if recipe.optimizer == "adam":
            return torch.optim.Adam(early + late, recipe.learning_rate)
        is_steady = any(isinstance(layer, nn.BatchNorm2d) for layer in members[0].backbone.modules())
        rate = recipe.learning_rate * (1 if is_steady else TRANSFORMER_RATE)
        groups = [{"params": early, "lr": rate}, {"params": late, "lr": HEAD_RATE}]
        return torch.optim.AdamW(groups, weight_decay=0.05, fused=True)

    def _schedule(self, done: float) -> float:
        if self._recipe.drops is None:
            return min(done / WARM_UP + 0.02, (1 - done) / (1 - WARM_UP))
        return 0.1 ** sum(done >= drop for drop in self._recipe.drops)


def _frozen_layers(backbone: nn.Module, unfrozen_convolutions: int | None) -> list[nn.Module]:
    if unfrozen_convolutions is None:
        return []
    layers = [layer for layer in backbone.modules() if not any(layer.children())]
    convolutions = [index for index, layer in enumerate(layers) if isinstance(layer, nn.Conv2d)]
    return layers[: min(convolutions[-unfrozen_convolutions:], default=0)]
