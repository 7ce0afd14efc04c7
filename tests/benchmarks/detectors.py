"""Trains a detector recipe on a YOLO dataset's train split, and scores it on the test split."""

import time
from pathlib import Path

import click

from herdid import paths
from recognition.vision import detector_training, yolo
from recognition.vision.detector import Detector
from recognition.vision.detector_metrics import measure
from tools.train_muzzle_detector import read_split


@click.command(help=__doc__)
@click.argument("dataset", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--recipe", default="quick", help="quick, or a YOLO, which starts from random weights.")
@click.option("--photos", type=int, help="Use only the first of the train split.")
@click.option("--minutes", default=3.0)
def main(dataset, recipe, photos, minutes):
    train, test = read_split(dataset / "train")[:photos], read_split(dataset / "test")
    began = time.monotonic()
    if recipe == "quick":
        spec, late = detector_training.plan(train), len(train) // 5
        *_, weights = detector_training.train_in_stages(spec, train[late:], train[:late], paths.weights_dir(), bool)
        finder = Detector(spec, weights, paths.weights_dir())
    else:
        spec = yolo.plan(recipe, train)
        finder = yolo.YoloDetector(spec, yolo.train(spec, train, {}, minutes, bool))
    trained = time.monotonic()
    found = [finder.find([photo.image])[0] for photo in test]
    each = (time.monotonic() - trained) / len(test)
    report = measure(found, [photo.boxes for photo in test], spec.threshold)
    figures = " ".join(f"{name} {value:.3g}" for name, value in report.items())
    click.echo(
        f"{dataset.name} {recipe} from {len(train)}: {trained - began:.0f} s, {each * 1000:.0f} ms each, {figures}"
    )


if __name__ == "__main__":
    main()
