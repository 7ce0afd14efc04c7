from datetime import datetime

import pytest
from PIL import Image

from herdid import paths
from herdid.commands.drawing import muzzle_photo
from recognition import decisions, results, uploads
from recognition.models import Job
from recognition.vision import quality
from tests.farm import encoded, fresh, register, side_by_side


def test_a_herd_of_two_is_told_apart_from_one_photo_each(farm):
    first, second = farm.enroll(1, 2)
    seen = farm.identify((1, 5), (2, 5), (3, 5))
    assert [(each.status, each.animal) for each in seen] == [("match", first), ("match", second), ("new", None)]
    assert seen[0].decisions.get().encoder.name == "muzzle-stock-1"


def test_a_sighting_takes_its_time_from_the_camera_in_the_herds_zone(farm):
    (seen,) = farm.identify(muzzle_photo(1, 0, datetime(2026, 3, 3, 6, 30)))
    assert seen.seen_at == datetime(2026, 3, 3, 6, 30, tzinfo=farm.herd.zone)


def test_only_confirmed_sightings_enter_a_gallery(farm, manager):
    (animal,) = farm.enroll(1)
    (seen,) = farm.identify((1, 5))
    assert animal.galleries.get().size == 1
    decisions.confirm([seen], animal, manager)
    assert animal.galleries.get().size == 2


def test_a_blurred_crop_is_unsure_and_never_new(farm):
    farm.enroll(1)
    (seen,) = farm.identify(muzzle_photo(2, 0, blur=9))
    assert (seen.status, seen.reason) == ("unsure", "The photo is blurred.")


@pytest.mark.parametrize("order", [(0, 1, 2, 3, 4), (4, 2, 0, 3, 1)])
def test_photos_of_one_stranger_become_one_proposal_in_any_order(farm, order):
    photos = [[(8, 0), (8, 1), (8, 2), (9, 0), (9, 1)][index] for index in order]
    groups = {(animal, seen.group) for (animal, _), seen in zip(photos, farm.identify(*photos), strict=True)}
    assert len(groups) == len({group for _, group in groups}) == 2


def test_registering_matches_the_sightings_still_waiting(farm, manager):
    first, second, other = farm.identify((8, 0), (8, 1), (9, 0))
    register(first, "800", manager)
    farm.work()
    assert (fresh(second).status, second.animal.tag, second.group) == ("match", "800", None)
    assert [decision.kind for decision in other.decisions.all()] == ["new"]


def test_an_enrollment_photo_of_another_animal_waits_for_a_person(farm):
    (known,) = farm.enroll(1)
    (result,) = farm.run("enroll", {"2/a.jpg": muzzle_photo(1, 5)})
    (held,) = result.sightings
    assert (held.status, held.filed_under.tag, held.candidates[0][0]) == ("unsure", "2", str(known.pk))
    assert "matches 1" in result.reason
    farm.enroll(3)
    assert fresh(held).status == "unsure"


def test_an_enrollment_photo_of_two_animals_waits_until_one_is_confirmed(farm, manager):
    (result,) = farm.run("enroll", {"1/a.jpg": side_by_side(1, 2)}, cropped=False)
    chosen, neighbor = result.sightings
    assert chosen.status == neighbor.status == "unsure"
    decisions.confirm([chosen], chosen.filed_under, manager)
    farm.work()
    assert (fresh(neighbor).animal, neighbor.is_held) == (None, False)


def test_an_animal_in_the_background_does_not_hold_up_enrollment(farm):
    (result,) = farm.run("enroll", {"1/a.jpg": side_by_side(1, 2, sizes=(520, 220))}, cropped=False)
    assert [each.crop.box.x0 < 0.5 for each in result.sightings if each.status == "confirmed"] == [True]


def test_one_animal_is_never_matched_twice_in_a_photo(farm):
    farm.enroll(1)
    assert [seen.status for seen in farm.identify(side_by_side(1, 1), cropped=False)] == ["unsure", "unsure"]


def test_two_strangers_in_one_photo_are_never_one_proposal(farm):
    first, second = farm.identify(side_by_side(8, 8), cropped=False)
    farm.identify((8, 0))
    assert fresh(first).group != fresh(second).group


def test_a_photo_identified_before_can_be_enrolled_but_not_as_a_second_animal(farm):
    (seen,) = farm.identify((8, 0))
    _, second = farm.run("enroll", {"8/a.jpg": muzzle_photo(8, 0), "9/a.jpg": muzzle_photo(8, 0)})
    assert fresh(seen).animal.tag == "8"
    assert "confirmed as 8 before" in second.reason


def test_every_file_ends_in_a_state_with_a_reason(farm):
    photo, field = side_by_side(1), encoded(Image.new("RGB", (640, 480), "green"))
    found = farm.run("identify", {"cut": photo[:5000], "text": b"hello", "field": field, "good": photo}, cropped=False)
    assert [(each.state, bool(each.reason)) for each in found] == [
        ("refused", True),
        ("refused", True),
        ("nothing_found", True),
        ("done", False),
    ]


def test_a_batch_runs_every_trait_the_herd_uses(farm):
    farm.run("enroll", {"1/a.jpg": muzzle_photo(1, 0)}, traits=["face"])
    assert farm.herd.traits == ["face"]
    farm.enroll(2)
    (result,) = farm.run("identify", {"a.jpg": side_by_side(1)}, traits=[], cropped=False)
    assert {job.trait: job.state for job in result.jobs} == {"muzzle": "done", "face": "needs_box"}


def test_running_a_batch_again_keeps_names_and_adds_the_other_trait(farm, manager):
    (seen,) = farm.identify((8, 0))
    register(seen, "800", manager)
    batch = farm.herd.batches.get()
    for trait in ("muzzle", "body"):
        uploads.run_again(batch, trait, cropped=True)
    farm.work()
    (result,) = results.file_results(batch.items.all())
    assert [(each.trait, each.status) for each in result.sightings] == [("muzzle", "confirmed"), ("body", "new")]


def test_a_discarded_sighting_does_not_come_back(farm, manager):
    decisions.discard(farm.identify((8, 0)), manager)
    assert farm.identify((8, 0)) == []


def test_a_photo_that_keeps_failing_is_set_aside_and_can_be_retried(farm, monkeypatch):
    def assess(crop, trait, real=quality.assess):
        return real(crop, trait) if crop.width > 100 else 1 / 0

    files = {"a": muzzle_photo(1, 0), "bad": encoded(Image.effect_noise((90, 90), 50)), "b": muzzle_photo(2, 0)}
    with monkeypatch.context() as patch:
        patch.setattr(quality, "assess", assess)
        assert [each.state for each in farm.run("identify", files)] == ["done", "failed", "done"]
    uploads.retry_failed(farm.herd.batches.get())
    farm.work()
    assert set(Job.objects.values_list("state", flat=True)) == {"done"}


def test_damaged_weights_fail_photos_with_the_remedy(farm, monkeypatch, tmp_path):
    (tmp_path / "resnet50.a1_in1k").mkdir()
    (tmp_path / "resnet50.a1_in1k" / "model.safetensors").write_bytes(b"cut short")
    monkeypatch.setattr(paths, "weights_dir", lambda: tmp_path)
    (result,) = farm.run("identify", {"a.jpg": muzzle_photo(1, 0)})
    assert result.state == "failed"
    assert "Delete it" in result.reason
