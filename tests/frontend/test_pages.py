import hashlib
import json
from datetime import timedelta
from pathlib import Path

import pytest
from django.urls import reverse
from django.utils import timezone

import frontend
from herd import accounts, animals
from herd.models import Herd
from herdid.commands.drawing import muzzle_photo
from recognition import spot_checks
from recognition.models import Job
from tests.farm import fresh


@pytest.fixture
def pages(manager, browser_of):
    return browser_of(manager)


def text_of(pages, herd, name, *arguments, **query):
    reply = pages.get(reverse(name, args=[herd.pk, *arguments]), query)
    assert reply.status_code == 200
    return reply.text


def decide(pages, sightings, kept=None, **answer):
    url = reverse("decide", args=[sightings[0].herd_id, sightings[0].pk])
    ids = {"shown": [each.pk for each in sightings], "kept": [each.pk for each in kept or sightings]}
    return pages.post(url, ids | {"in_queue": ""} | answer, follow=True)


def test_home_says_what_to_do_next(pages, farm):
    assert "Enroll animals" in text_of(pages, farm.herd, "home")
    farm.enroll(1)
    assert "Identify photos" in text_of(pages, farm.herd, "home")
    farm.identify((8, 0), (8, 1))
    assert "1 question for you" in text_of(pages, farm.herd, "home")


def test_a_proposal_is_first_offered_to_animals_without_a_gallery(pages, farm):
    unphotographed = animals.register(farm.herd, "042")
    seen = farm.identify((8, 0), (8, 1))
    page = text_of(pages, farm.herd, "review")
    assert page.index("It's 042") < page.index("Register as a new animal")
    assert "Nothing to review" in decide(pages, seen, animal=unphotographed.pk).text
    assert unphotographed.galleries.get().size == 2


def test_a_photo_left_out_of_a_proposal_is_not_matched_to_it_afterwards(pages, farm):
    kept, left_out = farm.identify((8, 0), (8, 1))
    decide(pages, [kept, left_out], kept=[kept], tag="800")
    farm.work()
    assert (fresh(kept).animal.tag, fresh(left_out).status) == ("800", "unsure")


def test_registering_a_tag_in_use_offers_that_animal_and_changes_nothing(pages, farm):
    farm.enroll(1)
    kept, left_out = farm.identify((8, 0), (8, 1))
    assert "Is it the animal with that tag?" in decide(pages, [kept, left_out], kept=[kept], tag="1").text
    assert [each.status for each in fresh(kept, left_out)] == ["new", "new"]


def test_skipping_passes_a_whole_proposal_and_comes_round_again(pages, farm):
    first, other, _ = farm.identify((8, 0), (9, 0), (8, 1))
    assert f"/{other.pk}/decide/" in text_of(pages, farm.herd, "review", after=first.pk)
    assert f"/{first.pk}/decide/" in text_of(pages, farm.herd, "review", after=other.pk)


def test_live_progress_keeps_the_readers_page_and_shows_a_stall(pages, farm):
    batch = farm.upload("identify", {"a.jpg": muzzle_photo(1, 0)})
    page = text_of(pages, farm.herd, "batch", batch.pk, page=2)
    assert '?page=2" hx-trigger' in page
    assert "stalled" not in page
    Job.objects.update(changed_at=timezone.now() - timedelta(minutes=5))
    assert "stalled" in text_of(pages, farm.herd, "batch", batch.pk)


def test_users_text_stays_text(pages, farm):
    markup = "<img src=x>"
    (result,) = farm.run("enroll", {f"{markup}/{markup}.jpg": muzzle_photo(1, 0)})
    farm.identify((8, 0))
    for place in [
        ("home",),
        ("animals",),
        ("review",),
        ("animal", result.item.animal_id),
        ("batch", result.item.batch_id),
    ]:
        page = text_of(pages, farm.herd, *place)
        assert markup not in page
        assert "&lt;img src=x&gt;" in page


def test_pages_need_a_fixed_number_of_queries(pages, farm, django_assert_max_num_queries):
    animal, *_ = farm.enroll(*range(1, 9), shots=3)
    batch = farm.herd.batches.get()
    farm.identify(*[(20, shot) for shot in range(8)])
    text_of(pages, farm.herd, "home")
    for place in [("home",), ("animals",), ("review",), ("batches",), ("animal", animal.pk), ("batch", batch.pk)]:
        with django_assert_max_num_queries(26):
            text_of(pages, farm.herd, *place)


def test_a_manager_adds_and_removes_a_member(pages, herd, client):
    account = {"username": "bob", "password": "hay-bale-42"}
    pages.post(reverse("herd-settings", args=[herd.pk]), account | {"role": "viewer"})
    assert "Hill Farm" in client.post("/login/", account, follow=True).text
    pages.post(reverse("member", args=[herd.pk, herd.memberships.get(role="viewer").user_id]), {"remove": ""})
    assert "not in a herd yet" in client.get("/").text


def test_vendored_scripts_match_their_manifest():
    folder = Path(frontend.__file__).parent / "static" / "frontend" / "vendor"
    listed = {entry["file"]: entry["sha256"] for entry in json.loads((folder / "manifest.json").read_text())}
    assert listed == {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in folder.glob("*.js")}


def test_a_spot_check_asks_about_the_match_and_a_pause_shows_at_home(pages, farm, monkeypatch):
    monkeypatch.setattr(spot_checks, "GAP", (1, 1))
    farm.enroll(1)
    seen = farm.identify((1, 1), (1, 2), (1, 3))
    assert "Is this really 1?" in text_of(pages, farm.herd, "review")
    decide(pages, seen, tag="2")
    assert "3 of the last 3 automatic matches" in text_of(pages, farm.herd, "home")


def test_two_managers_who_edit_one_animal_keep_each_others_changes(pages, farm):
    animal = animals.register(farm.herd, "1", breed="Angus")
    animals.update(animal, breed="Jersey")  # after the other opened the form
    form = {"tag": "1", "initial-tag": "1", "breed": "Angus", "initial-breed": "Angus", "name": "Daisy"}
    pages.post(reverse("edit-animal", args=[farm.herd.pk, animal.pk]), form)
    assert (fresh(animal).breed, animal.name) == ("Jersey", "Daisy")


def test_an_animals_page_shows_the_past_and_follows_it_to_another_herd(pages, farm, member):
    (animal,) = farm.enroll(1)
    assert "No photo was named as 1 then" in text_of(pages, farm.herd, "animal", animal.pk, as_of="2026-03-03")
    there = Herd.objects.create(name="Valley")
    accounts.set_role(there, member("manager"), "manager")
    assert "Valley" in text_of(pages, farm.herd, "transfer-animals", animal=animal.pk)
    pages.post(reverse("transfer-animals", args=[farm.herd.pk]), {"animal": animal.pk, "to": there.pk})
    assert "Moved from Hill Farm." in pages.get(reverse("animal", args=[farm.herd.pk, animal.pk]), follow=True).text
