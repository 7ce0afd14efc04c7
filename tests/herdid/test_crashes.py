import errno
import io
import os
import subprocess
import time

import pytest

from herd import files, limits
from herdid.commands.drawing import muzzle_photo
from recognition import uploads
from recognition.worker.steps import step
from tests.crashes import Ordeal
from tests.processes import Site


def test_nothing_is_lost_when_each_service_is_killed(site):
    ordeal = Ordeal(site)
    for seed, case in enumerate([("web", "upload"), ("worker", "batch"), ("redis", "batch"), ("postgres", "merge")]):
        ordeal.run(*case, seed)
    assert ordeal.check() == 22


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if os.geteuid() or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400m", "tmpfs", disk]).returncode:
        pytest.skip("a small disk can't be mounted here")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_refuses_uploads_and_loses_nothing(small_disk):
    with Site(small_disk / "data") as site:
        ordeal = Ordeal(site)
        batch = ordeal.send({f"{n}.jpg": muzzle_photo(n, 0) for n in range(30)})
        with pytest.raises(OSError, match="No space"), (small_disk / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(2**20))
        reply = ordeal.api.post(f"{site.url}/api/v1/batches/{batch}/files/", files={"file": muzzle_photo(99, 0)})
        assert reply.status_code >= 500
        time.sleep(10)
        (small_disk / "filler").unlink()
        site.stop()
        site.serve()
        assert ordeal.check() == 30


def test_an_upload_is_refused_before_the_disk_is_full(api, herd, monkeypatch):
    monkeypatch.setattr(limits, "RESERVED_BYTES", 10**18)
    batch = uploads.start_batch(herd, "identify")
    reply = api.post(f"/api/v1/batches/{batch.pk}/files/", {"file": io.BytesIO(muzzle_photo(1, 0))})
    assert (reply.status_code, herd.media.count()) == (507, 0)
    assert "disk is full" in reply.json()["detail"]


def test_a_full_disk_is_not_held_against_the_photo(farm, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    batch = farm.upload("identify", {"a.jpg": muzzle_photo(1, 0)})
    with monkeypatch.context() as patch:
        patch.setattr(files, "save_picture", full)
        for _ in range(5):
            with pytest.raises(OSError, match="No space"):
                step(farm.herd)
    farm.work()
    assert batch.items.get().jobs.get().state == "done"
