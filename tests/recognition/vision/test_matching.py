from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognition.vision import gallery, matching, unit
from recognition.vision.calibration import Reference, calibrate
from recognition.vision.matching import DEFAULT_SCORING, Evidence
from recognition.vision.whitening import Whitening

candidates = st.lists(st.tuples(st.floats(-1, 1), st.integers(0, 500)), min_size=1, max_size=30)


def decide(evidence, trait, is_untested_gap=False):
    chances = matching.confidences(evidence, DEFAULT_SCORING[trait])
    return matching.outcome(evidence, chances, DEFAULT_SCORING[trait], is_untested_gap)[0], chances


def herd_of(animals, days, rng):
    """Each animal has its own direction; light adds a large one that all share."""
    light, ids = rng.normal(size=64), iter(range(10_000))
    return [
        [
            Reference(
                number := next(ids),
                unit(own + 3 * rng.normal() * light + rng.normal(size=64)),
                date(2026, 1, 1) + timedelta(shot % days),
                number,
            )
            for shot in range(9)
        ]
        for own in rng.normal(size=(animals, 64))
    ]


@given(candidates)
def test_confidences_are_chances_and_a_muzzle_match_needs_points(rows):
    similarity, points = np.array(rows, float).T
    outcome, chances = decide(Evidence(similarity, points, len(rows)), "muzzle")
    assert chances.min() >= 0
    assert chances.sum() <= 1 + 1e-9
    assert outcome != "match" or points[chances.argmax()] >= matching.MATCH_POINTS


@given(candidates)
def test_a_larger_herd_never_raises_confidence(rows):
    similarity, points = np.array(rows, float).T
    small, large = (decide(Evidence(similarity, points, size), "muzzle")[1] for size in (30, 3000))
    assert (large <= small + 1e-12).all()


@given(st.lists(st.floats(-1, 1), min_size=1, max_size=2))
def test_faces_in_a_herd_of_two_always_go_to_a_person(similarity):
    assert decide(Evidence(np.array(similarity), None, len(similarity)), "face")[0] == "unsure"


def test_a_muzzle_that_matches_two_animals_is_unsure():
    assert decide(Evidence(np.array([0.9, 0.1, 0.0]), np.array([200.0, 31, 2]), 3), "muzzle")[0] == "unsure"


@pytest.mark.parametrize(("best", "later_day"), [(0.36, "unsure"), (0.8, "match")])
def test_a_later_day_needs_overwhelming_evidence(best, later_day):
    evidence = Evidence(np.append(np.linspace(-0.07, 0.07, 40), best), None, 41)
    assert (decide(evidence, "face")[0], decide(evidence, "face", is_untested_gap=True)[0]) == ("match", later_day)


def test_whitening_removes_what_varies_within_animals_and_survives_storage():
    animals = [np.stack([ref.vector for ref in refs]) for refs in herd_of(20, 3, np.random.default_rng(0))]
    whiten = Whitening.from_bytes(Whitening.fit([vectors[1:] for vectors in animals]).to_bytes())
    probes, centers = np.stack([each[0] for each in animals]), np.stack([each[1:].mean(axis=0) for each in animals])

    def right(transform):
        return ((transform(probes) @ transform(centers).T).argmax(axis=1) == np.arange(20)).sum()

    assert right(whiten) >= 19 > right(unit)


@pytest.mark.parametrize(("days", "is_fitted"), [(1, False), (3, True)])
def test_only_photos_from_several_days_set_a_faces_weights(days, is_fitted):
    default = DEFAULT_SCORING["face"]
    scoring = calibrate(herd_of(20, days, np.random.default_rng(1)), default, None).scoring
    assert (scoring.weights != default.weights) == scoring.across_days == is_fitted
    assert scoring.match_at >= default.match_at


@given(st.lists(st.booleans(), min_size=1, max_size=50))
def test_a_gallery_is_bounded_and_holds_a_flawed_crop_only_as_its_one_crop(is_flawed):
    rng = np.random.default_rng(0)
    chosen = gallery.choose(unit(rng.normal(size=(len(is_flawed), 8))), rng.random(len(is_flawed)), is_flawed)
    assert len(set(chosen)) == len(chosen) == min(gallery.SIZE, max(1, is_flawed.count(False)))
    assert all(is_flawed) or not any(is_flawed[index] for index in chosen)
