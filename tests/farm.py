"""Runs the real pipeline inside the test's process and transaction."""

import io
import random
import tempfile
import zipfile

import cv2
import numpy as np
from django.utils import timezone
from PIL import ExifTags, Image, ImageOps

from annotation.datasets import importing
from annotation.datasets.source import Source
from herd.models import Batch, Herd
from herdid.commands.drawing import muzzle_photo
from recognition import answers, results, uploads
from recognition.vision.boxes import Box
from recognition.worker import trainer
from recognition.worker.steps import step
from tests import lanes


def encoded(image, format="JPEG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def side_by_side(*animals, shot=7, sizes=(400, 400)):
    """An uncropped photo of several drawn muzzles."""
    canvas = Image.new("RGB", (640 * len(animals), 640), (96, 128, 72))
    for index, (animal, size) in enumerate(zip(animals, sizes, strict=False)):
        muzzle = Image.open(io.BytesIO(muzzle_photo(animal, shot + index))).resize((size, size))
        canvas.paste(muzzle, (640 * index + 320 - size // 2, 320 - size // 2))
    return encoded(canvas, quality=92)


def scene(number, orientation=1):
    """A drawn animal somewhere in a field, and its box. The JPEG may be stored sideways, as phones do."""
    rng = random.Random(number)
    size = rng.randint(180, 300)
    x, y = rng.randint(0, 640 - size), rng.randint(0, 480 - size)
    image = Image.new("RGB", (640, 480), (rng.randint(60, 140), rng.randint(110, 160), rng.randint(50, 110)))
    image.paste(Image.open(io.BytesIO(muzzle_photo(number, 0))).resize((size, size)), (x, y))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = {6: 8, 8: 6}.get(orientation, orientation)  # the turn that undoes it
    image.info["exif"] = exif.tobytes()
    stored = ImageOps.exif_transpose(image)
    exif[ExifTags.Base.Orientation] = orientation
    return encoded(stored, exif=exif, quality=92), Box(x / 640, y / 480, (x + size) / 640, (y + size) / 480)


RESTLESS = {"degrees": 22, "shift": 20}  # more than the stock network bears, so that learning shows


def marking(animal, shot, degrees=15, shift=9):
    """A drawn blaze. Each shot has its own pose and shadow, and each pair of shots its own day."""
    rng, own = np.random.default_rng([animal, shot]), np.random.default_rng(animal)
    pattern = cv2.resize(own.normal(size=(6, 5)), (96, 128), interpolation=cv2.INTER_CUBIC) > 0
    pose = cv2.getRotationMatrix2D((48, 64), rng.uniform(-1, 1) * degrees, rng.uniform(0.85, 1.2))
    pose[:, 2] += rng.uniform(-1, 1, 2) * shift
    pixels = cv2.warpAffine(50 + 130.0 * pattern, pose, (96, 128), borderMode=cv2.BORDER_REPLICATE)
    pixels = pixels * cv2.resize(rng.uniform(0.6, 1.3, (3, 3)), (96, 128)) + rng.normal(
        0, rng.uniform(1, 25), (128, 96)
    )
    top = rng.integers(110)
    pixels[top : top + 18] = rng.uniform(0, 255)  # a rail
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = (
        f"2026:03:{1 + shot // 2:02} {8 + shot % 2:02}:00:00"
    )
    return encoded(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)), exif=exif, quality=90)


def yolo_line(box, index=0):
    return f"{index} {(box.x0 + box.x1) / 2} {(box.y0 + box.y1) / 2} {box.width} {box.height}\n"


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, content in files.items():
            writer.writestr(name, content)
    archive.seek(0)
    return archive


def yolo_dataset(numbers):
    files = {}
    for number in numbers:
        files[f"images/{number}.jpg"], box = scene(number)
        files[f"labels/{number}.txt"] = yolo_line(box)
    return files


def hill_farm():
    return Herd.objects.create(name="Hill Farm", time_zone="Pacific/Auckland")


class Farm:
    def __init__(self, herd):
        self.herd = herd

    def work(self):
        self.herd.labelings.exclude(sync_after=None).update(sync_after=timezone.now())
        for _ in range(1000):
            if not step(self.herd):
                return
        raise AssertionError("the worker never ran out of work")

    def upload(self, purpose, files, traits=("muzzle",), cropped=True, camera=None):
        batch = uploads.start_batch(self.herd, purpose, traits, cropped, camera=camera)
        for path, content in files.items():
            uploads.upload(batch, path, io.BytesIO(content))
        return batch

    def run(self, purpose, files, **options):
        batch = self.upload(purpose, files, **options)
        self.work()
        return results.file_results(batch.items.all())

    def import_boxes(self, files, trait="face", **options):
        return importing.import_boxes(self.herd, Source.from_zip(zipped(files)), trait, **options)

    def train(self):
        """Runs the queued training."""
        training = self.herd.trainings.get(state="queued")
        trainer.run(training.pk)
        return fresh(training)

    def enroll(self, *animals, shots=1):
        files = {f"{animal}/{shot}.jpg": muzzle_photo(animal, shot) for animal in animals for shot in range(shots)}
        self.run(Batch.Purpose.ENROLL, files)
        return [self.herd.animals.get(tag=str(animal)) for animal in animals]

    def enroll_markings(self, animals, shots=range(6), **pose):
        files = {f"{animal}/{shot}.jpg": marking(animal, shot, **pose) for animal in animals for shot in shots}
        self.run(Batch.Purpose.ENROLL, files, traits=["face"])

    def identify(self, *photos, **options):
        """The sightings in photos given as bytes, or as a drawn animal's number and shot."""
        contents = [photo if isinstance(photo, bytes) else muzzle_photo(*photo) for photo in photos]
        found = self.run(Batch.Purpose.IDENTIFY, {f"{i}.jpg": each for i, each in enumerate(contents)}, **options)
        return [sighting for result in found for sighting in result.sightings]


def register(sighting, tag, by, **options):
    answers.answer([sighting], by, tag=tag, **options)
    return sighting.herd.animals.get(tag=tag)


def fresh(*records):
    for record in records:
        record.refresh_from_db()
    return records if len(records) > 1 else records[0]


def muzzle_lane(animals, shot=3):
    """Frames of drawn muzzles that pass one after another, which the shipped detector finds."""
    passages = [(str(n), [Image.open(io.BytesIO(muzzle_photo(n, shot + pose))) for pose in range(2)]) for n in animals]
    return lanes.lane(passages, 0, (768, 576), length=0.5, is_calm=True, drops=0)


def video_of(frames, format="mp4", **options):
    with tempfile.NamedTemporaryFile() as file:
        lanes.write_video(file.name, frames, format=format, **options)
        return file.read()
