from axe_playwright_python.sync_playwright import Axe

from tests.farm import muzzle_lane, video_of

PAGES = ["", "upload/?trait=ear", "review/", "review/likely/", "animals/", "animals/new/", "animals/spreadsheets/"]
PAGES += ["batches/", "roll-call/", "videos/", "videos/cameras/1/", "chute/", "check-up/", "changes/", "boxes/"]
PAGES += ["boxes/editor/", "retraining/", "settings/"]


def test_no_page_has_a_serious_fault_or_runs_off_a_phones_screen(page, site, tmp_path):
    site.run("demo")
    (tmp_path / "lane.mp4").write_bytes(video_of(muzzle_lane([1])))
    site.run("identify", tmp_path / "lane.mp4", "--trait", "muzzle", "--camera", "Race")
    first = {
        name: page.request.get(f"/api/v1/{name}/").json()["results"][-1]["id"]
        for name in ("animals", "batches", "videos")
    }
    own = [*PAGES, *(f"{name}/{pk}/" for name, pk in first.items()), f"animals/{first['animals']}/sheet/"]
    faults, axe = [], Axe()
    page.set_viewport_size({"width": 390, "height": 800})
    for address in [*(f"/herds/1/{each}" for each in own), "/account/", "/status/", "/login/"]:
        assert page.goto(address).ok
        found = axe.run(page).response["violations"]
        faults += [
            (address, each["id"], each["nodes"][0]["html"][:120])
            for each in found
            if each["impact"] in ("serious", "critical")
        ]
        faults += [(address, "too wide")] * (page.evaluate("document.documentElement.scrollWidth") > 390)
    assert faults == []
