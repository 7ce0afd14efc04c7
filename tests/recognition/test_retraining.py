"""Retraining, going live and rolling back, on drawn markings."""

import re
from dataclasses import replace
from datetime import datetime
from types import SimpleNamespace

import pytest
from django.db import transaction
from django.utils import timezone

from herd.errors import Conflict, Refused
from herd.models import Herd
from herdid.commands.training import roll_back
from recognition import decisions, nightly, recognizers, reports, results, retrainings, trainings
from recognition.models import Embedding, Gallery, ModelVersion, Sighting
from recognition.vision import examination, recipes
from recognition.worker import lessons, matcher
from recognition.worker.steps import step
from tests.farm import RESTLESS, Farm, fresh, hill_farm, marking

HERD = range(1, 13)


@pytest.fixture
def epochs(monkeypatch):
    """Ends a training by its length and not by the clock, so that a slow machine gives the same result."""
    real = recipes.recipe_for

    def limit(count):
        def shortened(*given):
            recipe = real(*given)
            return replace(recipe, spec=replace(recipe.spec, members=1), epochs=count)

        monkeypatch.setattr(recipes, "recipe_for", shortened)

    limit(1)
    return limit


@pytest.fixture
def any_candidate_wins(monkeypatch, epochs):
    monkeypatch.setattr(examination, "is_better", lambda *_: True)


@pytest.fixture(scope="module")
def enrolled(django_db_setup, django_db_blocker):
    """Enrolled once, in a transaction around those of the tests."""
    with django_db_blocker.unblock(), transaction.atomic():
        herd = hill_farm()
        Farm(herd).enroll_markings(HERD, **RESTLESS)
        yield herd
        transaction.set_rollback(True)


@pytest.fixture
def herd(enrolled, db):
    matcher._references.cache_clear()  # the galleries' revisions are rolled back with each test
    return Herd.objects.get(pk=enrolled.pk)


def retrain(farm, **options):
    retrainings.start(farm.herd, "face", **options)
    training = farm.train()
    farm.work()
    return fresh(training)


def live(farm):
    return recognizers.recognizer_for(farm.herd, "face")


def identify(farm, animals, shot=9):
    return farm.identify(*(marking(animal, shot) for animal in animals), traits=["face"])


def firsts(sightings):
    return [candidates[0].animal.tag for candidates in results.candidates_of(sightings).values()]


def answers(farm, sightings):
    judge = matcher.Matcher(live(farm))
    return [judge.judge(sighting, judge.probe(sighting)).candidates for sighting in sightings]


def test_a_better_model_goes_live_and_names_the_photos_that_waited(farm, epochs, api, manager, browser_of):
    epochs(100)
    waiting = identify(farm, HERD)
    before = sum(sighting.status == "match" for sighting in waiting)
    started = api.post("/api/v1/trainings/", {"trait": "face", "kind": "encoder"})
    assert started.status_code == 201
    training = farm.train()
    assert training.went_live, training.message
    assert live(farm).encoder.is_shipped  # until a worker has made its vectors
    farm.work()

    assert live(farm).encoder == training.version
    assert firsts(fresh(*waiting)) == list(map(str, HERD))
    assert sum(sighting.status == "match" for sighting in waiting) > before
    assert training.losses[-1][1] < training.losses[0][1] / 2
    report = api.get(f"/api/v1/encoders/{training.version_id}/").json()["report"]
    assert report["across_days"]
    assert report["oscr"] > report["before"]["oscr"]
    assert report["automatic"] + report["reviewed"] + report["wrong"] == report["photos"] == 20
    page = browser_of(manager).get(f"/herds/{farm.herd.pk}/retraining/models/{training.version_id}/")
    assert reports.headline(report) in page.text

    assert retrainings.due(farm.herd, "face") is None
    farm.enroll_markings([20])
    assert firsts(identify(farm, [20])) == ["20"]
    assert retrainings.due(farm.herd, "face") == retrainings.Due("face", False, animals=1, photos=6)


def test_a_worse_candidate_stays_off_and_leaves_no_weights(farm, epochs):
    stock = live(farm).encoder
    training = retrain(farm, recipe="mobilefacenet")
    assert (training.state, training.went_live) == ("done", False)
    assert training.gain < 0
    assert live(farm).encoder == stock
    assert not training.version.weights.exists()
    with pytest.raises(Refused, match="not kept"):
        retrainings.make_live(training.version)


def test_rolling_back_by_page_and_command_restores_the_earlier_answers(
    farm, any_candidate_wins, browser_of, manager, capsys
):
    sightings = identify(farm, [1, 2, 30])
    before = answers(farm, sightings)
    retrain(farm)
    assert (after := answers(farm, sightings)) != before
    page = browser_of(manager).get(f"/herds/{farm.herd.pk}/retraining/?trait=face")
    browser_of(manager).post(re.search(r'action="([^"]+)".*Roll back to this', page.text)[1])
    farm.work()
    assert answers(farm, sightings) == before
    assert set(Gallery.objects.values_list("encoder__name", flat=True)) == {"face-stock-1"}

    roll_back(SimpleNamespace(wait_until=lambda *_: farm.work()), farm.herd, "face")
    assert capsys.readouterr().out == "face-default-2 is live.\n"
    assert answers(farm, sightings) == after


def test_the_old_model_answers_until_every_vector_is_made(farm, any_candidate_wins):
    retrainings.start(farm.herd, "face")
    version = farm.train().version
    step(farm.herd)
    assert 0 < version.embeddings.count() < 72
    assert (live(farm).encoder.is_shipped, version.galleries.count()) == (True, 0)
    farm.work()
    assert (live(farm).encoder, version.galleries.count(), live(farm).calibration.encoder) == (version, 12, version)


def test_an_old_match_that_is_confirmed_after_a_switch_joins_the_gallery(farm, any_candidate_wins, manager):
    (seen,), animal = identify(farm, [1]), farm.herd.animals.get(tag="1")
    decisions.record(live(farm), seen, decisions.Kind.MATCH, animal)
    version = retrain(farm).version
    assert not version.embeddings.filter(crop__sighting=seen).exists()
    decisions.confirm([seen], animal, manager)
    farm.work()
    assert animal.galleries.get().size == 7


def test_a_successor_is_compared_on_photos_that_neither_has_learned(farm, any_candidate_wins):
    first = retrain(farm).version
    farm.enroll_markings([1, 2, 3], shots=[6, 7])
    farm.enroll_markings([20])
    second = retrain(farm).version
    assert set(second.tested_on).isdisjoint(set(first.trained_on) - set(first.tested_on))
    assert Sighting.objects.filter(pk__in=second.tested_on, animal__tag="20").count() < 6  # learned, not left out


def test_old_versions_are_pruned(farm, any_candidate_wins, monkeypatch, django_capture_on_commit_callbacks):
    monkeypatch.setattr(retrainings, "KEPT_ENCODERS", 2)
    monkeypatch.setattr("recognition.queue._send", lambda *_: None)
    with django_capture_on_commit_callbacks(execute=True):
        versions = [retrain(farm).version for _ in range(3)]
    assert [version.weights.exists() for version in versions] == [False, True, True]
    assert set(Embedding.objects.values_list("encoder", flat=True)) == {version.pk for version in versions[1:]}


def test_a_cancelled_retraining_changes_nothing(farm, monkeypatch):
    training = retrainings.start(farm.herd, "face")
    with pytest.raises(Conflict):
        retrainings.start(farm.herd, "face")
    real = lessons.Lesson._report_progress

    def cancel_midway(lesson, share, **fields):
        if "losses" in fields:
            trainings.cancel(training)
        real(lesson, share, **fields)

    monkeypatch.setattr(lessons.Lesson, "_report_progress", cancel_midway)
    assert farm.train().state == "cancelled"
    assert not ModelVersion.objects.filter(is_shipped=False).exists()


@pytest.mark.parametrize(("hour", "is_wanted", "started"), [(2, True, 1), (14, True, 0), (2, False, 0)])
def test_what_is_due_starts_once_in_the_herds_night(farm, monkeypatch, hour, is_wanted, started):
    farm.herd.retrains_at_night = is_wanted
    farm.herd.save()
    monkeypatch.setattr(timezone, "now", lambda: datetime(2030, 1, 1, hour, tzinfo=farm.herd.zone))
    for _ in range(2):
        nightly.do_what_is_due()
        farm.herd.trainings.update(state="failed")
    assert farm.herd.trainings.count() == started


def test_what_cannot_be_trained_is_refused_with_the_reason(farm):
    with pytest.raises(Refused, match="needs 8 animals"):
        retrainings.start(farm.herd, "body")
    for backbone in ("hf-hub:someone/net", "../net"):
        with pytest.raises(Refused, match="as timm does"):
            retrainings.start(farm.herd, "face", backbone=backbone)
    assert "timm has no network called nosuchnet" in retrain(farm, backbone="nosuchnet").message


@pytest.mark.parametrize("recipe", ["default", "vit-dual-loss", "few-shot-softmax", "vgg-svm"])
def test_each_kind_of_recipe_is_served_on_a_named_backbone_and_takes_new_animals(farm, any_candidate_wins, recipe):
    version = retrain(farm, recipe=recipe, backbone="resnet18.a1_in1k").version
    assert live(farm).encoder == version
    farm.enroll_markings([20], shots=range(10))
    assert "20" in firsts([*identify(farm, [20], 10), *identify(farm, [20], 11), *identify(farm, [20], 12)])
    assert {sighting.status for sighting in identify(farm, [31, 32, 33])} <= {"unsure", "new"}
