"""Review at speed, fixing mistakes, records, spreadsheets and the chute, as people use them."""

import csv
import re

from playwright.sync_api import expect

from herdid.commands.drawing import muzzle_photo
from tests.farm import marking
from tests.processes import wait_for, write_photos

CROPPED = ["--trait", "muzzle", "--cropped"]


def enroll(site, folder, *animals):
    site.run(
        "enroll", write_photos(folder, {f"{n}/{shot}.jpg": (n, shot) for n in animals for shot in (0, 1)}), *CROPPED
    )


def open_animal(page, tag):
    page.goto(f"/herds/1/animals/?q={tag}")
    page.locator(".tile", has=page.get_by_text(tag, exact=True)).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_review_by_keys_with_undo_comparison_and_a_screen_of_likely_matches(site, page, tmp_path):
    enroll(site, tmp_path / "herd", 1, 2)
    site.identify(write_photos(tmp_path / "visit", {"a.jpg": (8, 0), "b.jpg": (8, 1), "c.jpg": (8, 2)}), *CROPPED)
    page.goto("/herds/1/review/")
    page.get_by_role("checkbox", name="Photo 3").uncheck()
    page.keyboard.press("n")
    page.keyboard.type("800\n")
    expect(page.get_by_text("Registered 800 with 2 photos.")).to_be_visible()
    page.wait_for_load_state()
    page.keyboard.press("z")
    expect(page.get_by_text("3 photos that seem to be one animal.")).to_be_visible()

    (line,) = site.identify(write_photos(tmp_path / "again", {"a.jpg": (1, 5)}), *CROPPED)
    page.goto(f"/herds/1/sightings/{line['sighting_id']}/")
    page.keyboard.press("c")
    expect(page.get_by_text(re.compile(r"Agreeing points: \d\d+"))).to_be_visible()
    page.get_by_label("Zoom").fill("4")
    before = [pane.get_attribute("viewBox") for pane in page.locator("#compare svg").all()]
    page.locator("#compare svg").first.drag_to(page.locator("#compare svg").first, target_position={"x": 20, "y": 20})
    for pane, box in zip(page.locator("#compare svg").all(), before, strict=True):
        assert box.endswith(" 112 112")
        expect(pane).not_to_have_attribute("viewBox", box)

    # Faces enrolled on one day are not matched automatically on another.
    for folder, shots in (("faces", (0, 1)), ("later", range(2, 6))):
        for animal, shot in ((animal, shot) for animal in range(11, 19) for shot in shots):
            (tmp_path / folder / str(animal)).mkdir(parents=True, exist_ok=True)
            (tmp_path / folder / str(animal) / f"{shot}.jpg").write_bytes(marking(animal, shot))
    site.run("enroll", tmp_path / "faces", "--trait", "face", "--cropped")
    site.identify(tmp_path / "later", "--trait", "face", "--cropped")
    page.goto("/herds/1/review/")
    page.keyboard.press("l")
    page.get_by_role("checkbox").first.uncheck()
    shown = page.get_by_role("checkbox").count()
    page.keyboard.press("Enter")
    expect(page.get_by_text(f"Confirmed {shown - 1} photo")).to_be_visible()


def test_split_check_up_merge_undo_delete_and_an_identity_check(site, page, tmp_path):
    enroll(site, tmp_path / "herd", 1, 2)
    open_animal(page, "1")
    page.get_by_text("Fix a mistake").click()
    page.get_by_role("link", name="Some photos are of another animal").click()
    page.get_by_role("checkbox").first.check()
    page.get_by_label("Their tag").fill("100")
    press(page, "Make a new animal")
    expect(page.get_by_text("The muzzle gallery of 1 goes from 2 to 1 photo.")).to_be_visible()
    press(page, "Split")

    page.get_by_role("link", name="Check-up").click()
    press(page, "Look now")
    expect(page.get_by_role("heading", name="Are 100 and 1 one animal?")).to_be_visible()
    assert site.run("check-up").stdout == "100 and 1 may be one animal (1 photo).\n"
    press(page, "Merge into 1")
    press(page, "Merge")
    expect(page.get_by_text("Former visual tag")).to_be_visible()
    press(page, "Undo")
    expect(page.get_by_text("Undone: Merged 100 into 1.")).to_be_visible()
    assert "stays on record" in site.run("merge", "100", "1", "--dry-run").stdout
    site.run("merge", "100", "1")
    assert site.run("undo").stdout == "Undone: Merged 100 into 1.\n"

    open_animal(page, "2")
    page.get_by_text("Fix a mistake").click()
    press(page, "Delete the animal")
    press(page, "Delete")
    page.goto("/herds/1/changes/?show=deleted")
    press(page, "Undo: Deleted 2.")
    photo = write_photos(tmp_path, {"sale.jpg": (2, 7)}) / "sale.jpg"
    open_animal(page, "2")
    page.get_by_role("link", name="Check a photo").click()
    page.get_by_label("Photo", exact=True).set_input_files(photo)
    page.get_by_label("The photo is cropped to it").check()
    press(page, "Check")
    expect(page.get_by_text("Yes, this is 2.")).to_be_visible()
    page.emulate_media(media="print")
    expect(page.get_by_role("navigation")).to_be_hidden()
    assert site.run("verify", "1", photo, "--cropped").stdout == "no\n"


def test_a_spreadsheet_a_sale_a_roll_call_and_a_new_password(site, page, tmp_path):
    sheet = tmp_path / "herd.csv"
    sheet.write_text(
        "Our cows\nVID;EID;DOB;Mob;Color\n1;982 000123456789;01/02/2024;North;red\n2;;;North\n3;9.82E+14\n4;;;North\n"
    )
    assert "--day-first" in site.run("import-animals", sheet, status=1).stderr
    page.goto("/herds/1/animals/spreadsheets/")
    page.get_by_label("File").set_input_files(sheet)
    page.get_by_label("Dates such as").select_option("day-first")
    for shown in ("Would add 3 animals", "Ignored: Color", "Row 5: 9.82E+14 has lost its digits", "1 Feb 2024"):
        expect(page.get_by_text(shown)).to_be_visible()
    press(page, "Import")
    page.get_by_role("link", name="See the animals").click()
    page.get_by_label("Tick 4").check()
    page.get_by_role("button", name="Record a sale").click()
    page.get_by_label("What happened").select_option("departure")
    press(page, "Save")
    expect(page.get_by_role("heading", name="4 Departed")).to_be_visible()
    open_animal(page, "2")
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Name").fill("=Daisy")
    press(page, "Save")
    rows = list(csv.DictReader(site.run("export-animals").stdout.splitlines()))
    assert [rows[0]["eid"], rows[0]["birth_date"], rows[1]["name"], rows[1]["group"]] == [
        "982000123456789",
        "2024-02-01",
        "'=Daisy",
        "North",
    ]

    enroll(site, tmp_path / "herd", 1, 5)
    page.get_by_role("link", name="Roll call").click()
    page.get_by_label("Group").select_option(label="North")
    press(page, "Call the roll")
    expect(page.get_by_role("navigation", name="Show")).to_have_text("Missing 1Do not belong 1Seen 1")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert download.value.path().read_text("utf-8-sig") == site.run("roll-call", "--group", "north").stdout
    assert len(site.run("export-sightings").stdout.splitlines()) == 5

    page.goto("/herds/1/settings/")
    page.get_by_label("Username").fill("bob")
    page.get_by_label("Password").fill("straw-bale-43")
    press(page, "Add")
    press(page, "Reset password")
    password = page.locator("#password").inner_text()
    page.context.clear_cookies()
    page.goto("/")
    page.get_by_label("Username").fill("bob")
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")
    expect(page.get_by_role("img", name="Sightings per day")).to_be_visible()


def test_the_chute_keeps_photos_through_lost_signal_and_a_reload(site, page):
    api = site.api()
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto("/herds/1/chute/")
    wait_for(lambda: page.evaluate("caches.match('/static/frontend/api.js').then(Boolean)"))
    wait_for(lambda: page.evaluate("caches.match(location.href).then(Boolean)"))
    site.stop()
    for tag, content in (("17", muzzle_photo(1, 0)), ("18", muzzle_photo(2, 0)), ("19", b"not a photo")):
        page.get_by_label("Tag").fill(tag)
        page.locator("[name=photo]").set_input_files({"name": "image.jpg", "mimeType": "image/jpeg", "buffer": content})
        press(page, "Next animal")
    page.reload()
    expect(page.get_by_text("3 not sent yet")).to_be_visible()

    site.serve()
    expect(page.get_by_text("1 not sent yet")).to_be_visible()
    expect(page.locator("#outbox li")).to_contain_text(["19"])
    expect(page.locator("#outbox small")).not_to_have_text("Not sent yet")
    assert [each["tag"] for each in api.get(f"{site.url}/api/v1/animals/").json()["results"]] == ["17", "18"]
    assert api.get(f"{site.url}/api/v1/batches/").json()["count"] == 1
