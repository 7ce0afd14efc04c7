import json
import os
import zipfile
from datetime import timedelta

import pytest
from django.utils import timezone

from herd.errors import Refused
from herd.models import Herd
from herdid import paths
from recognition import lives, pictures, tracks, uploads
from recognition.models import Upkeep
from recognition.upkeep import backups, inventory, schedule
from tests.farm import Farm, fresh, muzzle_lane, video_of


@pytest.fixture
def owner(browser_of, django_user_model):
    return browser_of(django_user_model.objects.create(username="owner", is_superuser=True))


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path, monkeypatch, settings):
    monkeypatch.setenv("HERDID_DATA_DIR", str(tmp_path / "data"))
    settings.MEDIA_ROOT = paths.data_dir() / "media"
    paths.data_dir().mkdir()


def test_check_finds_missing_altered_and_orphaned_files(farm):
    farm.enroll(1, 2, 3)
    gone, changed, _ = (media.original for media in farm.herd.media.all())
    assert list(inventory.faults()) == []
    gone.unlink()
    changed.write_bytes(changed.read_bytes()[:-1])
    (stray := changed.with_name("stray.jpeg")).touch()
    os.utime(stray, (0, 0))
    assert set(inventory.faults()) == {("missing", gone), ("altered", changed), ("orphaned", stray)}
    assert backups.write(paths.data_dir() / "a.zip") == [gone]


def test_backups_are_scheduled_from_the_page_thinned_out_and_missed_aloud(farm, owner, tmp_path):
    farm.enroll(1)
    (disk := tmp_path / "disk").mkdir()
    for name in ("herdid-scheduled-2020.zip", "herdid-scheduled-2021.zip", "mine.zip"):
        (disk / name).touch()
    settings = {"backup_days": 1, "backups_kept": 2}
    assert b"another disk" in owner.post("/status/", {"backup_folder": paths.data_dir(), **settings}).content
    owner.post("/status/", {"backup_folder": disk, **settings})
    for _ in range(2):
        schedule.do_what_is_due()
    older, made, mine = sorted(disk.iterdir())
    assert (older.name, mine.name) == ("herdid-scheduled-2021.zip", "mine.zip")
    assert made.name in owner.get("/status/").text

    disk.rename(tmp_path / "unplugged")
    Upkeep.objects.update(tried_at=None, backed_up_at=None)
    schedule.do_what_is_due()
    assert not disk.exists()
    assert "plugged in" in owner.get(f"/herds/{farm.herd.pk}/").text


def test_a_backup_from_a_newer_release_is_refused(db, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(
            backups.MANIFEST, json.dumps({"format": 1, "herdid": "9.0", "migrations": [["herd", "9999_later"]]})
        )
    with pytest.raises(Refused, match=r"newer HerdID, 9\.0"):
        backups.restore(tmp_path / "a.zip")


def test_old_video_is_dropped_and_its_passages_stay(farm, owner):
    farm.enroll(1)
    clip = {"lane.mp4": video_of(muzzle_lane([1]))}
    (result,) = farm.run("identify", clip, cropped=False)
    video, (passage,) = result.item.media, result.sightings
    schedule.drop_video(timezone.now() - timedelta(1))
    assert video.original.exists()

    schedule.drop_video(timezone.now())
    assert not (video.original.exists() or video.playable.exists())
    assert list(inventory.faults()) == []
    passage = tracks.passages(farm.herd).get(pk=passage.pk)
    assert pictures.portrait(passage.crop).exists()
    assert "no longer kept" in owner.get(f"/herds/{farm.herd.pk}/videos/{video.pk}/").text
    uploads.run_again(result.item.batch, "face", False)
    farm.work()
    assert fresh(passage).animal.tag == "1"

    assert farm.run("identify", clip, cropped=False)[0].sightings == [passage]
    assert fresh(video).original.exists()
    assert video.playable.exists()


def test_an_animal_enrolled_from_a_dropped_video_is_still_recognized_in_another_herd(farm, manager):
    (result,) = farm.run("enroll", {"1/lane.mp4": video_of(muzzle_lane([1]))}, cropped=False)
    schedule.drop_video(timezone.now())
    other = Farm(Herd.objects.create(name="Other"))
    lives.transfer([result.item.animal], other.herd, manager)
    other.work()
    assert list(inventory.faults()) == []
    assert other.identify((1, 5))[0].animal == result.item.animal


def test_the_api_gives_the_status_and_schedules_backups(farm, owner, tmp_path):
    def patch(**fields):
        return owner.patch("/api/v1/status/", fields, content_type="application/json")

    assert owner.get("/api/v1/status/").json()["upkeep"]["backed_up_at"] is None
    assert "folder that exists" in patch(backup_folder=str(tmp_path / "absent")).json()["detail"]
    assert patch(backup_folder=str(tmp_path), backups_kept=3).json()["upkeep"]["backups_kept"] == 3
    schedule.do_what_is_due()
    now = owner.get("/api/v1/status/").json()
    assert (now["waiting"], now["upkeep"]["backed_up_to"]) == (0, str(*tmp_path.glob("*.zip")))
