"""Runs the real pipeline inside the test's process and transaction."""

import io
from pathlib import Path

import pytest
from PIL import Image

from herd.models import Batch
from herdid.commands.drawing import muzzle_photo
from recognition import results, uploads
from recognition.worker.steps import step

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
needs_shared_data = pytest.mark.skipif(not SHARED_DATA.exists(), reason="the real photos in ../shared/data are absent")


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


class Farm:
    def __init__(self, herd):
        self.herd = herd

    def work(self):
        for _ in range(1000):
            if not step(self.herd):
                return
        raise AssertionError("the worker never ran out of work")

    def upload(self, purpose, files, traits=("muzzle",), cropped=True):
        batch = uploads.start_batch(self.herd, purpose, traits, cropped)
        for path, content in files.items():
            uploads.upload(batch, path, io.BytesIO(content))
        return batch

    def run(self, purpose, files, **options):
        batch = self.upload(purpose, files, **options)
        self.work()
        return results.file_results(batch.items.all())

    def enroll(self, *animals, shots=1):
        files = {f"{animal}/{shot}.jpg": muzzle_photo(animal, shot) for animal in animals for shot in range(shots)}
        self.run(Batch.Purpose.ENROLL, files)
        return [self.herd.animals.get(tag=str(animal)) for animal in animals]

    def identify(self, *photos, **options):
        """The sightings in photos given as bytes, or as a drawn animal's number and shot."""
        contents = [photo if isinstance(photo, bytes) else muzzle_photo(*photo) for photo in photos]
        found = self.run(Batch.Purpose.IDENTIFY, {f"{i}.jpg": each for i, each in enumerate(contents)}, **options)
        return [sighting for result in found for sighting in result.sightings]


def fresh(*records):
    for record in records:
        record.refresh_from_db()
    return records if len(records) > 1 else records[0]
