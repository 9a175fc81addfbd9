"""Whole games, on pages whose clocks run."""

import pytest

from gopoo_env.games import GAMES
from gopoo_env.show import read_replays
from tests.support.browser import DESKTOP, PHONE, browsers, needs_chromium, step
from tests.support.room_games import deck_starting_with, fix_the_seed
from tests.support.rooms import NEVER, eventually, serving, synchronous

pytestmark = needs_chromium

MARKUP = "<img src=x id=pwn>{}"

# Clicks one of the buttons that the page offers whenever it changes; the Toilet half of the time.
KEEP_PLAYING = """() => {
    const move = () => {
        const offered = [...document.querySelectorAll("[data-action]:enabled")];
        offered[Math.random() < 0.5 ? 0 : Math.floor(Math.random() * offered.length)]?.click();
    };
    window.player = new MutationObserver(move);
    const changes = { subtree: true, attributeFilter: ["data-step", "disabled"] };
    player.observe(document.querySelector("main"), changes);
    move();
}"""


async def fits(page):
    width = await page.evaluate("document.documentElement.scrollWidth")
    return width <= page.viewport_size["width"]


async def at_step(page, number):
    await page.wait_for_selector(step(number))


@pytest.mark.parametrize("game", GAMES)
@synchronous
async def test_two_browsers_and_a_bot_play_a_whole_game(tmp_path, game):
    async with (
        serving(tmp_path, pace=0.01, tick=1) as server,
        browsers(server.url, DESKTOP, PHONE) as pages,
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
        server.retune(tick=NEVER)  # so that even a slow reload ends in mid-game
        await guest.reload()
        await guest.wait_for_selector(".player.mine:has-text('小明')")
        reloaded_at = match.step
        assert not match.game.done
        assert await fits(guest)
        await guest.evaluate(KEEP_PLAYING)
        if room.setup.spec.simultaneous:  # such a game would also end if nobody moved
            while match.views[0].fields["window"]:  # in which a seat may have nothing to press
                match.end_tick()
            await eventually(lambda: match.choices.keys() == {0, 1})
            server.retune(tick=0.02)
            match.end_tick()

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
            await guest.tap(".replay")
        (replay,) = read_replays(await (await download.value).path())
        assert (replay.result, replay.players[:2]) == (match.game.result(), (MARKUP, "小明"))

        await host.click("#rematch")
        await guest.wait_for_selector("main[data-match='2']")


@synchronous
async def test_go_poo_by_keyboard_and_touch(tmp_path, monkeypatch):
    hands = ["person-1", "size-1", "color-1", "consistency-1", "diarrhea-2"]
    hands += ["smell-1", "smell-5", "person-2", "person-3", "diarrhea-4"]
    async with serving(tmp_path) as server, browsers(server.url, DESKTOP, PHONE) as (ann, bo):
        fix_the_seed(monkeypatch, deal=deck_starting_with(*hands))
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
        assert "dragon breath" in await ann.inner_text(".feed > :has-text('story')")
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
