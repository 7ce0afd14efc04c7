"""Times a real installation through the command, the browser and the API. Run this file with pytest -s."""

import statistics
import time

from PIL import Image
from playwright.sync_api import expect

from tests.browser.conftest import page  # noqa: F401
from tests.farm import encoded
from tests.shared_data import SHARED_DATA, needs_shared_data

pytestmark = needs_shared_data
MUZZLES = SHARED_DATA / "muzzle-photos"
BATCH = 2000


def report(what, action, times=15):
    seconds = []
    for turn in range(times):
        began = time.monotonic()
        action(turn)
        seconds.append(time.monotonic() - began)
    print(f"{what}: median {statistics.median(seconds) * 1000:.0f} ms, slowest {max(seconds) * 1000:.0f} ms")


def enlarged(path, megapixels):
    image = Image.open(path)
    scale = (megapixels * 1e6 / image.width / image.height) ** 0.5
    return encoded(image.resize((round(image.width * scale), round(image.height * scale))), quality=92)


def test_a_large_batch_then_pages_and_single_photos(page, site, tmp_path):  # noqa: F811
    report("enroll 94 photos by command", lambda _: site.run("enroll", MUZZLES / "enroll", "--trait", "muzzle"), 1)
    sources = sorted(MUZZLES.glob("[ks]*/*/*.jpg"))
    (tmp_path / "batch").mkdir()
    for number in range(BATCH):  # a byte after the image makes each a new file
        (tmp_path / "batch" / f"{number}.jpg").write_bytes(sources[number % len(sources)].read_bytes() + b"%d" % number)
    page.goto("/herds/1/upload/?purpose=identify")
    page.locator("#folder").set_input_files(tmp_path / "batch")
    page.get_by_role("button", name="Upload").click()
    report(f"send {BATCH}", lambda _: page.wait_for_url("**/batches/*/", timeout=0), 1)
    report("finish them", lambda _: page.locator("#working").wait_for(state="detached", timeout=0), 1)
    print(page.locator(".tabs").inner_text().split())

    pages = ["", "animals/", "review/", "boxes/", "boxes/grid/"]
    for address in [page.url, *(f"/herds/1/{each}" for each in pages), "/api/v1/sightings/"]:
        report(address, lambda _, address=address: page.request.get(address))
    api, photos = site.api(), [enlarged(path, 12) for path in sources[::18]]
    report(
        "identify 12 MP",
        lambda turn: api.post(f"{site.url}/api/v1/identify/", files={"file": photos[turn]}).raise_for_status(),
    )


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
