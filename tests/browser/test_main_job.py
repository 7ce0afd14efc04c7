import requests
from playwright.sync_api import expect

from herdid.commands.drawing import muzzle_photo
from tests.processes import write_photos


def upload(page, chooser, files):
    page.locator(chooser).set_input_files(files)
    page.get_by_label("The photos are cropped to it").check()
    page.get_by_role("button", name="Upload").click()


def test_from_the_first_visit_to_a_strangers_history(page, site, tmp_path):
    page.get_by_role("link", name="Enroll animals").click()
    herd = write_photos(tmp_path / "herd", {f"0{animal}/a.jpg": (animal, 0) for animal in (1, 2, 3)})
    (herd / "01" / "Thumbs.db").write_text("clutter")
    upload(page, "#folder", herd)
    expect(page.locator(".box.confirmed")).to_have_count(3)

    page.get_by_role("link", name="Identify photos").click()
    visit = write_photos(tmp_path / "visit", {"a.jpg": (8, 0), "b.jpg": (8, 1), "c.jpg": (2, 1)})
    (visit / "d.jpg").write_bytes(muzzle_photo(3, 1, blur=9))
    (visit / "notes.txt").write_text("not a photo")
    upload(page, "#photos", sorted(visit.iterdir()))
    expect(page.get_by_text("4 of 5 files sent, 1 refused.")).to_be_visible()
    page.get_by_role("link", name="See the results").click()
    expect(page.locator(".box")).to_have_count(4)
    assert sorted(page.locator(".box").all_inner_texts()) == ["02", "New", "New", "Unsure"]

    page.set_viewport_size({"width": 390, "height": 800})
    page.get_by_role("main").get_by_role("link", name="Review 2").click()
    if page.get_by_text("The photo is blurred.").is_visible():  # files are sent three at a time, in no fixed order
        page.get_by_role("main").get_by_role("link", name="Skip").click()
    expect(page.get_by_text("2 photos that seem to be one animal.")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.wait_for_load_state()
    page.keyboard.type("n800\n")
    expect(page.get_by_text("Registered 800 with 2 photos.")).to_be_visible()
    page.get_by_label("Choose another animal").fill("03")
    page.locator("#offers").get_by_role("button", name="It's 03").click()
    expect(page.get_by_text("Nothing to review")).to_be_visible()

    page.goto("/account/")
    page.get_by_label("What will use it").fill("the office")
    page.get_by_role("button", name="Make a token").click()
    api = requests.Session()
    api.headers["Authorization"] = f"Bearer {page.locator('#secret').inner_text()}"
    reply = api.post(f"{site.url}/api/v1/identify/", {"cropped": True}, files={"file": muzzle_photo(8, 2)})
    (line,) = reply.json()["results"]
    assert (line["decision"], line["animal"]) == ("match", "800")
    history = api.get(f"{site.url}/api/v1/animals/{line['animal_id']}/history/").json()["results"]
    assert [[(each["kind"], each["by"]) for each in sighting["decisions"]] for sighting in history] == [
        [("match", None)],
        [("new", None), ("registered", "ann")],
        [("new", None), ("registered", "ann")],
    ]
    page.goto("/api/v1/")
    expect(page.locator('[data-path="/api/v1/identify/"]')).to_be_visible()


def test_an_interrupted_upload_is_retried_and_stores_each_file_once(page, site, tmp_path):
    page.goto("/herds/1/animals/new/")
    page.get_by_label("Tag", exact=True).fill("017")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Add photos").click()

    faults = [lambda route: (route.fetch(), route.abort()), lambda route: route.fulfill(status=401)]
    page.route("**/files/", lambda route: faults.pop()(route) if faults else route.continue_())
    photos = write_photos(tmp_path / "photos", {f"{shot}.jpg": (1, shot) for shot in range(3)})
    upload(
        page,
        "#photos",
        [{"name": f.name, "mimeType": "image/jpeg", "buffer": f.read_bytes()} for f in photos.iterdir()],
    )
    expect(page.get_by_text("2 of 3 files sent, 1 not sent.")).to_be_visible()
    page.get_by_role("button", name="Retry").click()
    expect(page.locator(".box.confirmed")).to_have_text(["017"] * 3)
    expect(page.locator("figure")).to_have_count(3)
