import os
import signal

import psutil
from playwright.sync_api import expect

from tests.farm import marking
from tests.processes import wait_for


def write_markings(folder, animals, shots):
    for animal in animals:
        (folder / str(animal)).mkdir(parents=True)
        for shot in shots:
            (folder / str(animal) / f"{shot}.jpg").write_bytes(marking(animal, shot))
    return folder


def test_a_killed_retraining_leaves_the_live_model_whole_and_begins_again(site, page, tmp_path):
    options = ["--trait", "face", "--cropped"]
    site.run("enroll", write_markings(tmp_path / "herd", range(1, 13), range(6)), *options)
    api = site.api()

    def training():
        return api.get(f"{site.url}/api/v1/trainings/").json()["results"][0]

    page.reload()
    page.get_by_role("link", name="Retrain now").click()
    page.get_by_text("Time and method").click()
    page.get_by_label("Minutes").fill("0.25")
    page.get_by_role("button", name="Retrain now").click()
    expect(page.get_by_role("img", name="Loss over time")).to_be_attached(timeout=120_000)
    trainer = psutil.Process(site.pid("trainer"))
    for process in [*trainer.children(recursive=True), trainer]:
        os.kill(process.pid, signal.SIGKILL)
    assert training()["state"] == "running"
    (line,) = site.identify(write_markings(tmp_path / "visit", [3], [9]), *options)
    assert len(line["candidates"]) == 5
    assert [each["is_live"] for each in api.get(f"{site.url}/api/v1/encoders/").json()["results"]] == [True]

    # Whether so short a training wins depends on the machine. tests/recognition has those that must.
    assert "better than face-stock-1" in wait_for(lambda: training()["message"], 600)
    page.get_by_role("link", name="face-default-2").click()
    expect(page.get_by_role("heading", name="Of 100 photos")).to_be_visible()
