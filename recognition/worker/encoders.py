"""Loads encoders, and makes the vectors of crops that are stored already."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from django.db.models import QuerySet
from safetensors.torch import load_file

from herdid import paths
from recognition import pictures
from recognition.models import Crop, Embedding, ModelVersion
from recognition.vision import patterns
from recognition.vision.encoder import Encoder
from recognition.vision.networks import Network
from recognition.vision.specs import EncoderSpec


@lru_cache(maxsize=6)
def load(version: ModelVersion) -> Encoder:
    return build(version, version.weights)


def build(version: ModelVersion, weights: Path) -> Encoder:
    spec = EncoderSpec.from_json(version.spec)
    return Encoder(spec, paths.weights_dir(), Network.load(spec, load_file(weights)) if spec.is_trained else None)


def embed_again(version: ModelVersion, stored: QuerySet[Crop]) -> None:
    """Beside the vectors that other encoders made of them."""
    if not (crops := list(stored.select_related("sighting__media"))):
        return
    encoder = load(version)
    vectors = encoder.embed(map(pictures.image_of, crops))
    points = keypoints_of(crops) if encoder.spec.keypoints else {}
    Embedding.objects.bulk_create(
        [
            Embedding(crop=crop, encoder=version, vector=vector, keypoints=points.get(crop.pk))
            for crop, vector in zip(crops, vectors, strict=True)
        ],
        ignore_conflicts=True,
    )


def keypoints_of(crops: Iterable[Crop]) -> dict[int, bytes]:
    """By crop id. They are the same under every encoder."""
    found = dict(Embedding.objects.filter(crop__in=crops, keypoints__isnull=False).values_list("crop", "keypoints"))
    return {
        crop.pk: bytes(found.get(crop.pk) or patterns.extract(crop.sighting.trait, pictures.image_of(crop)))
        for crop in crops
    }
