"""Times review and records in a real installation. Run this file with pytest -s."""

import random
import statistics
import time

from tests.benchmarks.site_speed import report
from tests.browser.conftest import page  # noqa: F401
from tests.processes import write_photos

CROPPED = ["--trait", "muzzle", "--cropped"]


def test_registering_twenty_new_animals(page, site, tmp_path):  # noqa: F811
    site.run("enroll", write_photos(tmp_path / "herd", {f"{n}/a.jpg": (n, 0) for n in range(100, 130)}), *CROPPED)
    photos = random.Random(0).sample([(animal, shot) for animal in range(20) for shot in range(10)], 200)
    site.identify(write_photos(tmp_path / "new", {f"{i}.jpg": photo for i, photo in enumerate(photos)}), *CROPPED)
    page.goto("/herds/1/review/")
    times = []
    while page.locator("#tag").count():
        page.locator("#tag").fill(f"N{len(times)}")
        time.sleep(1)  # a person looks first
        with page.expect_navigation():
            page.keyboard.press("Enter")
        times.append(page.evaluate("performance.getEntriesByType('navigation')[0].toJSON()"))
    for moment in ("responseEnd", "domInteractive"):
        values = [each[moment] for each in times]
        print(
            f"{len(times)} decisions, {moment}: median {statistics.median(values):.0f} ms, slowest {max(values):.0f} ms"
        )
    api = site.api()
    first, second = (each["id"] for each in api.get(f"{site.url}/api/v1/animals/?search=N").json()["results"][:2])
    sighting = api.get(f"{site.url}/api/v1/sightings/?animal={first}").json()["results"][0]["id"]
    report(
        "compare",
        lambda _: api.get(f"{site.url}/api/v1/sightings/{sighting}/compare/?animal={second}").raise_for_status(),
    )
    merge = {"into": second, "preview": True}
    report("merge", lambda _: api.post(f"{site.url}/api/v1/animals/{first}/merge/", json=merge).raise_for_status())


def test_large_spreadsheets(page, site, tmp_path):  # noqa: F811
    for rows in (100, 20_000):
        lines = [
            f"{n},982{n:012},F,2020-01-{1 + n % 28:02},{n // 2},Pen {n % 9},{300 + n % 200}" for n in range(1, rows + 1)
        ]
        (tmp_path / "herd.csv").write_text("\n".join(["Tag,EID,Sex,DOB,Dam,Group,Weight", *lines]))
        report(f"import {rows} rows", lambda _: site.run("import-animals", tmp_path / "herd.csv"), 1)
    report("export XLSX", lambda _: site.run("export-animals", tmp_path / "herd.xlsx"), 1)
    report("import it again", lambda _: site.run("import-animals", tmp_path / "herd.xlsx"), 1)
    pages = [
        f"/herds/1/{each}"
        for each in ("", "animals/", "animals/?q=1234", "roll-call/", "roll-call/?group=1", "check-up/")
    ]
    lists = [
        f"/api/v1/{each}"
        for each in ("animals/", "animals/?tag=77", "events/", "changes/", "icar/locations/herdid.herd/1/births")
    ]
    for address in pages + lists:
        report(address, lambda _, address=address: page.request.get(address, fail_on_status_code=True), 7)
