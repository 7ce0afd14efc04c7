"""Walks every route as every kind of visitor. A new route fails here until it is given a role."""

import io
from itertools import islice

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client
from django.urls import get_resolver, reverse

from herd import accounts, cameras
from herd.api import icar
from herd.models import Event, Herd, Role
from herdid.commands.drawing import muzzle_photo
from recognition import answers, inquiries, lives, reports, retrainings, tracks, trainings, uploads
from recognition.models import ModelVersion
from tests.ears import ear_photo
from tests.farm import muzzle_lane, video_of, yolo_dataset, zipped

OPEN_TO_ALL = {"healthz", "login", "setup"}
ABOUT_THE_VISITOR = {
    "start",
    "logout",
    "account",
    "password",
    "revoke-token",
    "api-reference",
    "api-schema",
    "icar-locations",
}
LISTED = "animal batch sighting decision herd photo training detector encoder recognizer event group action check"
LISTS = [f"{name}-list" for name in [*LISTED.split(), "camera", "video"]]
VISITORS = ["stranger", "outsider", *Role.values, "owner"]


def retrained_on_muzzles(farm):
    """Only as far as the routes need it: a version with a report, which was live before."""
    stock = retrainings.encoders().get(trait="muzzle")
    figures = dict.fromkeys([*reports.EXPERT_FIGURES, "photos", "automatic", "reviewed", "wrong", "let_in"], 1)
    lists = {name: [] for name in ("animals", "weak", "confused", "thresholds", "confusion", "map")}
    report = {**figures, **lists, "before": figures, "across_days": True, "strangers": 1, "noticed": 1, "left_out": 1}
    version = ModelVersion.objects.create(
        herd=farm.herd, trait="muzzle", kind="encoder", name="earlier", spec=stock.spec, report=report
    )
    farm.herd.recognizers.filter(trait="muzzle").update(previous_encoder=version)
    return version.pk


def keep_records(farm, animal, other):
    check = inquiries.start_check(animal, "a.jpg", io.BytesIO(muzzle_photo(1, 4)), "", True, None)
    recorded = lives.add_events([other], Event(kind="move", date=farm.herd.day_of()), None, "North")
    answer = answers.answer(farm.identify((5, 4)), None, other)
    return check.pk, other.events.get().pk, answer.pk, recorded.pk


def film(farm):
    """A camera, and a video whose one passage has been split in two."""
    camera, frames = cameras.named(farm.herd, "Race"), islice(muzzle_lane([9]), 25, 50)
    (result,) = farm.run("identify", {"a.mp4": video_of(frames)}, camera=camera)
    result.item.jobs.update(cropped=False)  # so that it can teach a detector
    tracks.split(result.sightings[0], 0.4, None)
    return camera.pk, result.item.media_id, *(each.pk for each in tracks.passages(farm.herd))


def routes(farm, member):
    """Name, arguments, method, body, and the least visitor who may."""
    animal, other = farm.enroll(1, 5)
    (seen,) = farm.identify((8, 0))
    check, event, answer, recorded = keep_records(farm, animal, other)
    own, viewer = animal.sightings.first().pk, accounts.add_member(farm.herd, "hand", "hay-bale-42", Role.VIEWER)
    membership, second = viewer.memberships.get().pk, Herd.objects.create(name="Second")
    accounts.set_role(second, member(Role.MANAGER), Role.MANAGER)
    herd, batch, decision = farm.herd.pk, farm.herd.batches.first().pk, seen.decisions.get().pk
    media, crop = seen.media_id, seen.crop.pk

    camera, video, passage, later = film(farm)
    (ear,) = farm.identify(ear_photo(1, 0), traits=["ear"])
    farm.import_boxes(yolo_dataset([1, 2, 3]))
    labeled, training = farm.herd.labelings.first().media_id, trainings.start(farm.herd, "face").pk
    detector = trainings.detectors().get().pk
    encoder = retrained_on_muzzles(farm)
    recognizer = farm.herd.recognizers.get(trait="muzzle").pk

    def dataset():
        return {"file": SimpleUploadedFile("a.zip", zipped(yolo_dataset([4])).read()), "herd": herd, "trait": "face"}

    def file():
        return {"file": SimpleUploadedFile("a.jpg", muzzle_photo(1, 3)), "herd": herd}

    def sheet():
        return {"file": SimpleUploadedFile("a.csv", b"Tag\n77\n"), "herd": herd}

    reads = {
        "viewer": [
            *[(name, [herd]) for name in ("home", "retraining", "batches", "animals", "herd-detail")],
            ("batch", [herd, batch]),
            ("sighting", [herd, seen.pk]),
            ("animal", [herd, animal.pk]),
            *[(name, [animal.pk]) for name in ("animal-detail", "animal-history")],
            *[(name, [batch]) for name in ("batch-detail", "batch-files")],
            ("sighting-detail", [seen.pk]),
            ("video", [herd, video]),
            *[(name, [video]) for name in ("video-detail", "video-play", "video-tracks")],
            ("camera-detail", [camera]),
            ("crop-tracing", [ear.crop.pk]),
            ("training-detail", [training]),
            ("detector-detail", [detector]),
            ("encoder-detail", [encoder]),
            ("recognizer-detail", [recognizer]),
            ("retraining-report", [herd, encoder]),
            *[(name, [herd]) for name in ("roll-call", "actions", "animal-spreadsheets")],
            ("animal-sheet", [herd, animal.pk]),
            ("check-detail", [check]),
            ("event-detail", [event]),
            ("action-detail", [answer]),
            *[(f"icar-{collection}", ["herdid.herd", herd]) for collection in icar.COLLECTIONS],
            ("decision-detail", [decision]),
            *[(name, [media]) for name in ("media-preview", "media-large", "photo-detail", "media-original")],
            *[(name, [crop]) for name in ("crop-picture", "crop-portrait")],
        ],
        "annotator": [
            (name, [herd])
            for name in ("review", "choose-animal", "boxes", "box-editor", "box-grid", "check-up", "review-likely")
        ],
        "manager": [
            *[(name, [herd]) for name in ("herd-settings", "upload", "new-animal", "finished-boxes")],
            *[(name, [herd]) for name in ("chute", "chute-worker", "animal-events", "transfer-animals")],
            *[(name, [herd, animal.pk]) for name in ("merge-animal", "verify-animal")],
            ("edit-animal", [herd, animal.pk]),
            *[(name, [herd]) for name in ("video-guide", "new-camera")],
            ("camera", [herd, camera]),
        ],
        "owner": [("new-herd", []), ("status", []), ("api-status", [])],
    }
    writes = {
        "viewer": [
            *[(f"api-{name}", [], "get", {"herd": herd}) for name in ("changes", "check-up", "roll-call")],
            *[
                (f"api-export-{name}", [], "get", {"herd": herd})
                for name in ("animals", "sightings", "roll-call", "passages")
            ],
            ("sighting-compare", [seen.pk], "get", {"animal": animal.pk}),
        ],
        "annotator": [
            ("animal-photos", [herd, animal.pk], "post", {"sighting": own, "tag": "5", "sure": ""}),
            ("edit-passages", [herd], "post", {"sighting": later, "at": 0.7}),
            ("teach-from-video", [herd, video], "post", {"trait": "muzzle"}),
            ("video-teach", [video], "post", {"trait": "muzzle"}),
            ("sighting-split", [later], "post", {"at": 0.7}),
            ("sighting-join", [passage], "post", {"sightings": later}),
            ("animal-split", [animal.pk], "post", {"sightings": own, "tag": "6"}),
            ("animal-reassign", [other.pk], "post", {"sightings": own}),
            ("undo", [herd, answer], "post", {}),
            ("action-undo", [answer], "post", {}),
            ("api-check-up", [], "post", {"herd": herd}),
            ("api-dismiss", [], "post", {"animal": animal.pk, "looks_like": other.pk}),
            ("decision-confirm-each", [], "json", {"herd": herd, "pairs": [{"sighting": seen.pk, "animal": other.pk}]}),
            ("decide", [herd, seen.pk], "post", {"shown": seen.pk, "kept": seen.pk, "discard": "on"}),
            ("decision-list", [], "post", {"sighting": seen.pk, "action": "discard"}),
            ("photo-boxes", [labeled], "post", {"finish": "face"}),
            ("photo-claim", [], "post", {"herd": herd, "trait": "face"}),
            ("animal-list", [], "post", {"herd": herd, "tag": "2"}),
        ],
        "manager": [
            ("member", [herd, member(Role.VIEWER).pk], "post", {"role": "annotator"}),
            ("run-batch", [herd, batch], "post", {"trait": "face"}),
            ("retry-batch", [herd, batch], "post", {}),
            ("herd-detail", [herd], "patch", {"name": "Renamed"}),
            ("animal-detail", [animal.pk], "patch", {"tag": "3"}),
            ("batch-list", [], "post", {"herd": herd, "purpose": "identify"}),
            ("batch-files", [batch], "post", file),
            ("batch-pieces", [batch], "post", lambda: {"path": "a", "size": 10**7, "offset": 0, "key": 1, **file()}),
            ("camera-list", [], "post", {"herd": herd, "name": "Gate"}),
            ("camera-detail", [camera], "patch", {"name": "Gate"}),
            ("batch-run", [batch], "post", {"trait": "face"}),
            ("batch-retry", [batch], "post", {}),
            ("send-back", [herd, labeled], "post", {}),
            ("photo-send-back", [labeled], "post", {"trait": "face"}),
            ("train", [herd], "post", {"recipe": "quick", "minutes": 1}),
            ("training-list", [], "post", {"herd": herd, "trait": "body", "recipe": "coco"}),
            ("cancel-training", [herd, training], "post", {}),
            ("training-cancel", [training], "post", {}),
            ("make-live", [herd, detector], "post", {}),
            ("detector-make-live", [detector], "post", {}),
            ("retrain", [herd], "post", {"recipe": "default", "minutes": 1}),
            ("use-encoder", [herd, encoder], "post", {}),
            ("encoder-make-live", [encoder], "post", {}),
            ("recognizer-roll-back", [recognizer], "post", {}),
            ("undo", [herd, recorded], "post", {}),
            ("action-undo", [recorded], "post", {}),
            ("animal-merge", [animal.pk], "post", {"into": other.pk}),
            ("animal-detail", [animal.pk], "delete", {}),
            ("delete-animal", [herd, animal.pk], "post", {"sure": ""}),
            ("animal-transfer", [], "post", {"animals": animal.pk, "to": second.pk}),
            ("event-list", [], "post", {"animals": animal.pk, "kind": "death"}),
            ("event-detail", [event], "delete", {}),
            ("delete-event", [herd, event], "post", {}),
            ("check-list", [], "post", lambda: {"animal": animal.pk, **file()}),
            *[
                (name, given, "post", sheet)
                for name, given in [("api-import-animals", []), ("animal-spreadsheets", [herd])]
            ],
            ("correct-batch", [herd, batch], "post", {"place": "Barn"}),
            ("batch-correct", [batch], "post", {"place": "Barn"}),
            ("resume-matching", [herd, recognizer], "post", {}),
            ("recognizer-resume", [recognizer], "post", {}),
            ("member-list", [], "post", {"herd": herd, "username": "new", "password": "hay-bale-42", "role": "viewer"}),
            ("member-detail", [membership], "patch", {"role": "manager"}),
            ("member-detail", [membership], "delete", {}),
            ("member-reset-password", [membership], "post", {}),
            ("dataset-import", [], "post", dataset),
            ("dataset-export", [], "get", {"herd": herd}),
            ("api-identify", [], "post", file),
        ],
        "owner": [
            ("herd-list", [], "post", {"name": "New"}),
            ("status", [], "post", {"video_days": 1}),
            ("api-status", [], "patch", {"video_days": 1}),
        ],
    }
    listed = [(*route, "get", {}, least) for least, some in reads.items() for route in some]
    return listed + [(*route, least) for least, some in writes.items() for route in some]


@pytest.fixture
def clients(member, browser_of, django_user_model):
    return {
        "stranger": Client(),
        "outsider": browser_of(member(Role.MANAGER, Herd.objects.create(name="Elsewhere"))),
        **{role: browser_of(member(role)) for role in Role.values},
        "owner": browser_of(django_user_model.objects.create(username="owner", is_superuser=True)),
    }


def test_each_route_admits_its_role_and_those_above(farm, member, clients, monkeypatch):
    monkeypatch.setattr(uploads, "CALLER_WAITS_SECONDS", 0)
    table = routes(farm, member)
    names = {name for name in get_resolver().reverse_dict if isinstance(name, str)}
    assert names - OPEN_TO_ALL - ABOUT_THE_VISITOR - set(LISTS) <= {route[0] for route in table}

    for name, arguments, method, body, least in table:
        for visitor in VISITORS:
            with transaction.atomic():
                options = {"content_type": "application/json"} if method in ("patch", "json") else {}
                send = getattr(clients[visitor], method.replace("json", "post"))
                reply = send(reverse(name, args=arguments), body() if callable(body) else body, **options)
                transaction.set_rollback(True)
            was_admitted = reply.status_code < 400 and not reply.get("Location", "").startswith("/login/")
            assert reply.status_code < 500
            assert was_admitted == (VISITORS.index(visitor) >= VISITORS.index(least)), (name, method, visitor)


def test_lists_hold_nothing_of_other_herds(farm, clients):
    keep_records(farm, *farm.enroll(1, 5))
    trainings.start(farm.herd, "body", "coco")
    film(farm)
    for name in LISTS:
        own = {record["id"] for record in clients["viewer"].get(reverse(name)).json()["results"]}
        others = {record["id"] for record in clients["outsider"].get(reverse(name)).json()["results"]}
        assert own, name
        assert own.isdisjoint(others), name
        assert clients["stranger"].get(reverse(name)).status_code == 401, name


def test_only_managers_see_the_members_and_icar_lists_only_own_herds(clients):
    counts = {visitor: clients[visitor].get(reverse("member-list")).json()["count"] for visitor in VISITORS[1:]}
    assert counts == {"outsider": 1, "viewer": 0, "annotator": 0, "manager": 3, "owner": 4}
    (location,) = clients["outsider"].get(reverse("icar-locations")).json()["member"]
    assert location["name"] == "Elsewhere"
