"""Kills one of a real installation's services in the middle of its work, and checks that nothing is lost."""

import hashlib
import random
import threading
import time
from contextlib import suppress
from itertools import count

import psutil
import requests

from herdid.commands.drawing import muzzle_photo
from tests.farm import yolo_dataset, zipped
from tests.processes import wait_for

VICTIMS = ["worker", "web", "redis", "postgres"]
MOMENTS = ["upload", "batch", "merge", "training"]


class Ordeal:
    def __init__(self, site):
        site.serve()
        self.site, self.api, self.numbers = site, site.api(), count(1)
        self.acknowledged, self.decided, self.batches = {}, {}, []

    def call(self, method, path, **options):
        """As a patient client does: again, until there is an answer."""

        def answer():
            with suppress(requests.RequestException):
                reply = self.api.request(method, f"{self.site.url}/api/v1/{path}", timeout=60, **options)
                return [reply] * (reply.status_code < 500)

        return wait_for(answer)[0]

    def everything(self, path):
        page, found = {"next": True}, []
        for number in count(1):
            page = self.call("GET", path, params={"page": number, "page_size": 500}).json()
            found += page["results"]
            if not page["next"]:
                return found

    def run(self, victim, moment, seed):
        killer = threading.Timer(
            random.Random(seed).random() * {"upload": 0.15, "batch": 0.4, "merge": 0.12, "training": 3}[moment],
            self.kill,
            [victim, moment],
        )
        getattr(self, moment)(killer.start)
        killer.join()
        wait_for(self.site.is_healthy)

    def kill(self, victim, moment):
        leader = psutil.Process(self.site.pid("trainer" if (victim, moment) == ("worker", "training") else victim))
        for process in [*leader.children(recursive=True), leader]:
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def send(self, photos, purpose="identify", on_start=lambda: None):
        key = {"Idempotency-Key": str(next(self.numbers))}
        batch = self.call("POST", "batches/", json={"purpose": purpose, "cropped": True}, headers=key).json()["id"]
        self.batches.append(batch)
        on_start()
        for path, content in photos.items():
            assert (
                self.call("POST", f"batches/{batch}/files/", data={"path": path}, files={"file": content}).status_code
                == 201
            )
            self.acknowledged[batch, path] = hashlib.sha256(content).hexdigest()
        return batch

    def finish(self, batch):
        wait_for(lambda: self.call("GET", f"batches/{batch}/").json()["progress"]["waiting"] == 0)
        return self.everything(f"batches/{batch}/files/")

    def strangers(self):
        animal = 1000 + next(self.numbers)
        return {f"{shot}.jpg": muzzle_photo(animal, shot) for shot in range(6)}

    def upload(self, start):
        self.finish(self.send(self.strangers(), on_start=start))

    def batch(self, start):
        batch = self.send(self.strangers())
        start()
        self.finish(batch)

    def merge(self, start):
        pair = [next(self.numbers), next(self.numbers)]
        files = self.finish(
            self.send({f"{tag}/{shot}.jpg": muzzle_photo(tag, shot) for tag in pair for shot in range(2)}, "enroll")
        )
        sightings = [file["sightings"][0] for file in files]
        source, target = sightings[0]["animal_id"], sightings[-1]["animal_id"]
        start()
        time.sleep(0.03)
        # A repeat of one whose reply was lost is refused, since the two are one by then.
        self.call("POST", f"animals/{source}/merge/", json={"into": target})
        self.decided |= {each["id"]: target for each in sightings}
        assert self.call("GET", f"animals/{source}/").json()["id"] == target

    def training(self, start):
        if not self.call("GET", "trainings/").json()["count"]:
            self.call(
                "POST",
                "datasets/import/",
                data={"trait": "face"},
                files={"file": zipped(yolo_dataset(range(5))).read()},
            ).raise_for_status()
        training = self.call("POST", "trainings/", json={"trait": "face", "recipe": "quick"}).json()["id"]

        def state():
            return self.call("GET", f"trainings/{training}/").json()

        wait_for(lambda: state()["progress"] > 0)
        start()
        wait_for(lambda: state()["state"] not in ("queued", "running"), 300)
        assert state()["state"] == "done", state()

    def check(self):
        seen = {}
        for batch in self.batches:
            for file in self.finish(batch):
                (sighting,) = file["sightings"]
                original = self.call("GET", f"media/{sighting['media']}/original/").content
                seen[batch, file["path"]] = hashlib.sha256(original).hexdigest()
                assert file["state"] == "done"
        assert seen == self.acknowledged
        sightings = self.everything("sightings/")
        assert len(sightings) == len(self.acknowledged)
        for each in sightings:
            kinds = [decision["kind"] for decision in each["decisions"]]
            assert kinds
            assert each["decisions"][-1]["status"] == each["status"]
            if each["id"] in self.decided:
                assert (each["animal_id"], kinds) in [
                    (self.decided[each["id"]], ["enrolled", *more]) for more in ([], ["merged"])
                ]
        assert self.site.run("check").stdout.startswith("Every file is whole.")
        return len(sightings)
