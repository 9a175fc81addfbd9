"""Pages in headless Chromium. `.ci/steps/browser` installs what this needs."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest

from tests.support.chromium import CHROMIUM, FLAGS
from tests.support.rooms import PATIENCE

playwright = pytest.importorskip("playwright.async_api")

needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH, or $CHROMIUM")

DESKTOP = {"viewport": {"width": 1100, "height": 760}, "locale": "en-GB"}
PHONE = {
    "viewport": {"width": 360, "height": 700},
    "locale": "zh-CN",
    "has_touch": True,
    "is_mobile": True,
}
MOMENT = 0.5  # seconds, after which new controls can be pressed


@asynccontextmanager
async def browsers(url, *devices, flags=(), frozen=False, broken=False):
    """A page for each device, sharing nothing. A script error or an outside request fails.

    On a `frozen` page no time passes unless the test lets it, however busy the machine is. Wait
    for it with `shown`, and press its controls with `press`. A `broken` one may log errors.
    """
    faults = []

    def note_console(line):
        if line.type == "error" and not broken and "WebSocket connection" not in line.text:
            faults.append(line.text)

    async with playwright.async_playwright() as driver:
        chromium = await driver.chromium.launch(executable_path=CHROMIUM, args=[*FLAGS, *flags])
        pages = []
        for device in devices:
            context = await chromium.new_context(reduced_motion="reduce", **device)
            context.set_default_timeout(PATIENCE * 1000)
            context.on("weberror", lambda error: faults.append(error.error.stack))
            context.on("console", note_console)
            context.on("request", lambda request: url in request.url or faults.append(request.url))
            if frozen:
                await context.clock.install(time=0)
                await context.clock.pause_at(10 * PATIENCE)
            pages.append(await context.new_page())
            await pages[-1].goto(url)
        yield pages
        await chromium.close()
    assert faults == []


async def shown(page, selector, count=None):
    """Waits for a match, or for that many. Each look gives a frozen page 1 ms, to draw in."""
    async with asyncio.timeout(PATIENCE):
        while True:
            await page.clock.run_for(1)
            found = await page.locator(selector).count()
            if found if count is None else found == count:
                return page.locator(selector).first
            await asyncio.sleep(0.05)


async def let_pass(page, seconds):
    await page.clock.run_for(round(1000 * seconds))


async def press(page, selector):
    control = await shown(page, selector)
    await let_pass(page, MOMENT)
    await control.click()


async def centre_of(page, selector):
    control = await shown(page, selector)
    await let_pass(page, MOMENT)
    box = await control.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def step(number, phase=None):
    """A selector for the table at that step."""
    return f"main[data-step='{number}']" + (f"[data-phase={phase}]" if phase else "")


def requests_of(page):
    """A list that grows with what the page's later sockets send, less the heartbeat."""
    sent = []

    def note(text):
        if (request := json.loads(text))["type"] not in ("ping", "pause"):
            sent.append(request)

    page.on("websocket", lambda socket: socket.on("framesent", note))
    return sent


async def take_seat(page, client):
    """The page takes over a socket client's seat."""
    keep = "seats => localStorage.setItem('gopoo.seats', JSON.stringify(seats))"
    await page.evaluate(keep, {client.code: client.token})
    await page.evaluate("code => location.hash = code", client.code)
    await client.farewell()
    await shown(page, ".board, .lobby")
