import os

from playwright.sync_api import expect

from tests.farm import muzzle_lane, video_of
from tests.processes import write_photos


def test_a_large_video_survives_a_lost_piece_then_plays_with_names_and_is_corrected(page, site, tmp_path):
    site.run(
        "enroll",
        write_photos(tmp_path / "herd", {"017/a.jpg": (1, 0), "018/a.jpg": (2, 0)}),
        "--trait",
        "muzzle",
        "--cropped",
    )
    page.goto("/herds/1/videos/cameras/new/")
    page.get_by_label("Name").fill("Race")
    page.get_by_role("button", name="Save").click()

    padding = 33_000_000
    content = video_of(muzzle_lane([1, 8])) + padding.to_bytes(4) + b"free" + os.urandom(padding - 8)
    (tmp_path / "race.mp4").write_bytes(content)
    sent = []
    page.route("**/pieces/", lambda route: route.abort() if sent.append(1) or len(sent) == 3 else route.continue_())
    page.goto("/herds/1/upload/")
    page.locator("#photos").set_input_files(tmp_path / "race.mp4")
    page.get_by_label("Camera").select_option(label="Race")
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("a.frame")).to_have_text("2 passages")
    assert len(sent) == 8  # five pieces, the lost one, and twice the question of how much is there

    page.locator("a.frame").click()
    expect(page.locator("#head-count b")).to_have_text("2")
    expect(page.locator("#roll-call")).to_contain_text("018")
    page.locator("[data-seek]").first.click()
    expect(page.locator("#player .box.match")).to_have_text("017")

    page.get_by_role("checkbox").first.check()
    page.get_by_role("button", name="Split here").click()
    expect(page.locator("#head-count b")).to_have_text("3")
    for box in page.get_by_role("checkbox").all()[:2]:
        box.check()
    page.get_by_role("button", name="Join").click()
    expect(page.locator("#head-count b")).to_have_text("2")

    page.get_by_role("link", name="Draw the region").click()
    still = page.locator("#still").bounding_box()
    page.mouse.move(still["x"] + 0.1 * still["width"], still["y"] + 0.2 * still["height"])
    page.mouse.down()
    page.mouse.move(still["x"] + 2 * still["width"], still["y"] + 0.8 * still["height"])
    page.mouse.up()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Race is saved.")).to_be_visible()
    assert page.request.get("/api/v1/cameras/").json()["results"][0]["region"] == [0.1, 0.2, 1, 0.8]
