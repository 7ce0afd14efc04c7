import re

import pytest
from playwright.sync_api import expect

from recognition.vision.boxes import Box
from tests.farm import scene, yolo_dataset
from tests.processes import wait_for

SCENES = 14


class Editor:
    def __init__(self, page):
        self.page, self.stage = page, page.locator("#stage")
        self.touch = page.context.new_cdp_session(page)

    @property
    def photo(self):
        return self.stage.get_attribute("data-photo")

    def at(self, x, y):
        """Where a point of the 640 by 480 photo is on screen, while it is fitted."""
        frame = self.stage.bounding_box()
        scale = min((frame["width"] - 24) / 640, (frame["height"] - 24) / 480)
        middle = frame["x"] + frame["width"] / 2, frame["y"] + frame["height"] / 2
        return middle[0] + (x - 0.5) * 640 * scale, middle[1] + (y - 0.5) * 480 * scale

    def drag(self, start, end):
        self.page.mouse.move(*self.at(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.at(*end), steps=4)
        self.page.mouse.up()

    def swipe(self, *fingers):
        for step in range(6):
            places = [self.at(*(a + (b - a) * step / 5 for a, b in zip(*finger, strict=True))) for finger in fingers]
            points = [{"x": x, "y": y, "id": index} for index, (x, y) in enumerate(places)]
            self.touch.send(
                "Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": points}
            )
        self.touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def saved(self):
        self.page.evaluate("new Promise(requestAnimationFrame)")
        expect(self.page.locator("#saved")).to_have_text("Saved")
        return self.page.request.get(f"/api/v1/photos/{self.photo}/").json()["boxes"]

    def corners(self):
        return [box["box"] for box in self.saved()]

    def true_box(self):
        original = self.page.request.get(f"/api/v1/media/{self.photo}/original/").body()
        return next(box for photo, box in (scene(number, 6) for number in range(SCENES)) if photo == original)

    def finish(self):
        photo = self.photo
        self.press("Enter")
        expect(self.stage).not_to_have_attribute("data-photo", photo)


def near(*boxes):
    return [pytest.approx(list(box), abs=0.012) for box in boxes]


@pytest.fixture
def editor(page):
    """On a batch of photos that are all stored sideways."""
    page.goto("/herds/1/upload/?purpose=identify")
    files = [{"name": f"{n}.jpg", "mimeType": "image/jpeg", "buffer": scene(n, 6)[0]} for n in range(SCENES)]
    page.locator("#photos").set_input_files(files)
    page.get_by_label("Look at").select_option("face")
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("link", name=f"Needs a box {SCENES}")).to_be_visible()
    page.get_by_role("link", name="Draw boxes").click()
    expect(page.locator("#stage")).to_have_attribute("data-photo", re.compile("."))
    return Editor(page)


def test_drawing_with_mouse_keys_and_touch_ends_in_a_detector(page, editor):
    editor.drag((0.1, 0.1), (0.4, 0.5))
    editor.drag((0.25, 0.3), (0.35, 0.4))
    assert editor.corners() == near((0.2, 0.2, 0.5, 0.6))
    editor.drag((0.5, 0.6), (0.7, 0.8))
    assert editor.corners() == near((0.2, 0.2, 0.7, 0.8))
    editor.press("Shift+ArrowLeft", "Shift+ArrowLeft")
    assert editor.corners()[0][0] < 0.18
    editor.press("Delete")
    assert editor.corners() == []
    editor.press(*["Control+z"] * 4, "Control+Shift+z")
    page.reload()
    expect(page.locator("#list button")).to_have_text(["1 Face"])
    assert editor.corners() == near((0.2, 0.2, 0.7, 0.8))
    editor.press("Tab", "Delete")

    page.set_viewport_size({"width": 390, "height": 800})
    page.evaluate("new Promise(requestAnimationFrame)")
    editor.swipe([(0.4, 0.5), (0.3, 0.5)], [(0.6, 0.5), (0.7, 0.5)])
    editor.swipe([(0.3, 0.3), (0.7, 0.7)])
    assert editor.corners() == near((0.4, 0.4, 0.6, 0.6))  # drawn at twice the size
    page.get_by_role("button", name="Fit").tap()
    editor.swipe([(0.5, 0.5), (0.7, 0.5)])
    assert editor.corners() == near((0.6, 0.4, 0.8, 0.6))
    page.get_by_role("button", name="Delete").tap()
    page.set_viewport_size({"width": 1280, "height": 720})

    for _ in range(10):
        box = editor.true_box()
        editor.drag(box[:2], box[2:])
        editor.finish()
    expect(page.locator("#list button")).to_have_text(["1 Face, proposed"], timeout=400_000)  # after a training
    assert Box(*editor.corners()[0]).iou(editor.true_box()) > 0.7
    wait_for(lambda: page.request.get("/api/v1/sightings/").json()["count"] >= SCENES)

    page.goto("/herds/1/boxes/?trait=face")
    expect(page.get_by_role("row", name="face-quick-1 Live")).to_be_visible()
    page.get_by_role("link", name="Accept proposals").click()
    expect(page.locator(".box")).to_have_count(SCENES - 10)
    page.get_by_role("button", name="Accept the ticked photos").click()
    expect(page.get_by_text("Accepted 4 of 4 photos.")).to_be_visible()


def test_edits_survive_an_expired_login_and_boxes_can_be_named_and_linked(page, editor):
    address = page.url
    page.context.clear_cookies()
    editor.drag((0.1, 0.1), (0.6, 0.9))
    expect(page.get_by_text("You were signed out.")).to_be_visible()
    page.goto(address)
    page.get_by_label("Username").fill("ann")
    page.get_by_label("Password").fill("hay-bale-42")
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator("#list button")).to_have_text(["1 Face"])

    editor.press("1", "n")
    editor.drag((0.2, 0.5), (0.5, 0.8))
    page.get_by_label("Same animal as").select_option(label="1 Face")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Tag, if you know it").fill("017")
    editor.press("Enter")
    expect(page.locator("#list button")).to_have_text(["1 Face, with 2 017", "2 017, with 1 Face"])
    editor.finish()
    confirmed = "/api/v1/sightings/?status=confirmed"
    wait_for(lambda: page.request.get(confirmed).json()["count"] == 2)
    assert {(each["trait"], each["animal"]) for each in page.request.get(confirmed).json()["results"]} == {
        ("face", "017"),
        ("muzzle", "017"),
    }


def test_a_dataset_folder_goes_in_and_comes_out_through_the_page(page, tmp_path):
    for name, content in (yolo_dataset(range(3)) | {"labels/2.txt": "0 <b>"}).items():
        (tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "set" / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    page.goto("/herds/1/boxes/?trait=face")
    page.get_by_text("Import or export boxes").click()
    page.locator("#folder").set_input_files(tmp_path / "set")
    expect(page.locator("#imported")).to_contain_text("Imported 2 boxes on 3 photos.")
    expect(page.locator("#imported li")).to_contain_text("set/labels/2.txt, line 1")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download a zip").click()
    assert download.value.suggested_filename == "face-boxes-yolo.zip"
