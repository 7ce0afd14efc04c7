"""Trains the shipped muzzle detector on a YOLO dataset's train split, and scores it on the test split."""

from pathlib import Path

import click
from PIL import Image
from safetensors.torch import save_file

from herdid import paths
from recognition.vision.boxes import Box
from recognition.vision.detector import Detector
from recognition.vision.detector_metrics import measure
from recognition.vision.detector_training import HeadTrainer
from recognition.vision.detector_views import Labeled
from recognition.vision.specs import DETECTORS, SHIPPED_WEIGHTS

VIEWS, STEPS = 5200, 4000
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
    name, spec, _ = DETECTORS["muzzle"]
    photos = read_split(dataset / "train")
    trainer = HeadTrainer(spec, paths.weights_dir(), VIEWS, STEPS, on_progress=lambda _: None)
    trainer.note_typical(photos, most=len(photos))
    trainer.add_views(photos, VIEWS)
    weights = trainer.train(STEPS)
    save_file(weights, SHIPPED_WEIGHTS / f"{name}.safetensors", metadata={"credit": CREDIT})

    detector, test = Detector(spec, weights, paths.weights_dir()), read_split(dataset / "test")
    found = [detector.find([photo.image])[0] for photo in test]
    click.echo(measure(found, [photo.boxes for photo in test], spec.threshold))


if __name__ == "__main__":
    main()
