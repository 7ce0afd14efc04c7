import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = [
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
expect.set_options(timeout=90_000)  # a worker may first have to download its networks


@pytest.fixture
def page(site):
    """Signed in as the first manager of a running site. The test fails on a script error or an outside request."""
    with sync_playwright() as playwright:
        program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        page = browser.new_context(base_url=site.url, has_touch=True).new_page()
        faults = []
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda sent: sent.url.startswith((site.url, "data:", "blob:")) or faults.append(sent.url))

        link = site.serve()
        page.goto("/")
        expect(page.get_by_text("one-time link")).to_be_visible()
        page.goto(link)
        page.get_by_label("Username").fill("ann")
        page.get_by_label("Password", exact=True).fill("hay-bale-42")
        page.get_by_label("Password confirmation").fill("hay-bale-42")
        page.get_by_role("button", name="Make the account").click()
        yield page
        browser.close()
        assert faults == []
