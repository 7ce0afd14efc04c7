import io
import json

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

from annotation.datasets import exporting
from herd.models import Herd
from recognition.models import Label
from tests.farm import Farm, scene, side_by_side, yolo_dataset, yolo_line

TRIANGLE = "0 0.1 0.2 0.5 0.3 0.2 0.8\n"


def labels_of(herd):
    labels = Label.objects.filter(labeling__herd=herd, is_deleted=False)
    return sorted((np.round(label.corners, 6).tolist(), np.round(label.polygon or [], 6).tolist()) for label in labels)


@pytest.fixture
def labeled(farm):
    sideways, box = scene(2, orientation=6)
    files = {
        "a/IMG.jpg": scene(1)[0],
        "a/IMG.txt": TRIANGLE + yolo_line(box),
        "b/IMG.jpg": sideways,
        "b/IMG.txt": yolo_line(box),
    }
    farm.import_boxes(files | {"empty.jpg": scene(3)[0], "empty.txt": ""})
    return farm


@pytest.mark.parametrize("format", exporting.FORMATS)
def test_a_round_trip_changes_nothing(labeled, format):
    before, exported = labels_of(labeled.herd), dict(exporting.export_boxes(labeled.herd, "face", format))
    again = labeled.import_boxes(exported)
    assert (again.photos, again.boxes, again.already_here, again.problems) == (3, 0, 3, [])
    assert (labels_of(labeled.herd), labeled.herd.media.count()) == (before, 3)

    other = Farm(Herd.objects.create(name="Other"))
    assert other.import_boxes(exported).unfinished == 0
    assert labels_of(other.herd) == ([(corners, []) for corners, _ in before] if format == "voc" else before)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exports_are_upright_for_tools_that_ignore_the_flag(farm, orientation):
    photo, box = scene(1, orientation)
    farm.import_boxes({"a.jpg": photo, "a.txt": yolo_line(box)})
    exported = dict(exporting.export_boxes(farm.herd, "face", "yolo"))
    pixels = [np.asarray(Image.open(io.BytesIO(each)), float) for each in (next(iter(exported.values())), scene(1)[0])]
    assert np.abs(pixels[0] - pixels[1]).mean() < 3
    assert list(exported.values())[-1].startswith(b"1 ")  # faces are class 1, whatever else a herd has


def test_cocos_own_library_reads_the_export(labeled, tmp_path):
    exporting.write_folder(exporting.export_boxes(labeled.herd, "face", "coco"), tmp_path)
    dataset = COCO(tmp_path / "annotations.json")
    (triangle,) = [each for each in dataset.anns.values() if each["segmentation"]]
    assert triangle["bbox"] == pytest.approx([64, 96, 256, 288])
    assert dataset.annToMask(triangle).sum() == pytest.approx(0.115 * 640 * 480, rel=0.01)
    assert all((tmp_path / "images" / image["file_name"]).exists() for image in dataset.imgs.values())


def test_importing_adds_to_the_boxes_present_and_fills_no_review_queue(farm):
    files = yolo_dataset([1])
    farm.import_boxes(files)
    farm.import_boxes(files | {"labels/1.txt": TRIANGLE})
    farm.work()
    assert len(labels_of(farm.herd)) == 2
    assert not farm.herd.sightings.exists()


def test_an_imported_box_corrects_the_proposal_that_it_overlaps(farm):
    (seen,) = farm.identify(side_by_side(1), cropped=False)
    farm.import_boxes({"a.jpg": side_by_side(1), "a.txt": yolo_line(wider := seen.crop.box.grown(1.2))}, "muzzle")
    farm.work()
    assert farm.herd.sightings.get(pk=seen.pk).crop.corners == pytest.approx(wider)
    assert farm.herd.labelings.get().finished_at


def test_photos_with_bad_or_missing_labels_wait_in_the_queue(farm):
    files = yolo_dataset([1, 2]) | {"labels/2.txt": "0 9 9 9 9", "images/3.jpg": scene(3)[0]}
    result = farm.import_boxes(files | {"images/4.jpg": scene(4)[0][:4000], "labels/4.txt": ""})
    assert (result.photos, result.unfinished) == (3, 2)
    assert [problem.split(":")[0] for problem in result.problems] == ["labels/2.txt, line 1", "images/4.jpg"]


def test_labels_for_the_photo_lying_sideways_are_not_guessed_at(farm):
    shapes = [{"label": "x", "shape_type": "rectangle", "points": [[1, 1], [90, 90]]}]
    sideways = json.dumps({"imageWidth": 480, "imageHeight": 640, "shapes": shapes})
    result = farm.import_boxes({"a.jpg": scene(1, orientation=6)[0], "a.json": sideways})
    assert (result.boxes, result.unfinished) == (0, 1)
    assert "upright it is 640 by 480" in result.problems[0]


def test_names_in_a_zip_never_reach_the_disk(farm, tmp_path):
    photo, box = scene(1)
    assert farm.import_boxes({f"../../../..{tmp_path}/a.jpg": photo, f"{tmp_path}/a.txt": yolo_line(box)}).boxes == 1
    assert list(tmp_path.iterdir()) == []
    assert all(".." not in name for name, _ in exporting.export_boxes(farm.herd, "face", "voc"))
