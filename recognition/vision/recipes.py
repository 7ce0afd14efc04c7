"""Ways to train an encoder, as plain data. The published ones are made of the same parts as ours."""

import re
from dataclasses import dataclass, replace

from recognition.vision.specs import PLAIN_RESNET_18, VEIN_STATISTICS, EncoderSpec

DEFAULT = "default"
BACKBONE_NAME = re.compile(r"[a-z0-9_]{1,80}(\.[a-z0-9_]{1,80})?")  # timm also takes addresses and folders; we don't


@dataclass(frozen=True)
class Recipe:
    spec: EncoderSpec
    loss: str = "open-set"
    optimizer: str = "adamw"
    learning_rate: float = 1e-3
    batch: int = 32
    epochs: int = 300  # at most; the time budget may end it sooner
    drops: tuple[float, ...] | None = (
        None  # shares of the run at which the rate falls to a tenth. None: rise, then fall
    )
    augmentation: str = "barn"
    is_pretrained: bool = True
    unfrozen_convolutions: int | None = None  # the last ones; None is all


_OURS = {
    "muzzle": EncoderSpec(PLAIN_RESNET_18, (96, 96), 3, turns=(0, 90, 180, 270), gray=True, keypoints=True),
    "face": EncoderSpec(PLAIN_RESNET_18, (64, 96), 3, (2, 3), gray=True, mirrors=True),
    "body": EncoderSpec(PLAIN_RESNET_18, (96, 48), 3, (3, 2), turns=(0, 180), reach=2.3, mirrors=True),
    "ear": EncoderSpec(PLAIN_RESNET_18, (96, 96), 3, turns=(0, 90, 180, 270), gray=True, keypoints=True),
}
_PAPER_SIZE = (224, 224)


def _margin_recipe(backbone: str, loss: str, size_wh: tuple[int, int] = _PAPER_SIZE) -> Recipe:
    spec = EncoderSpec(backbone, size_wh, head="none" if backbone == "mobilefacenet" else "linear", matcher="nearest")
    return Recipe(spec, loss, "sgd", 0.1, 256, 300, (5 / 300, 60 / 300, 200 / 300), "flip", is_pretrained=False)


def _few_shot(matcher: str) -> Recipe:
    spec = EncoderSpec("resnet50.tv_in1k", _PAPER_SIZE, matcher=matcher)
    return Recipe(spec, "softmax", "adam", 1e-4, 10, 100, (), "rotation", unfrozen_convolutions=3)


_VIT = EncoderSpec("vit_base_patch16_224.augreg_in21k", _PAPER_SIZE, head="512-64", matcher="nearest")
PUBLISHED = {
    "vit-dual-loss": Recipe(_VIT, "dual", "adam", 1e-5, 128, 200, (0.5, 0.75), "crop-flip-color"),
    **{f"resnam-{loss}": _margin_recipe("resnam", loss) for loss in ("sphereface", "cosface", "arcface")},
    "resnet-bam": _margin_recipe("resnet18_bam", "sphereface"),
    "resnet-cbam": _margin_recipe("resnet18_cbam", "sphereface"),
    "resnet-plain": _margin_recipe("resnet18", "sphereface"),
    "mobilefacenet": _margin_recipe("mobilefacenet", "arcface", (112, 112)),
    **{f"few-shot-{matcher}": _few_shot(matcher) for matcher in ("softmax", "knn", "svm", "mlp")},
    "vgg-svm": Recipe(EncoderSpec("vgg16.tv_in1k", _PAPER_SIZE, matcher="svm-by-coat"), epochs=0),
}
FOR_EARS = {
    f"veins-{name}": Recipe(EncoderSpec(VEIN_STATISTICS, (0, 0), matcher=matcher), epochs=0)
    for name, matcher in [
        ("svm", "rbf-svm"),
        ("forest", "forest"),
        ("knn", "euclidean-knn"),
        ("logistic", "one-vs-rest"),
    ]
}
PUBLISHED |= FOR_EARS
NAMES = [DEFAULT, *PUBLISHED]


def names_for(trait: str) -> list[str]:
    return [name for name in NAMES if trait == "ear" or name not in FOR_EARS]


def recipe_for(name: str, trait: str, backbone: str = "") -> Recipe:
    recipe = Recipe(replace(_OURS[trait], head="grid", members=2)) if name == DEFAULT else PUBLISHED[name]
    spec = replace(recipe.spec, recipe=name)
    if not backbone:
        return replace(recipe, spec=spec)
    # Networks number their layers differently, but each has a last one.
    spec = replace(spec, backbone=backbone, layer=None if spec.layer is None else -1)
    return replace(recipe, spec=spec, is_pretrained=True)
