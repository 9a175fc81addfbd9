"""Nothing is hidden behind a dialog, or lost without a word."""

from gopoo_env.show import read_replays
from tests.support.browser import (
    DESKTOP,
    PHONE,
    browsers,
    needs_chromium,
    press,
    shown,
    take_seat,
)
from tests.support.room_games import fix_the_seed, play_until
from tests.support.rooms import eventually, serving, synchronous

pytestmark = needs_chromium

# Whether it is what the eye meets at its centre. A notice lets taps through, so that is undone.
ON_TOP = """(element) => {
    element.style.pointerEvents = "auto";
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""
DRAWINGS = "(uses) => uses.map((use) => use.getAttribute('href'))"


async def on_top(page, selector):
    return await (await shown(page, selector)).evaluate(ON_TOP)


@synchronous
async def test_dialogs_hide_no_news_and_the_replay_can_be_saved(tmp_path, monkeypatch):
    async with (
        serving(tmp_path) as server,
        browsers(server.url, PHONE, frozen=True) as (page,),
    ):
        fix_the_seed(monkeypatch)
        ann = await server.create("poopyhead", 3, pace="relaxed")
        await page.goto(f"{server.url}/#{ann.code}")
        await shown(page, "#join")
        await press(page, "#rules")
        await shown(page, "dialog[open]:has-text('便便头，一个3人')")
        await press(page, "dialog .primary")
        await press(page, "#join")
        await shown(page, ".lobby")
        bo = await server.join(ann.code)
        server.match(ann).end_tick()
        await shown(page, ".board")
        await press(page, "#rules")
        assert await on_top(page, ".goes-on:has-text('比赛没有暂停')")
        await bo.refusal("leave")
        await ann.refusal("leave")
        assert await on_top(page, ".toast:has-text('Bo离开了')")
        assert await on_top(page, ".toast:has-text('Ann离开了')")
        await shown(page, "main[data-phase=paused]")
        assert await page.locator(".goes-on").count() == 0
        await press(page, "dialog .primary")
        await press(page, "#language")

        ann, bo = await server.people()
        room = server.room(ann)
        await take_seat(page, bo)
        play_until(room, lambda: room.match.step > 60 and room.match.game.to_move == (0,))
        await shown(page, ".token.told")
        await shown(page, ".token.splat")
        used = await page.locator(".figures use, .tokens use, .move use").evaluate_all(DRAWINGS)
        await press(page, "#legend")
        await shown(page, "dialog[open]:has-text('Cards in that player')")
        assert set(used) <= set(await page.locator(".legend use").evaluate_all(DRAWINGS))
        assert await page.locator(".goes-on").count() == 0
        play_until(room, lambda: room.match.game.to_move == (1,))
        assert await on_top(page, ".goes-on:has-text('It is your move')")
        await press(page, "dialog .primary")

        play_until(room)
        await ann.refusal("leave")
        await press(page, ".brand")
        await press(page, f".held li:has-text('{room.code}') button")
        await press(page, "dialog a:text('Return to save it')")
        await shown(page, "#scores")
        await press(page, "#leave")
        await shown(page, "dialog[open]:has-text('its replay is deleted')")
        async with page.expect_download() as download:
            await press(page, "dialog .replay")
        (replay,) = read_replays(await (await download.value).path())
        assert replay.result == room.match.game.result()
        await press(page, "dialog .leave")
        await eventually(lambda: room.code not in server.lobby.rooms)


@synchronous
async def test_the_first_screen_survives_failures_and_its_choices_hold(tmp_path):
    async with serving(tmp_path) as server, browsers(server.url, DESKTOP, broken=True) as (page,):
        await page.route("**/catalogue.json", lambda route: route.fulfill(status=502), times=1)
        await page.reload()
        await page.wait_for_selector("#failure:has-text('not be loaded'):has-text('没能加载')")
        await page.route("**/lobby.js", lambda route: route.abort(), times=1)
        for _ in range(2):
            async with page.expect_navigation():
                await page.click("#retry")
        await page.click(".chip:text('Expert')")
        assert await page.is_hidden("#failure")

        await page.click("#create")
        await page.wait_for_selector(".hint:has-text('bots (Expert)')")
        await page.click("#start")
        await page.wait_for_selector(".board")
        assert await page.locator(".rivals .tag").all_inner_texts() == ["Expert"] * 2

        await page.route("**/seats.json*", lambda route: route.abort(), times=1)
        await page.click(".brand")
        await page.click(".held button:text('Try again')")
        await page.wait_for_selector(".held a:text('Return')")
