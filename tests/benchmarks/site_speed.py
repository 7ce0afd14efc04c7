"""Times the box editor in a real browser. Run this file with pytest -s."""

import statistics
import time

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from tests.browser.conftest import page  # noqa: F401
from tests.farm import encoded
from tests.shared_data import SHARED_DATA, needs_shared_data

pytestmark = needs_shared_data
MUZZLES = SHARED_DATA / "muzzle-photos"


def report(what, action, times=15):
    seconds = []
    for turn in range(times):
        began = time.monotonic()
        action(turn)
        seconds.append(time.monotonic() - began)
    median, p95, slowest = (f"{each * 1000:.0f} ms" for each in np.percentile(seconds, [50, 95, 100]))
    print(f"{what}: median {median}, p95 {p95}, slowest {slowest}")


def enlarged(path, megapixels):
    image = Image.open(path)
    scale = (megapixels * 1e6 / image.width / image.height) ** 0.5
    return encoded(image.resize((round(image.width * scale), round(image.height * scale))), quality=92)


def test_changing_photo_in_the_editor(page, site, tmp_path):  # noqa: F811
    (tmp_path / "batch").mkdir()
    for path in sorted(MUZZLES.glob("enroll/*/*00.jpg"))[:17]:
        (tmp_path / "batch" / path.name).write_bytes(enlarged(path, 24))
    site.run("identify", tmp_path / "batch", "--trait", "muzzle")
    page.goto("/herds/1/boxes/editor/")
    expect(page.locator("#list button").first).to_be_visible()
    until_painted = """async () => {
        const stage = document.getElementById("stage"), before = stage.dataset.photo, began = performance.now();
        stage.dispatchEvent(new KeyboardEvent("keydown", { key: "d", bubbles: true }));
        while (stage.dataset.photo === before) await new Promise(requestAnimationFrame);
        await new Promise(requestAnimationFrame);
        return performance.now() - began;
    }"""
    times = [page.wait_for_timeout(500) or page.evaluate(until_painted) for _ in range(15)]
    print(f"next 24 MP photo: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")
