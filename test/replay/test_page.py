"""The report, in a real browser with no network."""

import shutil
from io import BytesIO

import numpy as np
import PIL.Image
import pytest
from bag_kit import blob, text, write_bag
from playwright.sync_api import sync_playwright

HOSTILE = '</script><img src=x onerror="document.title=1"> <b>{{ 7 * 7 }}</b> &amp; <!--'
TRUE_BOX, ANSWER = (46, 240, 130), (255, 90, 210)
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture
def page():
    browser_path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if browser_path is None:
        pytest.skip("needs Chromium or Chrome on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=browser_path, args=QUIET)
        yield browser.new_page(offline=True, viewport={"width": 1000, "height": 800})
        browser.close()


def picture(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return np.asarray(PIL.Image.open(BytesIO(page.locator("canvas").screenshot())).convert("RGB")).astype(int)


def middle_of(pixels, color):
    """(row, column) of what is drawn in that colour, or None."""
    where = np.argwhere(np.abs(pixels - color).max(2) < 12)
    return where.mean(0) if len(where) > 100 else None


def test_the_page_lists_failures_first_draws_both_boxes_and_keeps_text_as_text(page, replay, one_box, tmp_path):
    bag = write_bag(tmp_path / "<i>bag", [text("start", 0), blob((1, 0, 0), 1, "<u>sensor", count=5000)])
    queries = [
        {"text": "a hit", "center": [1, 0, 0], "size": [0.2] * 3},
        {"text": "too early", "time": 0},
        {"text": HOSTILE, "center": [1, 0.5, 0], "size": [0.2] * 3},
    ]
    assert (
        replay(bag, queries, "--out", "old").code == replay(bag, queries, "--baseline", "old", "--out", "run").code == 0
    )
    problems, requests = [], []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "run" / "report.html").as_uri())

    assert page.locator("li .text").all_text_contents() == [HOSTILE, "too early", "a hit"]
    assert page.locator("#detail .text").text_content() == HOSTILE
    assert page.locator("img, u, h1 i, .text *").count() == 0 and page.title() == "vg3d replay: <i>bag"
    assert "Acc@0.25\n50.0 %" in page.locator("#summary").inner_text()
    missed = picture(page)
    assert middle_of(missed, TRUE_BOX)[1] < middle_of(missed, ANSWER)[1] - 50  # +y is left of a sensor that faces +x
    assert middle_of(missed, (206, 206, 206)) == pytest.approx(middle_of(missed, ANSWER), abs=25)

    page.locator("canvas").hover()
    page.mouse.down()
    page.mouse.move(900, 500)
    page.mouse.up()
    assert (picture(page) != missed).any(2).mean() > 0.01
    page.keyboard.press("ArrowDown")
    assert "No cloud had arrived" in page.locator("#detail").inner_text() and middle_of(picture(page), ANSWER) is None
    page.select_option("#filter", ".right")
    assert page.locator("li:visible").count() == 1 and page.locator("#detail .text").text_content() == "a hit"
    assert not problems and [url for url in requests if not url.startswith("data:")] == [page.url]
