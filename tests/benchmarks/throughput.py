"""Photos a second beside the stock pipeline, the time for one photo, memory, and start-up."""

import os
import random
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psutil
import pytest

from tests.benchmarks.site_speed import MUZZLES, enlarged, report
from tests.processes import Site, wait_for
from tests.shared_data import SHARED_DATA, needs_shared_data

pytestmark = needs_shared_data
LONG_BATCH = int(os.environ.get("LONG_BATCH", "2000"))
MUZZLE = ["--trait", "muzzle"]


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Every test photo of muzzle-photos, a third of them strangers', enlarged to 12 MP."""
    folder, sources = tmp_path_factory.mktemp("photos"), sorted(MUZZLES.glob("[ks]*/*/*.jpg"))
    random.Random(0).shuffle(sources)
    with ThreadPoolExecutor() as threads:
        for number, content in enumerate(threads.map(lambda path: enlarged(path, 12), sources)):
            (folder / f"{number:04}.jpg").write_bytes(content)
    return folder


@contextmanager
def enrolled(folder):
    with Site(folder / "data") as site:
        site.serve()
        site.run("enroll", MUZZLES / "enroll", *MUZZLE)
        yield site


def send(site, api, contents):
    """Three at a time, as the upload page does. Returns a function that tells how many files wait."""
    batches = f"{site.url}/api/v1/batches/"
    batch = batches + api.post(batches, json={"purpose": "identify"}).json()["id"]
    with ThreadPoolExecutor(3) as threads:
        for reply in threads.map(
            lambda each: api.post(f"{batch}/files/", files={"file": (str(each[0]), each[1]())}), enumerate(contents)
        ):
            reply.raise_for_status()
    return lambda: api.get(f"{batch}/").json()["progress"]["waiting"]


@contextmanager
def peak_memory(site):
    """Proportional set size, so that what processes share counts once."""
    peak, is_over = [0], threading.Event()

    def watch():
        while not is_over.wait(5):
            with suppress(psutil.Error):
                processes = {*site.processes(), psutil.Process(site.server.pid)}
                sizes = sorted(each.memory_full_info().pss // 10**6 for each in processes)
                peak[:] = max(peak, sizes, key=sum)

    threading.Thread(target=watch, daemon=True).start()
    yield peak
    is_over.set()


def test_photos_a_second(photos, tmp_path_factory):
    paths, seconds = sorted(photos.iterdir()), {}
    stock = subprocess.run(
        [sys.executable, "-m", "tests.benchmarks.stock_pipeline", photos], capture_output=True, check=True
    )
    seconds["stock"] = float(stock.stdout.split()[-1])
    with enrolled(tmp_path_factory.mktemp("command")) as site:
        began = time.monotonic()
        print(Counter(line["decision"] for line in site.identify(photos, *MUZZLE)))
        seconds["command"] = (time.monotonic() - began) / len(paths)
    with enrolled(tmp_path_factory.mktemp("http")) as site:
        api, began = site.api(), time.monotonic()
        waiting = send(site, api, [path.read_bytes for path in paths])
        wait_for(lambda: not waiting(), 900)
        seconds["HTTP"] = (time.monotonic() - began) / len(paths)
    print(f"{len(paths)} photos of {sum(path.stat().st_size for path in paths) / len(paths) / 1e6:.1f} MB")
    for name, each in seconds.items():
        print(f"{name}: {1000 * each:.0f} ms a photo, {seconds['stock'] / each:.2f} times the stock pipeline")


def test_one_photo_and_memory(photos, tmp_path):
    paths, small = iter(sorted(photos.iterdir())), sorted(MUZZLES.glob("[ks]*/*/*.jpg"))
    with enrolled(tmp_path) as site:
        api = site.api()

        def identify(_):
            reply = api.post(f"{site.url}/api/v1/identify/", files={"file": next(paths).read_bytes()})
            assert reply.status_code == 200

        report("one photo", identify, 60)
        training = api.post(
            f"{site.url}/api/v1/trainings/", json={"trait": "muzzle", "kind": "encoder", "recipe": "default"}
        )
        address = f"{site.url}/api/v1/trainings/{training.json()['id']}/"
        wait_for(lambda: api.get(address).json()["losses"], 300)
        report("one photo during a training", identify, 40)
        api.post(f"{address}cancel/").raise_for_status()
        wait_for(lambda: not any("run_training" in (each.info["cmdline"] or ()) for each in site.processes()))

        with peak_memory(site) as peak:  # a byte after the image makes each a new file
            began = time.monotonic()
            waiting = send(
                site, api, [lambda n=n: small[n % len(small)].read_bytes() + b"%d" % n for n in range(LONG_BATCH)]
            )
            report(f"one photo during a batch of {LONG_BATCH}", identify, 40)
            assert waiting()
            wait_for(lambda: time.sleep(2) or not waiting(), 3600)
        print(f"the batch took {time.monotonic() - began:.0f} s, with {sum(peak)} MB at the peak:", peak)

        site.stop()
        report("restart until the site answers", lambda _: site.serve(), 1)
        report("and then until a photo is named", identify, 1)
        report("--help", lambda _: site.run("--help"), 5)


@pytest.mark.parametrize(("name", "trait"), [("cattle-face", "face"), ("cattle-coat", "body")])
def test_other_traits(site, name, trait):
    site.serve()
    site.run("enroll", SHARED_DATA / name / "enroll", "--trait", trait, "--cropped")
    began = time.monotonic()
    lines = site.identify(SHARED_DATA / name / "known", "--trait", trait, "--cropped")
    print(f"{name}: {1000 * (time.monotonic() - began) / len(lines):.0f} ms a photo")
