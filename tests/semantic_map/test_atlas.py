import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from spatialspark.semantic_map import atlas
from spatialspark.som.grid import Grid
from tests.semantic_map.maps import make_map
from tests.som import twins

HOSTILE = "</script><img src=x onerror=alert(1)>"
TOP, BOTTOM = set(range(48)), set(range(48, 96))
WORDS = {"sky": TOP, HOSTILE: BOTTOM, "cloud": set(range(24)), "{{SCRIPT}}": {95}, "rare": {0}}


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.mark.parametrize("lattice", ["hexagonal", "chessboard"])
def test_the_page_answers_offline_and_words_stay_text(browser, tmp_path, lattice):
    file = tmp_path / "atlas.html"
    file.write_text(atlas.render(make_map(WORDS, Grid(12, 8, lattice)), 4), encoding="utf-8")
    page, faults, requests = browser.new_page(), [], []
    for event in ("pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri())
    expect(page.locator(".name b", has_text=HOSTILE).first).to_be_visible()

    def colour_near_the_top():
        read = "c => [...c.getContext('2d').getImageData(c.width * 3.9 / 13, 110, 1, 1).data]"
        return page.locator("canvas").evaluate(read)[:3]

    page.fill("#first", " SKY")
    expect(page.locator("#near button")).to_have_text(["cloud"])
    assert colour_near_the_top() == [0x15, 0x65, 0xC0]
    page.click("#near button")
    expect(page.locator("#status")).to_have_text("24 shared cells, in black. Cosine 0.71.")
    assert colour_near_the_top() == [0x1B, 0x10, 0x30]
    page.fill("#second", "rare")
    expect(page.locator("#status")).to_have_text("“rare” is not among these 4 words.")

    box = page.locator("canvas").bounding_box()
    page.mouse.move(box["x"] + box["width"] - 9, box["y"] + box["height"] - 9)
    expect(page.locator("#cell-title")).to_contain_text("Cell 95,")
    expect(page.locator("#cell button")).to_have_text([HOSTILE, "{{SCRIPT}}"])
    assert (faults, page.locator("img").count()) == ([], 0)
    assert [url for url in requests if not url.startswith("blob:")] == [file.as_uri()]


@pytest.mark.parametrize("kind", twins.KINDS, ids=str)
@pytest.mark.parametrize("size", [(1, 2), (70, 2), (9, 8)], ids=str)
def test_a_map_of_one_word_has_a_page(kind, size):
    assert atlas.render(make_map({"a": {0}}, Grid(*size, *kind))).startswith(atlas.OPENING)
