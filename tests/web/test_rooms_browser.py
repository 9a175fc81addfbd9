"""The page, in headless Chromium. `.ci/steps/browser` installs what this needs."""

import asyncio
import os
import shutil
from contextlib import asynccontextmanager

import pytest

from gopoo_env.games import GAMES, set_up
from gopoo_env.games.gopoo.cards import CARD_NAMES
from gopoo_env.games.setup import Setup
from gopoo_env.show import read_replays
from tests.support.rooms import PATIENCE, eventually, serving, synchronous

playwright = pytest.importorskip("playwright.async_api")

BROWSERS = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, BROWSERS)), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH, or $CHROMIUM")

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--no-first-run"]
DESKTOP = {"viewport": {"width": 1100, "height": 760}, "locale": "en-GB"}
PHONE = {
    "viewport": {"width": 360, "height": 700},
    "locale": "zh-CN",
    "has_touch": True,
    "is_mobile": True,
}
MARKUP = "<img src=x id=pwn>{}"

# Clicks one of the buttons that the page offers whenever it changes; the Toilet half of the time.
KEEP_PLAYING = """() => {
    const move = () => {
        const offered = [...document.querySelectorAll("[data-action]:enabled")];
        offered[Math.random() < 0.5 ? 0 : Math.floor(Math.random() * offered.length)]?.click();
    };
    window.player = new MutationObserver(move);
    player.observe(document.querySelector("main"), { attributeFilter: ["data-step"] });
    move();
}"""


@asynccontextmanager
async def browsers(server, *devices):
    """A page for each device, sharing nothing. A script error or an outside request fails."""
    faults = []
    async with playwright.async_playwright() as driver:
        chromium = await driver.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        pages = []
        for device in devices:
            page = await chromium.new_page(reduced_motion="reduce", **device)
            page.set_default_timeout(PATIENCE * 1000)
            page.on("pageerror", lambda error: faults.append(error.stack))
            page.on("console", lambda line: line.type == "error" and faults.append(line.text))
            page.on("request", lambda r: server.url in r.url or faults.append(r.url))
            await page.goto(server.url)
            pages.append(page)
        yield pages
        await chromium.close()
    assert faults == []


async def fits(page):
    width = await page.evaluate("document.documentElement.scrollWidth")
    return width <= page.viewport_size["width"]


async def at_step(page, step):
    await page.wait_for_selector(f"main[data-step='{step}']")


@pytest.mark.parametrize("game", GAMES)
@synchronous
async def test_two_browsers_and_a_bot_play_a_whole_game(tmp_path, game):
    async with (
        serving(tmp_path, pace=0.01, tick=1) as server,
        browsers(server, DESKTOP, PHONE) as pages,
    ):
        host, guest = pages
        await host.fill("#name", MARKUP)
        await host.click(f"[data-game={game}]")
        await host.click("#create")
        await guest.goto(await host.input_value("#link"))
        await guest.fill("#name", "小明")
        await guest.tap("#join")
        await guest.wait_for_selector("#link")
        assert await guest.locator("#start, [data-agent]").count() == 0
        await host.click("[data-agent=easy]")

        for page in pages:
            await page.wait_for_selector(".board")
            await page.evaluate(KEEP_PLAYING)
        (room,) = server.lobby.rooms.values()
        match = room.match
        server.retune(tick=0.02)
        await eventually(lambda: match.step >= 20)
        server.retune(tick=0.5)  # so that even a slow reload ends in mid-game
        await guest.reload()
        await guest.wait_for_selector(".player.mine:has-text('小明')")
        reloaded_at = match.step
        assert not match.game.done
        assert await fits(guest)
        await guest.evaluate(KEEP_PLAYING)
        if room.setup.spec.simultaneous:  # such a game would also end if nobody moved
            await eventually(lambda: 0 in match.choices)
            await eventually(lambda: 1 in match.choices)
            server.retune(tick=0.02)

        for page in pages:
            await page.wait_for_selector("#scores")
            await page.evaluate("player.disconnect()")
            scores = map(int, await page.locator(".score").all_inner_texts())
            assert sorted(scores) == sorted(match.game.result().scores)
            assert await page.locator(".winner").count() == len(match.game.result().winners)
            assert MARKUP in await page.inner_text("#scores")
            assert await page.locator("#pwn").count() == 0
            assert "undefined" not in await page.inner_text("body")
            assert await fits(page)
        assert "游戏结束" in await guest.inner_text(".log")
        assert match.step > reloaded_at

        async with guest.expect_download() as download:
            await guest.tap("#replay")
        (replay,) = read_replays(await (await download.value).path())
        assert (replay.result, replay.players[:2]) == (match.game.result(), (MARKUP, "小明"))

        await host.click("#rematch")
        await guest.wait_for_selector("main[data-match='2']")


@synchronous
async def test_go_poo_by_keyboard_and_touch(tmp_path, monkeypatch):
    hands = ["person-1", "size-1", "color-1", "consistency-1", "diarrhea-2"]
    hands += ["smell-1", "smell-5", "person-2", "person-3", "diarrhea-4"]
    copies = set_up("gopoo").options.copies
    rest = [card for card, count in zip(CARD_NAMES, copies, strict=True) for _ in range(count)]
    for card in hands:
        rest.remove(card)

    async with serving(tmp_path) as server, browsers(server, DESKTOP, PHONE) as (ann, bo):
        new_game = Setup.new_game
        monkeypatch.setattr(Setup, "new_game", lambda setup: new_game(setup, 0, hands + rest))
        await ann.get_by_role("button", name="2", exact=True).click()
        await ann.click("#create")
        await bo.fill("#code", (await ann.text_content("#room-code")).lower())
        await bo.press("#code", "Enter")
        await at_step(ann, 0)
        await at_step(bo, 0)
        assert await bo.locator("[data-action]:enabled").count() == 0

        await ann.keyboard.press("5")  # asks for a smell
        await at_step(bo, 1)
        assert await bo.locator(".give b").all_inner_texts() == ["1", "5"]
        assert await bo.locator(".attack b").all_inner_texts() == ["\N{MINUS SIGN}4"]
        await bo.tap(".give .answer >> nth=1")
        assert "dragon breath" in await ann.inner_text(".announcement")
        assert await ann.locator(".move.smell").is_disabled()  # asked once already

        await ann.keyboard.press("1")
        await at_step(bo, 3)
        await bo.keyboard.press("3")  # the attack
        await ann.wait_for_selector(".mine .token.splat")

        # A dropped connection mends itself.
        (room,) = server.lobby.rooms.values()
        await room.seats[1].link._socket.close()
        await bo.wait_for_selector(".toast")
        await bo.tap(".move.draw")
        await at_step(ann, 5)

        await ann.click("#language")
        await ann.wait_for_selector(".log:has-text('马桶')")
        await ann.click("#rules")
        assert "拉肚子" in await ann.inner_text("dialog[open]")
        await ann.keyboard.press("Escape")
        await ann.click("#leave")
        await ann.click("dialog .button:not(.primary)")
        await ann.wait_for_selector("#quick")


@synchronous
async def test_one_click_starts_poopyhead_and_the_keys_play_it(tmp_path):
    async with serving(tmp_path) as server, browsers(server, DESKTOP) as (page,):
        await page.click("[data-game=poopyhead]")
        await page.click("#quick")
        await at_step(page, 0)
        (room,) = server.lobby.rooms.values()
        match, names = room.match, room.setup.spec.action_names
        keys = {"orange": "1", "green": "2", "blue": "3", "press": " "}
        while keys and not match.game.done:
            untried = [a for a in match.game.legal_actions(0) if names[a].split("-")[-1] in keys]
            if untried:
                await at_step(page, match.step)
                await page.keyboard.press(keys.pop(names[untried[0]].split("-")[-1]))
                await eventually(lambda: match.choices)
                assert match.choices == {0: untried[0]}
            match.end_tick()
            await asyncio.sleep(0.001)
        assert not keys
