import io
import struct
import zlib
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from herd import files, photos
from herd.errors import Refused
from tests.farm import encoded
from tests.shared_data import SHARED_DATA, needs_shared_data

DUBLIN = ZoneInfo("Europe/Dublin")
CAMERA_FILES = SHARED_DATA / "camera-files"
NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 255, (40, 60, 3), np.uint8))


def read(path):
    with path.open("rb") as file:
        return photos.describe(file, DUBLIN), photos.decode(path, 500)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_opens_upright(tmp_path, format, orientation):
    stored = Image.new("RGB", (60, 40))
    stored.paste("white", (0, 0, 20, 20))
    stored.getexif()[ExifTags.Base.Orientation] = orientation
    stored.save(tmp_path / "photo", format, exif=stored.getexif())
    facts, image = read(tmp_path / "photo")
    upright = ImageOps.exif_transpose(stored)
    assert (facts.width, facts.height) == image.size == upright.size
    assert np.abs(np.asarray(image, float) - np.asarray(upright)).mean() < 5


@needs_shared_data
def test_every_still_camera_file_opens_at_its_stated_shape():
    stills = [path for path in CAMERA_FILES.iterdir() if path.suffix != ".mp4"]
    assert len(stills) >= 17
    for path in stills:
        facts, image = read(path)
        assert image.mode == "RGB"
        assert image.width / image.height == pytest.approx(facts.width / facts.height, rel=0.01), path.name
        assert np.asarray(image).std() > 10, path.name


@needs_shared_data
def test_a_turned_heic_is_turned_once_and_keeps_its_time():
    facts, _ = read(CAMERA_FILES / "arrow.heic")
    assert facts.height > facts.width
    assert facts.captured_at
    assert read(CAMERA_FILES / "DSCN0010.jpg")[0].captured_at == datetime(2008, 10, 22, 16, 28, 39, tzinfo=DUBLIN)


def test_sixteen_bit_gray_is_scaled_not_clipped(tmp_path):
    Image.fromarray(np.full((8, 8), 32896, np.uint16)).save(tmp_path / "gray.png")
    assert read(tmp_path / "gray.png")[1].getpixel((0, 0)) == (128, 128, 128)


@pytest.mark.parametrize(
    ("text", "offset", "expected"),
    [
        ("2025:07:01 12:00:00", "None", datetime(2025, 7, 1, 11, tzinfo=UTC)),
        ("2025-07-01T12:00:00\0", "+02:00", datetime(2025, 7, 1, 10, tzinfo=UTC)),
        ("0000:00:00 00:00:00", "", None),
        ("1970:01:01 00:00:07", "", None),
        ("    :  :     :  :  ", "", None),
    ],
)
def test_camera_times(text, offset, expected):
    assert photos.parse_camera_time(text, offset, DUBLIN) == expected


@given(st.text() | st.from_regex(r"\d{4}(:\d\d){5}"), st.text() | st.from_regex(r"[+-]\d\d:\d\d"))
def test_any_camera_time_is_a_real_time_or_none(text, offset):
    taken = photos.parse_camera_time(text, offset, DUBLIN)
    assert taken is None or taken.astimezone(UTC).year >= 2000


@given(st.sampled_from(["JPEG", "PNG", "WEBP", "TIFF", "HEIF"]), st.integers(0, 600), st.binary(min_size=1, max_size=6))
def test_a_damaged_file_opens_or_is_refused(tmp_path_factory, format, place, damage):
    content = bytearray(encoded(NOISE, format))
    content[place : place + len(damage)] = damage
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content)
    try:
        assert read(path)[1].mode == "RGB"
    except Refused as refusal:
        assert "photo" in str(refusal)


def test_too_many_pixels_are_refused_from_the_header():
    png = bytearray(encoded(NOISE, "PNG"))
    png[16:24] = struct.pack(">II", 20_000, 20_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    with pytest.raises(Refused, match="megapixels"):
        photos.describe(io.BytesIO(png), DUBLIN)


def test_pictures_made_for_browsers_carry_no_position(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    NOISE.save(tmp_path / "photo.jpg", exif=exif)
    files.save_picture(photos.decode(tmp_path / "photo.jpg", 60), tmp_path / "small.jpg", 60)
    assert b"Exif" in (tmp_path / "photo.jpg").read_bytes()
    assert b"Exif" not in (tmp_path / "small.jpg").read_bytes()
