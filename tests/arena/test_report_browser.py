"""The ladder's page, on a phone and on a desktop."""

import pytest

from gopoo_env.arena import write_reports
from tests.support.arena import LONG_NAMES, ladder_with_long_names
from tests.support.pages import chromium, opened, phone  # noqa: F401

# ruff: noqa: F811

# For each table: whether it is wider than its box, and whether the sign for that can be seen.
# Then, scrolled to its end: how far its first name moved.
TABLES = """[...document.querySelectorAll(".scroll")].map(box => {
    box.scrollIntoView({block: "center"});
    const sign = box.querySelector(".more span"), at = sign.getBoundingClientRect();
    const signed = document.elementFromPoint(at.right - 20, at.top + at.height / 2) === sign;
    const left = () => box.querySelector("tbody th").getBoundingClientRect().left, before = left();
    box.scrollLeft = box.scrollWidth;
    const kind = box.querySelector("table").className;
    return {kind, scrolls: box.scrollLeft > 1, signed, moved: before - left()};
})"""
TALLEST_NAME = "Math.max(...[...document.querySelectorAll('th bdi')].map(n => n.offsetHeight))"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    write_reports(ladder_with_long_names(), folder := tmp_path_factory.mktemp("report"))
    return folder / "report.html"


@pytest.mark.parametrize("width", [320, 390])
def test_a_phone_hides_no_column_without_a_sign(chromium, report, width):
    with opened(chromium, report, **phone(width)) as page:
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(TALLEST_NAME) < 100
        assert all(name in page.inner_text(".names") for name in LONG_NAMES)
        tables = page.evaluate(TABLES)
    assert {table["kind"] for table in tables if table["scrolls"]} == {"heat"}  # head to head
    assert all(table["signed"] == table["scrolls"] and table["moved"] <= 3 for table in tables)


def test_a_table_that_fits_has_no_sign(chromium, report):
    with opened(chromium, report) as page:
        assert not any(table["scrolls"] or table["signed"] for table in page.evaluate(TABLES))


def test_forfeits_come_first_and_show_at_a_glance(chromium, report):
    with opened(chromium, report, **phone(320)) as page:
        warning = page.locator("#forfeits p").first
        box = warning.bounding_box()
        assert "forfeited 7 of its" in warning.inner_text() and box["y"] + box["height"] < 500
        for kind in ("glance", "standings"):
            assert "forfeited 7 of" in page.locator(f".{kind}").first.inner_text()
