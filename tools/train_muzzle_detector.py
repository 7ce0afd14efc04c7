"""Trains the shipped muzzle detector on a YOLO dataset's train split, and scores it on the test split."""

from pathlib import Path

import click
from PIL import Image
from safetensors.torch import save_file

from herdid import paths
from recognition.vision.boxes import Box
from recognition.vision.detector import Detector
from recognition.vision.detector_training import train_head
from recognition.vision.detector_views import Labeled
from recognition.vision.specs import DETECTORS, SHIPPED_WEIGHTS

CREDIT = "Trained on NewCowMuzzle by fashol (Roboflow Universe), CC BY 4.0"


def read_split(folder: Path) -> list[Labeled]:
    photos = []
    for path in sorted((folder / "images").iterdir()):
        rows = [map(float, line.split()[1:]) for line in (folder / "labels" / f"{path.stem}.txt").open()]
        boxes = [Box(x - w / 2, y - h / 2, x + w / 2, y + h / 2) for x, y, w, h in rows]
        photos.append(Labeled(Image.open(path).convert("RGB"), boxes))
    return photos


@click.command(help=__doc__)
@click.argument("dataset", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(dataset: Path) -> None:
    spec = DETECTORS["muzzle"]
    weights = train_head(spec, read_split(dataset / "train"), paths.weights_dir(), views=6400, epochs=6)
    save_file(weights, SHIPPED_WEIGHTS / f"{spec.name}.safetensors", metadata={"credit": CREDIT})

    detector = Detector(spec, weights, paths.weights_dir())
    hits = drawn = expected = 0
    for image, boxes in read_split(dataset / "test"):
        (found,) = detector.find([image])
        hits += sum(any(box.iou(detection.box) >= 0.5 for detection in found) for box in boxes)
        drawn, expected = drawn + len(found), expected + len(boxes)
    click.echo(f"{hits} of {expected} boxes found at IoU 0.5, with {drawn - hits} false ones")


if __name__ == "__main__":
    main()
