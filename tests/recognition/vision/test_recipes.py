import io
from dataclasses import asdict, replace
from datetime import date

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from herdid import paths
from recognition.vision import classifiers, examination, recipes, unit
from recognition.vision.encoder import Encoder, is_dark
from recognition.vision.encoder_training import Learner
from recognition.vision.examination import Photo
from recognition.vision.networks import Network
from recognition.vision.specs import EncoderSpec
from tests.farm import marking

CASES = [*((recipes.DEFAULT, trait) for trait in ("muzzle", "face", "body")), *((n, "face") for n in recipes.PUBLISHED)]
CASES = [(name, "ear" if name in recipes.FOR_EARS else trait) for name, trait in CASES]


@pytest.mark.parametrize(("name", "trait"), CASES)
def test_each_recipe_learns_and_gives_the_same_vectors_from_its_saved_weights(name, trait):
    recipe = recipes.recipe_for(name, trait)
    recipe = replace(recipe, batch=4, epochs=min(recipe.epochs, 2), is_pretrained=False)
    crops = [Image.open(io.BytesIO(marking(animal, shot))).convert("RGB") for animal in (1, 2) for shot in (0, 1)]
    learner = Learner(recipe, 2, paths.weights_dir())
    before = learner.network.weights()
    learner.learn(list(learner.encoder.prepare(crops)), [0, 0, 1, 1], 600, 1, lambda *_: None)
    after = learner.network.weights()

    changed = [key for key in before if before[key].dim() == 4 and not torch.equal(before[key], after[key])]
    assert bool(changed) == bool(recipe.epochs)
    if recipe.unfrozen_convolutions:
        assert len(changed) == 3
    spec = EncoderSpec.from_json(asdict(recipe.spec))
    loaded = Encoder(spec, paths.weights_dir(), Network.load(spec, after)).embed(crops[:2])
    assert loaded == pytest.approx(learner.encoder.embed(crops[:2]), abs=1e-4)
    assert np.linalg.norm(loaded, axis=1) == pytest.approx(1, abs=1e-3)
    assert loaded.shape[1] <= 4000 or name == "vgg-svm"


@pytest.mark.parametrize("animals", [1, 2, 7])
@pytest.mark.parametrize("matcher", sorted({recipe.spec.matcher for recipe in recipes.PUBLISHED.values()}))
def test_each_matcher_ranks_the_right_animal_first(matcher, animals):
    rng = np.random.default_rng(0)
    photos = rng.normal(size=(animals, 1, 32)) + 0.2 * rng.normal(size=(animals, 6, 32))
    photos[..., -1] = -0.01
    scores = classifiers.fit(matcher, list(unit(photos[:, :5])))
    assert [scores(vector).argmax() for vector in unit(photos[:, 5])] == list(range(animals))


def test_dark_coats_are_modeled_apart():
    black = Image.new("L", (100, 100), 30)
    black.putpixel((5, 5), 200)  # a glint
    assert is_dark(black)
    assert not is_dark(Image.open(io.BytesIO(marking(1, 0))))
    photos = np.random.default_rng(0).normal(size=(4, 3, 16))
    photos[:2, :, -1], photos[2:, :, -1] = 0.01, -0.01
    assert classifiers.fit("svm-by-coat", list(photos))(photos[0, 0])[2:].tolist() == [0, 0]


visits = st.lists(st.tuples(st.integers(1, 3), st.integers(0, 2), st.booleans()), min_size=1, max_size=9).map(sorted)


@given(st.lists(visits, min_size=8, max_size=14))
def test_a_split_never_tests_on_what_either_model_learns(herd):
    ids = iter(range(1000))
    animals = [[Photo(next(ids), date(2026, 1, day), (day, burst), seen) for day, burst, seen in own] for own in herd]
    split = examination.split(animals, set(), verifies=False)
    assert len(split.left_out) >= 2
    assert all(photo.id in split.withheld for each in split.left_out for photo in animals[each.animal])
    for each in split.members:
        assert each.gallery
        assert all(photo.id in split.withheld and not photo.is_seen for photo in each.probes)
        assert {photo.burst for photo in each.probes}.isdisjoint(photo.burst for photo in each.gallery)
        if split.across_days:
            assert {photo.day for photo in each.probes}.isdisjoint(photo.day for photo in each.gallery)


@pytest.mark.parametrize(
    ("gains", "newcomers", "is_better"),
    [
        ([0.0] * 40, 0, False),
        ([1, -1, 1, -1, 1] + [0] * 35, 0, False),
        ([0.3] * 10 + [0] * 30, 0, True),
        ([1, -1, -0.2] + [0] * 37, 1, True),
        ([1] + [-0.3] * 39, 1, False),
    ],
)
def test_a_gain_within_chance_counts_only_on_newcomers(gains, newcomers, is_better):
    assert examination.is_better(np.array(gains), np.arange(len(gains)) < newcomers) == is_better


def test_a_few_lucky_photos_do_not_replace_a_muzzle_model():
    gains = np.array([1.0] * 3 + [0] * 43)
    assert [examination.is_better(gains, [False] * 46, verifies) for verifies in (False, True)] == [True, False]
