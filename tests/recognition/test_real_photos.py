"""Behavior that only real photos can show. Accuracy itself is measured apart: see docs/accuracy.md."""

from collections import Counter

from PIL import ExifTags, Image

from recognition.models import Recognizer
from recognition.vision.boxes import Box
from tests.farm import encoded
from tests.shared_data import SHARED_DATA, needs_shared_data

pytestmark = needs_shared_data


def day_of(path):
    with Image.open(path) as image:
        return image.getexif().get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal][:10]


def contents(paths):
    return {f"{path.parent.name}/{path.name}": path.read_bytes() for path in paths}


def test_faces_enrolled_from_one_day_stay_unsure_on_later_days(farm):
    faces = SHARED_DATA / "cattle-face"
    enrolled = [path for path in sorted(faces.glob("enroll/*/*.jpg")) if day_of(path) == "2025:03:28"]
    later = [path for part in ("known", "strangers") for path in sorted(faces.glob(f"{part}/*/*.jpg"))[::3]]
    farm.run("enroll", contents(enrolled), traits=["face"])
    found = farm.run("identify", contents(path for path in later if day_of(path) > "2025:03:28"), traits=["face"])

    outcomes = Counter(result.sightings[0].status for result in found)
    assert not Recognizer.objects.get().calibration.scoring["across_days"]
    assert outcomes["new"] == 0
    assert outcomes["unsure"] >= 0.98 * len(found) > 200
    assert all(each.item.path.startswith(f"{each.sightings[0].animal}/") for each in found if each.sightings[0].animal)


def test_uncropped_muzzles_match_in_a_herd_of_two(farm):
    muzzles = SHARED_DATA / "muzzle-photos"
    tags = ["002", "006"]
    farm.run("enroll", contents(min(muzzles.glob(f"enroll/{tag}/*.jpg")) for tag in tags), cropped=False)
    known = [path for tag in tags for path in sorted(muzzles.glob(f"known/{tag}/*.jpg"))]
    strangers = sorted(muzzles.glob("strangers/*/*.jpg"))[::8]
    found = farm.run("identify", contents(known + strangers), cropped=False)
    expected = [path.parent.name for path in known] + [None] * len(strangers)
    assert [each.sightings[0].animal and each.sightings[0].animal.tag for each in found] == expected


def test_the_shipped_detector_finds_small_muzzles_and_nothing_in_other_scenes(farm):
    others = [*SHARED_DATA.glob("camera-files/[DId]*"), *sorted(SHARED_DATA.glob("pig-pen-boxes/train/images/*"))[::30]]
    assert {result.state for result in farm.run("identify", contents(others), cropped=False)} == {"nothing_found"}

    for path in sorted(SHARED_DATA.glob("muzzle-photos/strangers/*/*00.jpg"))[:4]:
        scenery = Image.open(SHARED_DATA / "camera-files" / "DSCN0010.jpg").resize((3000, 2250))
        scenery.paste(Image.open(path), (1800, 900))  # its muzzle is now under a tenth of the width
        (seen,) = farm.identify(encoded(scenery), cropped=False)
        assert seen.crop.box.clipped_to(Box(0.6, 0.4, 0.82, 0.7)) == seen.crop.box
