import io
import re
import socket

import pytest
import torch
from PIL import Image, UnidentifiedImageError
from safetensors.torch import load_file

from herd.errors import Conflict, Refused
from herdid import paths
from recognition import results, trainings
from recognition.models import Training
from recognition.vision import backbones, detector_training
from recognition.vision.boxes import Box, Detection
from recognition.vision.detector_metrics import measure
from recognition.vision.specs import DetectorSpec
from recognition.worker import detectors
from tests.farm import encoded, scene, yolo_dataset


@pytest.fixture
def brief(monkeypatch):
    """A short schedule, for tests of what happens around training."""
    monkeypatch.setattr(detector_training, "effort", lambda *_: (16, 20))


@pytest.fixture
def no_network(monkeypatch):
    def refuse(*address, **_):
        attempts.append(address)
        raise OSError("no network in this test")

    attempts = []
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    return attempts


def checkpoint(content):
    file = io.BytesIO()
    torch.save(content, file)
    file.seek(0)
    return file


def test_ten_finished_photos_teach_a_detector_that_boxes_the_waiting_ones(farm, monkeypatch):
    monkeypatch.setattr(detector_training, "effort", lambda *_: (160, 200))  # the commands' tests take the full one
    field = Image.new("RGB", (640, 480), (100, 140, 80))
    for plank in [(0, 200, 640, 230), (0, 300, 640, 330), *((x, 150, x + 30, 420) for x in range(40, 640, 140))]:
        field.paste((120, 85, 50), plank)
    photos = {"animal": scene(50)[0], "fence": encoded(field)}
    waiting = farm.run("identify", photos, traits=["face"], cropped=False)
    farm.import_boxes(yolo_dataset(range(9)))
    assert not farm.herd.trainings.exists()
    farm.import_boxes(yolo_dataset([9]))
    first = farm.train()
    farm.work()

    animal, fence = results.file_results([result.item for result in waiting])
    assert (first.went_live, first.version.photos, first.version.report["photos"]) == (True, 10, 2)
    assert animal.sightings[0].crop.box.iou(scene(50)[1]) > 0.7
    assert fence.state == "nothing_found"


def test_a_worse_detector_stays_off_and_can_be_made_live_by_hand(farm, brief, monkeypatch):
    farm.import_boxes(yolo_dataset(range(5)), "muzzle")
    monkeypatch.setattr(detector_training, "effort", lambda *_: (4, 3))
    trainings.start(farm.herd, "muzzle")
    training = farm.train()
    assert (training.state, training.went_live) == ("done", False)
    assert farm.herd.recognizers.get().detector.is_shipped
    trainings.make_live(training.version)
    assert farm.herd.recognizers.get().detector == training.version


def test_a_successor_is_tested_on_photos_that_the_live_detector_never_saw(farm, brief):
    farm.import_boxes(yolo_dataset(range(10)))
    trainings.make_live(first := farm.train().version)
    farm.import_boxes(yolo_dataset(range(10, 20)))
    second = farm.train()
    assert set(second.version.tested_on).isdisjoint(first.trained_on)
    assert second.gain is not None


def test_cancelling_in_mid_training_leaves_no_detector(farm, brief, monkeypatch):
    farm.import_boxes(yolo_dataset(range(4)))
    training = trainings.start(farm.herd, "face")
    with pytest.raises(Conflict):
        trainings.start(farm.herd, "face")
    monkeypatch.setattr(detector_training, "effort", lambda *_: trainings.cancel(training) or (16, 20))
    assert (farm.train().state, trainings.detectors().filter(trait="face").count()) == ("cancelled", 0)


def test_too_few_boxes_are_refused(farm):
    farm.import_boxes(yolo_dataset(range(2)))
    with pytest.raises(Refused, match="at least 3"):
        trainings.start(farm.herd, "face")


@pytest.mark.parametrize(
    ("gains", "expected"), [((None, 0.0, 0.005), True), ((None, 0.2, 0.0), False), ((None, 0.0), False)]
)
def test_labels_have_stopped_helping_after_two_rounds_without_gain(herd, gains, expected):
    for number, gain in enumerate(gains, 1):
        Training.objects.create(herd=herd, trait="face", recipe="quick", state="done", photos=10 * number, gain=gain)
    assert trainings.has_plateaued(herd, "face") == expected


def test_figures_follow_their_definitions():
    first, second = Box(0, 0, 0.4, 0.4), Box(0.5, 0.5, 0.9, 0.9)
    found = [[Detection(first, 0.9), Detection(second.grown(0.8), 0.3)], [Detection(first, 0.1)]]
    report = measure(found, [[first, second], []], threshold=0.5)
    assert (report["precision"], report["recall"], report["ap50"]) == (1, 0.5, pytest.approx(1))
    assert report["ap75"] == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("recipe", ["yolov8n", "yolo26n"])
def test_yolo_trains_and_serves_without_touching_the_network(farm, no_network, recipe):
    farm.import_boxes(yolo_dataset(range(5)))
    trainings.start(farm.herd, "face", recipe, minutes=0.05, from_scratch=True)
    training = farm.train()
    assert training.state == "done", training.message
    trainings.make_live(training.version)
    (result,) = farm.run("identify", {"a.jpg": scene(50)[0]}, traits=["face"], cropped=False)
    assert result.state in ("done", "nothing_found")
    assert no_network == []
    with pytest.raises(UnidentifiedImageError):
        Image.open(io.BytesIO(b"Ultralytics would install a package to open this"))


def test_a_detector_learns_outlines_from_imported_polygons(farm):
    farm.import_boxes(yolo_dataset(range(5)))
    trainings.start(farm.herd, "face", "yolov8n-seg", minutes=0.01, from_scratch=True)
    assert "polygons" in farm.train().message

    diamond = "0 0.5 0.2 0.8 0.5 0.5 0.8 0.2 0.5"
    farm.import_boxes({name: diamond if ".txt" in name else each for name, each in yolo_dataset(range(5, 11)).items()})
    trainings.start(farm.herd, "face", "yolov8n-seg", minutes=0.02, from_scratch=True)
    version = farm.train().version
    assert 0 < version.photos <= 6

    weights = load_file(version.weights)  # seconds of training find nothing, so it is made to see something everywhere
    for name in weights:
        if re.search(r"cv[34]\.\d\.2\.bias|proto\.cv3\.bn\.bias", name):
            weights[name].fill_(5)
    (found,) = detectors.build(DetectorSpec(**version.spec), weights).find([Image.open(io.BytesIO(scene(1)[0]))])
    box, _, outline = found[0]
    assert (min(outline[::2]), max(outline[1::2])) == pytest.approx((box.x0, box.y1), abs=0.02)


def test_yolo_can_learn_from_the_quick_detectors_boxes(farm, monkeypatch):
    from recognition.vision import yolo

    counts, real = [], yolo._write_dataset
    monkeypatch.setattr(yolo, "_write_dataset", lambda *args: counts.append(real(*args)) or counts[0])
    farm.import_boxes(
        yolo_dataset(range(5)) | {f"images/{number}.jpg": scene(number)[0] for number in (7, 8)}, "muzzle"
    )
    trainings.start(farm.herd, "muzzle", "yolo11n", minutes=0.02, from_scratch=True, add_unlabeled=True)
    assert farm.train().state == "done"
    assert counts == [4 + 2]


def test_without_coco_weights_it_says_so_and_offers_teaching(farm, monkeypatch, tmp_path):
    monkeypatch.setattr(paths, "weights_dir", lambda: tmp_path)
    monkeypatch.setattr(backbones, "hf_hub_download", lambda *_, **__: 1 / 0)
    farm.run("identify", {"a.jpg": scene(1)[0]}, traits=["body"], cropped=False)
    training = farm.train()
    assert (training.recipe, training.state) == ("coco", "failed")
    assert "drawing boxes" in training.message

    farm.import_boxes(yolo_dataset(range(5)), "body")
    trainings.start(farm.herd, "body", "yolov8n", minutes=0.001)
    message = farm.train().message
    assert "started from random weights" in message
    assert "too little to go live" in message


def test_a_given_coco_checkpoint_finds_only_the_herds_species(farm):
    from recognition.vision import yolo

    for favored, expected in [(18, "nothing_found"), (19, "done")]:  # sheep, then cattle
        network = yolo._network("yolov8n", 80)
        network.model[-1].cv3[2][-1].bias.data[favored] = 5  # sees that class everywhere
        trainings.start(farm.herd, "body", "coco", weights=checkpoint({"model": network.half()}))
        assert farm.train().went_live
        photo = encoded(Image.effect_noise((640, 32), favored))
        assert farm.run("identify", {"a.jpg": photo}, traits=["body"], cropped=False)[0].state == expected


def test_a_checkpoint_cannot_run_code(farm, tmp_path):
    class Payload:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    trainings.start(farm.herd, "body", "coco", weights=checkpoint({"model": Payload()}))
    assert "opened safely" in farm.train().message
    assert not (tmp_path / "ran").exists()
