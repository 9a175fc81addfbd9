"""Opens the pages that need no server, in headless Chromium. See `.ci/steps/browser`."""

from contextlib import contextmanager

import pytest

from tests.support.chromium import CHROMIUM, FLAGS


def phone(width):
    return {"viewport": {"width": width, "height": 664}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    if not CHROMIUM:
        pytest.skip("needs chromium on PATH, or $CHROMIUM")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        yield browser
        browser.close()


@contextmanager
def opened(chromium, path, **device):
    """A script error, or a request for any other file, fails the test."""
    page, faults = chromium.new_page(**device), []
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.on("request", lambda r: r.url.startswith(path.as_uri()) or faults.append(r.url))
    page.goto(path.as_uri())
    yield page
    page.close()
    assert not faults
