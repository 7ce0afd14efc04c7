"""The past, the feed of changes, and repeated requests."""

import threading
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.utils import timezone

from herd import animals
from herd.models import Event
from herdid.commands.drawing import muzzle_photo
from recognition import actions, answers, corrections, lives, uploads


class Mirror:
    """A client that keeps a copy by following the feed."""

    def __init__(self, api):
        self.api, self.cursor, self.records, self.merged = api, "", {}, {}

    def catch_up(self):
        while True:
            reply = self.api.get("/api/v1/changes/", {"cursor": self.cursor, "page_size": 3}).json()
            self.cursor = reply["cursor"]
            for change in reply["changes"]:
                self.records[change["kind"], change["id"]] = change["record"]
                self.merged[change["id"]] = change["merged_into"]
            if not reply["has_more"]:
                return {key: self._own(record) for key, record in self.records.items() if record}

    def truth(self):
        lists = {kind: self.api.get(f"/api/v1/{kind}s/").json()["results"] for kind in ("animal", "event", "sighting")}
        return {(kind, str(record["id"])): self._own(record) for kind, records in lists.items() for record in records}

    @staticmethod
    def _own(record):
        return {name: value for name, value in record.items() if name != "candidates"}


def test_a_copy_kept_by_the_feed_is_right_after_merges_undos_and_deletions(farm, api, manager):
    mirror, (one, two) = Mirror(api), farm.enroll(1, 2)
    farm.identify((1, 5), (8, 0))
    for change in [
        lambda: lives.add_events([one], Event(kind="note", date=farm.herd.day_of(), text="Lame"), manager),
        lambda: corrections.merge(one, two, manager),
        lambda: actions.undo(actions.last_of(farm.herd, manager), manager),
        lambda: corrections.delete(one, manager),
        lambda: actions.undo(actions.last_of(farm.herd, manager), manager),
        lambda: lives.delete_event(one.events.get(), manager),
        lambda: corrections.merge(one, two, manager),
    ]:
        change()
        assert mirror.catch_up() == mirror.truth()
    assert mirror.merged[str(one.pk)] == str(two.pk)


@pytest.mark.django_db(transaction=True)
def test_a_change_that_commits_late_is_not_skipped(herd, api):
    slow, quick = animals.register(herd, "slow"), animals.register(herd, "quick")
    mirror, has_written, may_commit = Mirror(api), threading.Event(), threading.Event()

    def write_slowly():
        with transaction.atomic():
            herd.animals.filter(pk=slow.pk).update(name="first")
            has_written.set()
            may_commit.wait(60)
        connection.close()

    (writer := threading.Thread(target=write_slowly)).start()
    has_written.wait(60)
    herd.animals.filter(pk=quick.pk).update(name="second")
    assert {record["name"] for record in mirror.catch_up().values()} == {"", "second"}
    may_commit.set()
    writer.join()
    assert {record["name"] for record in mirror.catch_up().values()} == {"first", "second"}


def test_a_cursor_from_before_a_restore_is_gone(herd, api):
    mirror = Mirror(api)
    with transaction.atomic():  # what a backup did not hold
        animals.register(herd, "lost")
        mirror.catch_up()
        transaction.set_rollback(True)
    animals.register(herd, "later")
    (after := Mirror(api)).catch_up()
    assert api.get("/api/v1/changes/", {"cursor": mirror.cursor}).status_code == 410

    with connection.cursor() as sql:  # the same rows in a table made anew
        sql.execute("SET CONSTRAINTS ALL IMMEDIATE; ALTER TABLE recognition_change RENAME TO dumped")
        sql.execute("CREATE TABLE recognition_change AS SELECT * FROM dumped")
    assert api.get("/api/v1/changes/", {"cursor": after.cursor}).status_code == 410
    assert api.get("/api/v1/changes/", {"cursor": "12"}).status_code == 400


def test_who_did_we_think_this_was(farm, api, manager):
    one, two = farm.enroll(1, 2)
    (seen,) = farm.identify((1, 5))
    then = timezone.now()
    animals.update(one, tag="100")
    answers.answer([seen], manager, two)

    def named(animal, **query):
        return [each["id"] for each in api.get(f"/api/v1/animals/{animal.pk}/history/", query).json()["results"]]

    past = api.get(f"/api/v1/sightings/{seen.pk}/", {"as_of": then.isoformat()}).json()
    assert (past["status"], past["animal"], len(past["decisions"])) == ("match", "1", 1)
    assert [str(seen.pk) in named(each, as_of=then.isoformat()) for each in (one, two)] == [True, False]
    assert [str(seen.pk) in named(each, as_of=farm.herd.day_of()) for each in (one, two)] == [False, True]
    yesterday = farm.herd.day_of() - timedelta(1)
    assert api.get(f"/api/v1/sightings/{seen.pk}/", {"as_of": yesterday}).status_code == 404
    found = [api.get("/api/v1/animals/", {"tag": "1", **when}).json()["count"] for when in ({"on": yesterday}, {})]
    assert found == [1, 0]


def test_a_request_repeated_with_its_key_makes_nothing_new(herd, api, monkeypatch):
    monkeypatch.setattr(uploads, "CALLER_WAITS_SECONDS", 0)

    def post(path, key, **body):
        return api.post(f"/api/v1/{path}/", body, headers={"Idempotency-Key": key})

    def identify(shot):
        return post("identify", "b", file=SimpleUploadedFile("a.jpg", muzzle_photo(1, shot)))

    assert post("batches", "a", purpose="enroll").json()["id"] == post("batches", "a", purpose="enroll").json()["id"]
    assert identify(0).json()["batch"] == identify(0).json()["batch"]
    assert [post("batches", "a", purpose="identify").status_code, identify(1).status_code] == [409, 409]
    assert (herd.batches.count(), herd.jobs.count()) == (2, 1)
