import os
import signal
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg
from django.core.management import call_command

from herdid.commands.drawing import muzzle_photo
from recognition.vision.boxes import Box
from tests.farm import scene, yolo_dataset, zipped
from tests.processes import wait_for, write_photos

MUZZLES = ["--trait", "muzzle", "--cropped"]
CHECKOUT = Path(__file__).parents[2]


def test_enroll_then_identify_and_leave_nothing_running(site, tmp_path):
    herd = write_photos(tmp_path / "herd", {"017/a.jpg": (1, 0), "[b]018/day one/a.jpg": (2, 0)})
    query = write_photos(tmp_path / "query", {"pen/known.jpg": (2, 1), "same.jpg": (2, 1), "stranger.jpg": (3, 0)})
    (query / "notes.txt").write_text("not a photo")
    (query / ".DS_Store").touch()
    (query / "pen" / "loop").symlink_to(query)

    assert "2 of 2 files, for 2 animals" in site.run("enroll", herd, *MUZZLES).stdout
    lines = site.identify(query, *MUZZLES)
    assert [(line["file"], line["decision"], line["animal"]) for line in lines] == [
        ("notes.txt", "refused", None),
        ("pen/known.jpg", "match", "[b]018"),
        ("same.jpg", "match", "[b]018"),
        ("stranger.jpg", "new", None),
    ]
    assert (lines[0]["box"], lines[1]["box"], lines[1]["box_score"]) == (None, [0, 0, 1, 1], 1)
    assert lines[3]["group"]
    assert [candidate["animal"] for candidate in lines[1]["candidates"]] == ["[b]018", "017"]
    assert site.identify(query, *MUZZLES) == lines
    assert "[b]018" in site.run("identify", query / "same.jpg", *MUZZLES).stdout
    assert site.processes() == []


def test_serve_keeps_services_private_and_survives_their_deaths_and_its_own(site, tmp_path):
    site.env["TZ"] = "Pacific/Auckland"
    link = site.serve()
    assert link
    listening = set()
    for process in site.processes():
        with suppress(psutil.NoSuchProcess):  # PostgreSQL has one for each connection
            listening |= {connection.laddr for connection in process.net_connections() if not connection.raddr}
    assert listening == {("127.0.0.1", site.port)}
    assert "already serving" in site.run("serve", status=1).stderr

    api = site.api()
    assert api.get(f"{site.url}/api/v1/herds/1/").json()["time_zone"] == "Pacific/Auckland"
    batch = api.post(f"{site.url}/api/v1/batches/", json={"purpose": "identify", "cropped": True}).json()["id"]
    batch_url = f"{site.url}/api/v1/batches/{batch}/"
    for shot in range(20):
        api.post(f"{batch_url}files/", files={"file": (f"{shot}.jpg", muzzle_photo(1, shot))}).raise_for_status()
    for service in ("worker", "redis", "postgres"):
        os.kill(site.pid(service), signal.SIGKILL)
    wait_for(site.is_healthy)
    wait_for(lambda: api.get(batch_url).json()["progress"]["waiting"] == 0)
    assert api.get(f"{site.url}/api/v1/sightings/").json()["count"] == 20

    postgres = site.pid("postgres")
    site.server.kill()
    site.server.wait()
    assert site.serve() == link
    assert site.pid("postgres") == postgres
    assert site.stop() == 0
    assert site.processes() == []


def test_it_starts_after_a_power_cut(site):
    site.serve()
    site.server.kill()
    site.kill_services()
    site.server.wait()
    assert site.run("token", "robot").stdout.startswith("herdid_")


def test_existing_servers_are_used_and_left_running(site):
    with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as database:
        database.execute("CREATE DATABASE external")
        site.env["DATABASE_URL"] = os.environ["DATABASE_URL"].removesuffix("postgres") + "external"
        site.env["REDIS_URL"] = os.environ["REDIS_URL"] + "?db=3"
        assert '"Demo herd" has 12 drawn animals' in site.run("demo").stdout
        assert '"Demo herd 2"' in site.run("demo").stdout
        assert "--herd: Demo herd, Demo herd 2" in site.run("token", "robot", status=1).stderr
        assert not (site.data_dir / "postgres").exists()
    with psycopg.connect(site.env["DATABASE_URL"]) as database:
        statuses = dict(database.execute("SELECT status, count(*) / 2 FROM recognition_sighting GROUP BY 1"))
    assert (statuses["confirmed"], statuses["match"], statuses["new"] + statuses["unsure"]) == (24, 18, 7)


def test_an_unreachable_database_is_explained(site, tmp_path):
    site.env["DATABASE_URL"] = f"postgresql:///herdid?host={tmp_path}"
    complaint = site.run("token", "robot", status=1).stderr
    assert "database is not usable" in complaint
    assert "Traceback" not in complaint


def test_the_wheel_holds_every_file_of_the_product(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=CHECKOUT, check=True
    )
    shipped = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    folders = [path.parent for path in CHECKOUT.glob("*/__init__.py") if path.parent.name != "tests"]
    files = [path for folder in [*folders, CHECKOUT / "templates"] for path in folder.rglob("*.*")]
    assert {path.relative_to(CHECKOUT).as_posix() for path in files if path.suffix != ".pyc"} <= shipped


def test_migrations_match_the_models(db, capsys):
    call_command("makemigrations", check=True, dry_run=True)
    assert "No changes" in capsys.readouterr().out


def test_boxes_in_a_detector_that_survives_its_trainers_death_and_boxes_out(site, tmp_path):
    (tmp_path / "in.zip").write_bytes(zipped(yolo_dataset(range(5))).read())
    assert "Imported 5 boxes on 5 photos" in site.run("import-boxes", tmp_path / "in.zip", "--trait", "face").stdout

    command = [site.program, "train", "detector", "--trait", "face"]
    training = subprocess.Popen(command, env=site.env, stdout=subprocess.PIPE, text=True)
    wait_for(lambda: [each for each in site.processes() if "run_training" in each.info["cmdline"]])[0].kill()
    assert "face-quick-1 is live" in training.communicate(timeout=300)[0]

    photo, box = scene(50)
    (tmp_path / "new.jpg").write_bytes(photo)
    assert Box(*site.identify(tmp_path / "new.jpg", "--trait", "face")[0]["box"]).iou(box) > 0.6
    site.run("export-boxes", tmp_path / "out", "--format", "voc")
    assert "5 boxes were already here" in site.run("import-boxes", tmp_path / "out", "--trait", "face").stdout
    assert "exists already" in site.run("export-boxes", tmp_path / "out", status=1).stderr
