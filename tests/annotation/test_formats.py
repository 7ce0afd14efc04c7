import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.datasets import exporting, reading
from annotation.datasets.shapes import LabeledImage, Shape
from annotation.datasets.source import Source
from herd.errors import Refused
from recognition.vision.boxes import WHOLE, Box
from tests.farm import zipped

BOX = pytest.approx((0.1, 0.2, 0.5, 0.8))
COCO = {
    "categories": [{"id": 3, "name": "pig"}],
    "images": [{"id": 0, "file_name": "a.jpg", "width": 200, "height": 100}],
}
VOC = """<annotation><filename>old name.jpg</filename><size><width>200</width><height>100</height></size>
<object><name>pig</name><bndbox><xmin>21</xmin><ymin>21</ymin><xmax>100</xmax><ymax>80</ymax></bndbox></object>
{}</annotation>"""
LABELME = {"imagePath": "..\\images\\a.jpg", "imageWidth": 200, "imageHeight": 100}
edges = st.lists(st.integers(0, 100), min_size=2, max_size=2, unique=True).map(sorted)
shapes = st.builds(lambda x, y: Shape("face", Box(x[0] / 100, y[0] / 100, x[1] / 100, y[1] / 100)), edges, edges)
json_values = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=8),
    max_leaves=10,
)


def read(files):
    return reading.read(Source.from_zip(zipped({"images/a.jpg": b"", **files})))


def boxes(dataset):
    return [shape.box for image in dataset.images for shape in image.shapes]


@pytest.mark.parametrize(
    "text",
    [
        "0 0.3 0.5 0.4 0.6",
        "\ufeff\r\n0\t0.3\t0.5\t0.4\t0.6\r\n\r\n",
        "0,0.3,0.5,0.4,0.6",
        "0;0,3;0,5;0,4;0,6\n;;;;",
        "0 0,3 0,5 0,4 0,6",
        "Pen 4 labels\nclass x y w h\n0.0 .3 5e-1 0.4 0.6 0.93  # with a confidence",
        "0 0.1 0.2 0.5 0.3 0.2 0.8",
    ],
)
def test_yolo_lines_as_people_save_them(text):
    dataset = read({"Labels/A.TXT": text, "README.roboflow.txt": "words", "train.txt": "images/a.jpg"})
    assert (boxes(dataset), dataset.problems) == ([BOX], [])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("0 60 50 80 60", "pixels"),
        ("0 0.3 0.5", "four numbers"),
        ("0 0.3 0.5 nan 0.6", "not a number"),
        ("7 0.3 0.5 0.4 0.6", "no class 7"),
        ("0 0.3 0.5 0 0.6", "no width"),
        ("0 0.1 0.2 0.5 0.3 0.2 0.8 0.4", "polygon"),
    ],
)
def test_a_bad_yolo_line_is_reported_by_file_and_line(line, cause):
    dataset = read({"data.yaml": "names: [pig]", "labels/a.txt": f"0 0.3 0.5 0.4 0.6\n\n{line}"})
    (problem,) = dataset.problems
    assert problem.startswith("labels/a.txt, line 3: ")
    assert cause in problem
    assert (boxes(dataset), dataset.images[0].is_sound) == ([BOX], False)


def test_equal_names_in_two_splits_stay_apart():
    files = {f"{split}/{part}": "" for split in ("train", "val") for part in ("images/b.jpg", "labels/b.txt")}
    assert [image.path for image in read(files).images] == ["train/images/b.jpg", "val/images/b.jpg"]
    assert "could belong" in read({"x/b.jpg": "", "y/b.jpg": "", "b.txt": ""}).problems[0]


def test_coco_boxes_and_polygons():
    good = {"image_id": 0, "category_id": 3, "bbox": [20, 20, 80, 60], "segmentation": [[20, 20, 100, 30, 40, 80]]}
    dataset = read({"x.json": json.dumps(COCO | {"annotations": [good, good | {"category_id": 9}]})})
    assert boxes(dataset) == [BOX]
    assert dataset.images[0].shapes[0].polygon == [[0.1, 0.2, 0.5, 0.3, 0.2, 0.8]]
    assert dataset.problems == ["x.json, annotation 2: There is no category with id 9."]
    assert read({"x.json": '{\n"images": [,'}).problems == ["x.json, line 2: This is not valid JSON."]


def test_voc_counts_pixels_from_one():
    dataset = read({"Annotations/a.xml": VOC.format("<object><name>pig</name></object>")})
    assert boxes(dataset) == [BOX]
    assert dataset.problems[0].startswith("Annotations/a.xml, line 3: ")


def test_voc_entities_are_not_resolved(tmp_path):
    (tmp_path / "private").write_text("private")
    declaration = f'<!DOCTYPE a [<!ENTITY x SYSTEM "file://{tmp_path}/private">]>'
    assert read({"a.xml": declaration + VOC.format("").replace("pig", "&x;")}).images[0].shapes[0].name == ""


def test_labelme_shapes():
    drawn = [
        {"label": "pig", "shape_type": "rectangle", "points": [[100, 80], [20, 20]]},
        {"label": "pig", "points": [[20, 20], [100, 30], [40, 80]]},
        {"label": "pig", "shape_type": "circle", "points": [[100, 50], [100, 70]]},
        {"label": "eye", "shape_type": "point", "points": [[1, 1]]},
    ]
    assert boxes(read({"a.json": json.dumps(LABELME | {"shapes": drawn})})) == [BOX, BOX, (0.4, 0.3, 0.6, 0.7)]


def test_labelme_may_hold_the_image():
    document = LABELME | {"shapes": [], "imageData": base64.b64encode(b"pixels").decode()}
    source = Source.from_zip(zipped({"b.json": json.dumps(document)}))
    assert reading.image_content(source, reading.read(source).images[0]) == b"pixels"


@pytest.mark.parametrize(
    ("names", "asked", "expected"),
    [
        ("[pig, pig]", [], {"pig"}),
        ("[Head, muzzle]", [], {"Head"}),
        ("[cow, no]", ["NO"], {"no"}),
        ("[cow, calf]", [], None),
        ("[muzzle, muzzle]", [], None),
    ],
)
def test_which_class_is_the_trait(names, asked, expected):
    dataset = read({"data.yaml": f"names: {names}", "a.txt": "0 .5 .5 .2 .2\n1 .5 .5 .4 .4"})
    if expected:
        assert reading.classes_for(dataset, "face", asked)[0] == expected
    else:
        with pytest.raises(Refused, match="Say which class"):
            reading.classes_for(dataset, "face", asked)


def test_a_zip_that_expands_without_bound_is_refused_unread():
    with pytest.raises(Refused, match="expand"):
        Source.from_zip(zipped({f"{part}.txt": bytes(30_000_000) for part in range(8)}))


@given(st.sampled_from(list(exporting.FORMATS)), st.lists(shapes, max_size=5))
def test_what_is_written_reads_back(format, written):
    dataset = read(dict(exporting.FORMATS[format].write([LabeledImage("a.jpg", (300, 200), written)])))
    assert dataset.problems == []
    assert [(shape.name, shape.box) for shape in dataset.images[0].shapes] == [
        ("face", pytest.approx(shape.box, abs=1e-7)) for shape in written
    ]


@given(st.text("0123456789 .,;-e\nx#", max_size=60), json_values, json_values)
def test_any_label_gives_a_box_inside_the_image_or_a_problem(text, first, second):
    annotation = {"image_id": 0, "category_id": 3, "bbox": first, "segmentation": second}
    files = {
        "a.txt": text,
        "a.xml": VOC.format("").replace("21", text),
        "a.json": json.dumps(LABELME | {"shapes": [{"label": "x", "points": first}, second]}),
        "b.json": json.dumps(COCO | {"annotations": [annotation, first]}),
    }
    for box in boxes(read(files)):
        assert box.area > 0
        assert box.clipped_to(WHOLE) == box


@pytest.mark.parametrize("text", ["not labels at all", "pig 10 20 30 40\n0 0.3 0.5 0.4 0.6"])
def test_what_only_looks_like_a_title_is_not_passed_over(text):
    assert read({"a.txt": text}).problems[0].startswith("a.txt, line 1: ")
