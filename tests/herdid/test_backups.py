import json
from pathlib import Path

import psycopg
import pytest

from herdid.services import stores
from tests import servers
from tests.processes import Site, write_photos

CROPPED = ["--trait", "muzzle", "--cropped"]
RELEASED = sorted((Path(__file__).parents[1] / "backups").glob("*.zip"))


def records(site):
    api = site.api()
    lists = [
        api.get(f"{site.url}/api/v1/{name}/").text
        for name in ("animals", "sightings", "decisions", "events", "actions")
    ]
    return [json.loads(each.replace(site.url, "")) for each in lists]


def sql(site, statement):
    with psycopg.connect(
        stores.database_url((site.data_dir / "run" / "sockets").resolve()), autocommit=True
    ) as database:
        database.execute(statement)


def test_a_running_sites_backup_restores_the_same_answers_on_other_servers(site, tmp_path):
    site.serve()
    site.run("enroll", write_photos(tmp_path / "herd", {f"{n}/a.jpg": (n, 0) for n in (1, 2, 3)}), *CROPPED)
    site.run("merge", "3", "2")
    cursor = site.api().get(f"{site.url}/api/v1/changes/").json()["cursor"]
    site.run("backup", backup := tmp_path / "a backup.zip")
    before, visit = records(site), write_photos(tmp_path / "visit", {"a.jpg": (1, 4), "b.jpg": (3, 4)})
    answers = [(line["animal_id"], line["candidates"]) for line in site.identify(visit, *CROPPED)]
    assert "Stop it first" in site.run("restore", backup, "--overwrite", status=1).stderr

    with servers.database_and_queue() as settings, Site(tmp_path / "other", **settings) as other:
        (cut := tmp_path / "cut.zip").write_bytes(backup.read_bytes().replace(b"JFIF", b"JFIX", 1))
        assert "Nothing was changed" in other.run("restore", cut, status=1).stderr
        other.run("restore", backup)
        assert "--overwrite" in other.run("restore", backup, status=1).stderr
        assert "before-restore" in other.run("restore", backup, "--overwrite").stdout
        other.serve()
        assert records(other) == before
        assert other.api().get(f"{other.url}/api/v1/changes/?cursor={cursor}").status_code == 410
        assert [(line["animal_id"], line["candidates"]) for line in other.identify(visit, *CROPPED)] == answers
        other.run("undo")


def test_an_upgrade_is_backed_up_first_and_an_older_program_refuses_newer_data(site):
    site.serve()
    site.run("token", "office")
    sql(site, "DROP TABLE django_session; DELETE FROM django_migrations WHERE app = 'sessions'")
    assert "before-upgrade" in site.run("check").stderr
    sql(site, "INSERT INTO django_migrations (app, name, applied) VALUES ('herd', '9999_later', now())")
    assert "A newer HerdID" in site.run("check", status=1).stderr
    site.stop()

    (earlier,) = site.data_dir.glob("backups/before-upgrade-*.zip")
    site.run("restore", earlier, "--overwrite")
    site.run("check")
    (site.data_dir / "postgres" / "PG_VERSION").write_text("17\n")
    assert "PostgreSQL 17's" in site.run("check", status=1).stderr


@pytest.mark.parametrize("backup", RELEASED, ids=lambda path: path.stem)
def test_the_backup_of_each_release_opens_whole(site, backup, tmp_path):
    site.run("restore", backup)
    site.serve()
    assert site.run("check").stdout == "Every file is whole.\n"
    animals, sightings, *_ = records(site)
    assert sorted(each["tag"] for each in animals["results"]) == ["1", "2"]
    assert [[made["kind"] for made in each["decisions"]] for each in sightings["results"]].count(["enrolled"]) == 2
    (line,) = site.identify(write_photos(tmp_path / "visit", {"a.jpg": (2, 7)}), *CROPPED)
    assert line["animal"] == "2"
