"""Makes the picture in docs/rooms.md: `python docs/media/make_rooms_picture.py`.

It needs the [web], [render] and [browser-tests] extras, Chromium on the PATH, and a Chinese font.
"""

import asyncio
import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.async_api import Browser, async_playwright

from gopoo_env.web import Settings, running

FLAGS = ["--disable-background-networking"]
HEIGHT, GAP = 820, 24
WIDTHS = {"gopoo": 1100, "poopyhead": 380}
STEPS = {"gopoo": 40, "poopyhead": 12}  # by then the table has something on it


async def screenshot(browser: Browser, url: str, game: str) -> Image.Image:
    page = await browser.new_page(
        viewport={"width": WIDTHS[game], "height": HEIGHT}, locale="en-GB", reduced_motion="reduce"
    )
    await page.goto(url)
    await page.fill("#name", "Duckling")
    await page.click(f"[data-game={game}]")
    await page.click("#quick")
    while True:
        await page.wait_for_selector("[data-action]:enabled")
        if int(await page.get_attribute("main", "data-step") or 0) >= STEPS[game]:
            return Image.open(io.BytesIO(await page.screenshot()))
        await page.evaluate("document.querySelector('[data-action]:enabled')?.click()")
        await asyncio.sleep(0.2)


async def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        async with running(folder, settings=Settings(pace=0.02)) as server, async_playwright() as p:
            browser = await p.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
            desktop, phone = [await screenshot(browser, server.url, game) for game in WIDTHS]
    picture = Image.new("RGB", (desktop.width + GAP + phone.width, HEIGHT), "white")
    picture.paste(desktop, (0, 0))
    picture.paste(phone, (desktop.width + GAP, 0))
    picture.quantize(128, dither=Image.Dither.NONE).save(Path(__file__).with_name("rooms.png"))


if __name__ == "__main__":
    asyncio.run(main())
