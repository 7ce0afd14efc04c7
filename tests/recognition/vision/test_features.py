import io

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from herdid import paths
from herdid.commands.drawing import muzzle_photo
from recognition.vision import backbones, keypoints, matching, quality
from recognition.vision.boxes import Box
from recognition.vision.encoder import Encoder
from recognition.vision.specs import DINO, ENCODERS, RESNET_50

AWKWARD = [Image.new("RGB", size, "gray") for size in [(1, 1), (3, 900), (900, 2)]]
AGREEMENT = {"f32": 0.9999, "bf16": 0.995, "i8": 0.98}  # cosines
edges = st.lists(st.integers(0, 100), min_size=2, max_size=2, unique=True).map(sorted)
boxes = st.builds(lambda x, y: Box(x[0] / 100, y[0] / 100, x[1] / 100, y[1] / 100), edges, edges)


def muzzle(animal, shot):
    return Image.open(io.BytesIO(muzzle_photo(animal, shot)))


def points(first, second):
    ours, theirs = (keypoints.Keypoints.from_bytes(keypoints.extract(crop)) for crop in (first, second))
    return len(ours.agreeing(theirs))


@pytest.mark.parametrize("change", [lambda crop: crop, lambda crop: crop.rotate(90), ImageOps.mirror])
def test_a_muzzle_verifies_turned_or_mirrored_and_another_does_not(change):
    assert points(change(muzzle(1, 0)), muzzle(1, 1)) >= matching.CLEAR_POINTS
    assert points(change(muzzle(2, 0)), muzzle(1, 1)) < matching.MATCH_POINTS


@pytest.mark.parametrize("crop", AWKWARD)
def test_a_featureless_crop_is_flawed_and_matches_nothing(crop):
    assert quality.assess(crop, "muzzle").flaw
    assert points(crop, muzzle(1, 0)) == 0


@pytest.mark.parametrize("spec", [spec for _, spec in ENCODERS.values()], ids=ENCODERS)
def test_every_encoder_gives_indexable_unit_vectors_whatever_else_is_in_the_batch(spec):
    encoder = Encoder(spec, paths.weights_dir())
    vectors = encoder.embed([muzzle(1, 0), *AWKWARD])
    assert vectors.shape[1] <= 4000
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-3)
    assert encoder.embed([muzzle(1, 0)])[0] @ vectors[0] > 0.99


@given(boxes, boxes)
def test_box_geometry(box, window):
    assert box.seen_through(window).placed_in(window) == pytest.approx(box)
    assert 0 <= box.iou(window) == pytest.approx(window.iou(box))
    assert min(box.cut_from(Image.new("RGB", (7, 5))).size) >= 1


@pytest.mark.parametrize("is_exact", [True, False])
@pytest.mark.parametrize(("name", "layers", "size"), [(DINO, [3, 7, 11], (224, 224)), (RESNET_50, [3], (128, 128))])
def test_openvino_agrees_with_torch(name, layers, size, is_exact, monkeypatch):
    numbers = "f32" if is_exact else backbones.numbers_for(name)
    monkeypatch.setattr(backbones, "numbers_for", lambda _: numbers)
    images = [muzzle(animal, 0).convert("RGB") for animal in (1, 2)]
    with torch.no_grad():
        pixels = backbones.normalized(backbones.pixels_of(images, size) / 255)
        expected = backbones.Stages(name, paths.weights_dir(), layers, size)(pixels)
    for ours, theirs in zip(
        backbones.feature_maps(name, paths.weights_dir(), layers, images, size), expected, strict=True
    ):
        assert torch.cosine_similarity(ours.cpu().flatten(1), theirs.flatten(1)).min() > AGREEMENT[numbers]
