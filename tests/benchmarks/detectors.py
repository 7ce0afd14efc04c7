"""Trains a detector recipe on a YOLO dataset's train split, and scores it on the test split."""

import random
import statistics
import time
from pathlib import Path

import click
from safetensors.torch import load_file

from herd.photos import decode
from herdid import paths
from recognition.vision import detector_training, yolo
from recognition.vision.boxes import Box
from recognition.vision.detector import Detector
from recognition.vision.detector_metrics import measure
from recognition.vision.detector_views import _background
from recognition.vision.specs import DETECTORS, SHIPPED_WEIGHTS
from tools.train_muzzle_detector import read_split


@click.command(help=__doc__)
@click.argument("dataset", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--recipe", default="quick", help="quick, shipped, or a YOLO from random weights.")
@click.option("--photos", type=int, help="Use only the first of the train split.")
@click.option("--minutes", default=3.0)
def main(dataset, recipe, photos, minutes):
    train, test = read_split(dataset / "train")[:photos], read_split(dataset / "test")
    began = time.monotonic()
    if recipe == "shipped":
        name, spec, _ = DETECTORS["muzzle"]
        finder = Detector(spec, load_file(SHIPPED_WEIGHTS / f"{name}.safetensors"), paths.weights_dir())
    elif recipe == "quick":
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

    def boxed(images):
        return f"{sum(bool(spec.accepted(finder.find([image])[0])) for image in images)} of {len(images)}"

    # Scenery from the camera files, and parts of the test photos outside every box: hands, rails, pen floors.
    files = [path for path in sorted(dataset.parent.glob("camera-files/*")) if path.suffix not in (".mp4", ".JPG")]
    rng = random.Random(0)
    surroundings = [_background(photo, (320, 320), rng).image for photo in test[:40]]
    click.echo(
        f"  boxes in {boxed([decode(path, 640) for path in files])} other scenes, {boxed(surroundings)} surroundings"
    )
    if recipe == "shipped":
        for times in (2, 4, 6):
            far = [from_afar(photo, decode(files[1], 640), times, rng) for photo in test[:40]]
            report = measure([finder.find([image])[0] for image, _ in far], [boxes for _, boxes in far], spec.threshold)
            width = statistics.median(boxes[0].width for _, boxes in far)
            click.echo(
                f"  at {width:.0%} of the width: precision {report['precision']:.2f} recall {report['recall']:.2f}"
            )


def from_afar(photo, scenery, times, rng):
    canvas = scenery.resize((photo.image.width * times, photo.image.height * times))
    x, y = (rng.uniform(0, 1 - 1 / times) for _ in range(2))
    canvas.paste(photo.image, (round(x * canvas.width), round(y * canvas.height)))
    return canvas, [box.placed_in(Box(x, y, x + 1 / times, y + 1 / times)) for box in photo.boxes]


if __name__ == "__main__":
    main()
