import io
import os
import resource
import struct
import subprocess
import sys
import zipfile
import zlib
from dataclasses import replace
from uuid import uuid4

import pytest
from django.test import Client
from PIL import ExifTags, Image

from herd import accounts, animals, cameras, throttle
from herd.models import Role, User
from herdid.commands.drawing import muzzle_photo
from recognition import answers, uploads
from tests.farm import encoded, muzzle_lane, video_of

HOSTILE = ["<script>alert(1)</script>", "=1+1", "../x", '"><img src=x onerror=alert(1)>']


@pytest.fixture
def address():
    """Of its own, since Redis keeps its counts from test to test."""
    return {"REMOTE_ADDR": uuid4().hex}


def test_guessing_a_password_is_stopped_without_locking_its_owner_out(herd, address):
    accounts.create_owner(User(username="owner"))
    accounts.add_member(herd, "ann", "hay-bale-42", Role.VIEWER)
    guesser = Client(**address)
    for name in ("ann", "Ann") * 5:
        assert "correct username" in guesser.post("/login/", {"username": name, "password": "wrong"}).text
    assert "too many tries" in guesser.post("/login/", {"username": "ann", "password": "hay-bale-42"}).text
    assert Client().post("/login/", {"username": "ann", "password": "hay-bale-42"}).status_code == 302


def test_a_flood_of_requests_is_refused(db, address, monkeypatch):
    monkeypatch.setattr(throttle, "REQUESTS", replace(throttle.REQUESTS, most=3))
    replies = [Client(**address).get("/login/") for _ in range(4)]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 429]
    assert all("default-src 'self'" in reply["Content-Security-Policy"] for reply in replies)


def test_a_read_only_token_changes_nothing_and_tokens_go_with_their_member(herd, manager, api):
    reader = Client(headers={"Authorization": f"Bearer {accounts.issue_token(manager, 'reports', is_read_only=True)}"})
    assert reader.get("/api/v1/animals/").status_code == 200
    assert reader.post("/api/v1/animals/", {"tag": "1"}).status_code == 403
    api.delete(f"/api/v1/members/{manager.memberships.get().pk}/")
    accounts.set_role(herd, manager, Role.MANAGER)
    assert [client.get("/api/v1/animals/").status_code for client in (reader, api)] == [401, 401]


def test_djangos_deployment_check_is_clean_behind_tls():
    command = [sys.executable, "-m", "django", "check", "--deploy", "--fail-level", "WARNING"]
    done = subprocess.run(command, env=os.environ | {"HERDID_HTTPS": "1"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_no_derived_picture_tells_where_it_was_taken(farm, api):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (53, 20, 0)
    photo = encoded(Image.open(io.BytesIO(muzzle_photo(1, 0))), exif=exif, xmp=b"<GPSLatitude/>", comment="GPS 53 20")
    (seen,) = farm.identify(photo)
    pictures = [f"media/{seen.media_id}/{kind}" for kind in ("preview", "large")]
    for path in [*pictures, *(f"crops/{seen.crop.pk}/{kind}" for kind in ("picture", "portrait"))]:
        content = b"".join(api.get(f"/api/v1/{path}/").streaming_content)
        assert not Image.open(io.BytesIO(content)).getexif()
        assert b"GPS" not in content[:1000]


def test_names_stay_text_on_every_page_and_in_every_export(farm, manager, browser_of):
    herd, client, video = farm.herd, browser_of(manager), video_of(muzzle_lane([1]))
    herd.name = HOSTILE[0]
    herd.save()
    pages = [
        "",
        "animals/",
        "batches/",
        "review/",
        "roll-call/",
        "changes/",
        "settings/",
        "upload/",
        "videos/",
        "chute/",
    ]
    for number, text in enumerate(HOSTILE):
        animal, camera = (
            animals.register(herd, text, name=text, breed=text, notes=text, group=text),
            cameras.named(herd, text),
        )
        batch = uploads.start_batch(herd, "identify", cropped=True, name=text, camera=camera)
        uploads.upload(batch, text, io.BytesIO(muzzle_photo(number + 5, 0)))
        filmed = uploads.upload(batch, text, io.BytesIO(video)).media
        farm.work()
        seen = batch.items.first().media.sightings.get()
        answers.answer([seen], manager, animal)
        pages += [f"animals/{animal.pk}/{page}" for page in ("", "edit/", "sheet/", "photos/", "merge/")]
        pages += [
            f"batches/{batch.pk}/",
            f"sightings/{seen.pk}/",
            f"videos/{filmed.pk}/",
            f"videos/cameras/{camera.pk}/",
        ]
    for page in pages:
        html = client.get(f"/herds/{herd.pk}/{page}").text
        assert "&lt;script&gt;" in html, page
        assert "<script>alert" not in html, page
        assert "<img src=x" not in html, page
    for table in ("animals", "sightings", "roll-call", "passages"):
        text = b"".join(client.get(f"/api/v1/exports/{table}/").streaming_content).decode()
        assert ",=1+1" not in text
        assert "\n=1+1" not in text
    assert all(media.original.stem == media.sha256 for media in herd.media.all())


def png_claiming(width, height):
    def chunk(kind, content):
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(10**6))) + chunk(b"IEND", b"")


def test_under_a_memory_cap_a_200_megapixel_photo_opens_and_bombs_are_refused(tmp_path):
    Image.new("L", (16_320, 12_240), 90).save(tmp_path / "phone.jpg")
    (tmp_path / "bomb.png").write_bytes(png_claiming(60_000, 60_000))
    with (
        zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("xl/worksheets/sheet1.xml", "w") as sheet,
    ):
        for _ in range(600):
            sheet.write(b" " * 10**6)
    script = """
import django; django.setup()
from pathlib import Path
from herd import photos
from herd.errors import Refused
from herd.sheets import reading
print(photos.decode(Path("phone.jpg"), 960).size)
for attempt in (lambda: photos.decode(Path("bomb.png"), 960), lambda: reading.read(Path("bomb.xlsx").read_bytes())):
    try:
        attempt()
    except Refused as refusal:
        print(refusal)
"""
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (400 * 2**20,) * 2),
        capture_output=True,
        text=True,
    )
    opened, pixels, sheet = done.stdout.splitlines() or [done.stderr]
    assert (opened, pixels) == ("(1020, 765)", "The photo has more than 250 megapixels.")
    assert "too large" in sheet
