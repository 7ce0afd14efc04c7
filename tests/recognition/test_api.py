import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from herd.models import Herd
from herdid.commands.drawing import muzzle_photo
from recognition import uploads

V1 = "/api/v1"


def post(api, path, **body):
    return api.post(f"{V1}/{path}/", body, content_type="application/json")


def photo(animal, shot):
    return SimpleUploadedFile("photo.jpg", muzzle_photo(animal, shot))


def test_enrolling_through_a_batch(api, farm):
    batch = post(api, "batches", purpose="enroll", cropped=True).json()["id"]
    files = f"{V1}/batches/{batch}/files/"
    assert api.post(files, {"file": photo(1, 0), "path": "017/a.jpg"}).json()["state"] == "waiting"
    assert api.post(files, {"file": photo(2, 0), "tag": "018"}).status_code == 201
    assert api.post(files, {"file": SimpleUploadedFile("b.jpg", b""), "tag": "019"}).json()["state"] == "refused"
    assert api.post(files, {"file": photo(1, 1), "path": "017/._a.jpg"}).status_code == 204
    farm.work()
    progress = api.get(f"{V1}/batches/{batch}/").json()["progress"]
    assert progress == {"files": 3, "waiting": 0, "named": 2, "unsure": 0, "new": 0, "needs_box": 0, "unusable": 1}
    assert [[seen["animal"] for seen in file["sightings"]] for file in api.get(files).json()["results"]] == [
        ["017"],
        ["018"],
        [],
    ]


def test_history_says_who_decided_what_with_which_model(api, farm, manager):
    first, second = farm.enroll(1, 2)
    (seen,) = farm.identify((1, 5))
    assert post(api, "decisions", sighting=seen.pk, action="confirm", animal=second.pk).status_code == 201
    latest = api.get(f"{V1}/animals/{first.pk}/history/").json()["results"][0]
    matched, corrected = latest["decisions"]
    assert (latest["animal"], latest["status"]) == ("2", "confirmed")
    assert (matched["kind"], matched["animal"], matched["by"]) == ("match", "1", None)
    assert matched["confidence"] > 0.98
    assert (corrected["kind"], corrected["by"]) == ("corrected", manager.username)
    assert corrected["model_version"] == "muzzle-stock-1"
    assert post(api, "decisions", sighting=seen.pk, action="discard").status_code == 409


def test_a_whole_proposal_is_registered_and_found_by_tag(api, farm):
    first, _ = farm.identify((8, 0), (8, 1))
    post(api, "decisions", sighting=first.pk, action="register", tag="UK 34/12", whole_group=True)
    (animal,) = api.get(f"{V1}/animals/", {"tag": "uk 34/12"}).json()["results"]
    assert api.get(f"{V1}/sightings/", {"animal": animal["id"], "status": "confirmed"}).json()["count"] == 2


def test_one_call_identify_says_when_the_result_is_not_ready(api, monkeypatch):
    monkeypatch.setattr(uploads, "CALLER_WAITS_SECONDS", 0)
    reply = api.post(f"{V1}/identify/", {"file": photo(1, 0)})
    assert (reply.status_code, reply.json()["results"][0]["decision"]) == (202, "waiting")


def test_a_caller_with_two_herds_must_say_which(api, manager):
    Herd.objects.create(name="Other").memberships.create(user=manager, role="manager")
    reply = post(api, "animals", tag="1")
    assert reply.status_code == 400
    assert "Hill Farm, Other" in reply.json()["detail"]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("batches", {"purpose": "identify", "traits": ["face", "body"], "cropped": True}),
        ("batches", {"purpose": "identify", "herd": 10**30}),
        ("decisions", {"sighting": "x", "action": "discard"}),
        ("animals", {"tag": "a\0"}),
    ],
)
def test_bad_requests_get_a_400(api, path, body):
    assert post(api, path, **body).status_code == 400


def test_an_oversized_upload_is_refused_unread(api):
    assert api.post(f"{V1}/identify/", CONTENT_LENGTH=str(10**10)).status_code == 413


def test_lists_page_with_a_fixed_number_of_queries(api, farm, django_assert_max_num_queries):
    animal, *_ = farm.enroll(1, 2, 3, shots=4)
    batch = farm.herd.batches.get()
    for path in ["animals", "sightings", "decisions", f"animals/{animal.pk}/history", f"batches/{batch.pk}/files"]:
        with django_assert_max_num_queries(9):
            assert api.get(f"{V1}/{path}/").json()["results"]
    page = api.get(f"{V1}/sightings/", {"page_size": 5, "batch": batch.pk}).json()
    assert (page["count"], len(page["results"]), "page=2" in page["next"]) == (12, 5, True)


def test_the_schema_is_valid_and_complete(tmp_path):
    call_command("spectacular", validate=True, fail_on_warn=True, file=tmp_path / "schema.yaml")
    assert "/api/v1/animals/{id}/history/" in (tmp_path / "schema.yaml").read_text()
