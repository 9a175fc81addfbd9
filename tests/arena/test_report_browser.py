"""The ladder's page on a phone."""

import os
import shutil
from pathlib import Path

import pytest

from gopoo_env.arena import read_results, write_reports

SAMPLE = Path(__file__).parents[1] / "samples/ladder_format_1.json"
CHROMIUM = shutil.which(os.environ.get("CHROMIUM", "chromium"))
# For each table, scrolled to its end: how far that was, and how far its first name moved.
SCROLL = """[...document.querySelectorAll(".scroll")].map(box => {
    const left = () => box.querySelector("tbody th").getBoundingClientRect().left, before = left();
    box.scrollLeft = box.scrollWidth;
    return [box.scrollLeft, before - left()];
})"""


@pytest.mark.needs("playwright")
@pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH, or $CHROMIUM")
def test_row_names_stay_in_view(tmp_path):
    from playwright.sync_api import sync_playwright

    write_reports(read_results(SAMPLE), tmp_path)
    with sync_playwright() as driver:
        flags = ["--disable-gpu", "--disable-background-networking"]
        chromium = driver.chromium.launch(executable_path=CHROMIUM, args=flags)
        page = chromium.new_page(viewport={"width": 360, "height": 700})
        page.goto((tmp_path / "report.html").as_uri())
        scrolled, moved = zip(*page.evaluate(SCROLL), strict=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert max(scrolled) > 100 and max(moved) <= 3
