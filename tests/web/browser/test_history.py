"""The page says truly who did what. One page is English, and the other Chinese."""

import itertools

from gopoo_env.games import set_up
from gopoo_env.games.poopyhead.cards import WAIT
from gopoo_env.web import pace
from tests.support.browser import (
    DESKTOP,
    PHONE,
    browsers,
    let_pass,
    needs_chromium,
    press,
    shown,
    step,
    take_seat,
)
from tests.support.room_games import DRAWS, FORCED_RACE, NEW_GAME, fix_the_seed, play, play_until
from tests.support.rooms import eventually, serving, synchronous

pytestmark = needs_chromium


def seed_of_a_last_story():
    for seed in itertools.count():
        game = NEW_GAME(set_up("gopoo"), seed)
        for _ in range(DRAWS):
            game.step(0)
        if game.history(0)[-2].kind == "story":
            return seed


async def each_shows(pages, selector, *texts):
    for page, text in zip(pages, texts, strict=True):
        await shown(page, f"{selector}:has-text('{text}')")


@synchronous
async def test_guests_who_come_go_and_return(tmp_path, monkeypatch):
    monkeypatch.setattr(pace, "LONGEST_RECAP", 0)
    async with (
        serving(tmp_path) as server,
        browsers(server.url, DESKTOP, PHONE, frozen=True) as pages,
    ):
        first = await server.create(players=4, name="Guest")
        room, second = server.room(first), await server.join(first.code, "Guest")
        await take_seat(pages[0], await server.join(first.code, "Guest"))
        await second.refusal("leave")
        await shown(pages[0], ".toast:text-is('Guest 2 has left.')")
        assert await pages[0].locator(".name").all_inner_texts() == ["Guest", "Guest 3"]
        await take_seat(pages[1], await server.join(first.code, "Bo"))
        await first.request("start", ["table"])

        server.retune(away_after=0.001)
        for page in pages:
            await page.evaluate("location.hash = ''")
        await eventually(lambda: room.seats[1].away and room.seats[2].away)
        play_until(room, lambda: min(room.match.bot_move_counts[1:3]) > 1)
        for page in pages:
            await page.evaluate("code => location.hash = code", room.code)
        _, bo, guest, _ = room.match.bot_move_counts
        await each_shows(pages, ".toast", f"a bot made {guest} moves for you", f"替你走了 {bo} 步")
        await each_shows(pages, ".entry .tag", "bot stands in", "机器人代打")

        play_until(room)
        await first.refusal("leave")
        for page, left in zip(pages, ("left", "已离开"), strict=True):
            row = await shown(page, f".score-row:has(.name:text-is('Guest')):has-text('{left}')")
            assert await row.locator(".tag").count() == 1
            assert await row.locator("use[href='#face-0']").count() == 1
            assert await page.locator(".entry use[href='#robot-0']").count() == 0


@synchronous
async def test_a_forced_move_and_a_last_story(tmp_path, monkeypatch):
    monkeypatch.setattr(pace, "LONGEST_RECAP", 2)
    async with (
        serving(tmp_path) as server,
        browsers(server.url, DESKTOP, PHONE, frozen=True) as pages,
    ):

        async def room_of(game, seed):
            fix_the_seed(monkeypatch, seed)
            clients = await server.people(game)
            for page, client in zip(pages, clients, strict=True):
                await take_seat(page, client)
            return server.room(clients[0])

        match = (await room_of("poopyhead", FORCED_RACE)).match
        while WAIT in match.game.legal_actions(0):
            match.end_tick()
        match.end_tick()
        for selector in (".mine .bubble", ".entry.is-forced"):
            await each_shows(pages, selector, "A move was made for you", "已自动替你行动")
        assert [await page.locator(".is-slow").count() for page in pages] == [0, 0]
        await press(pages[0], "#legend")
        await shown(pages[0], "dialog .legend li:has([href='#cushion']):has-text('Press it')")

        play(await room_of("gopoo", seed_of_a_last_story()), *["draw"] * DRAWS)
        await each_shows(pages, f"{step(DRAWS)} .announcement", "told a story", "的故事")
        for page in pages:
            await let_pass(page, 1.5)
            assert await page.locator("#scores").count() == 0
            await let_pass(page, 0.5)
            await shown(page, "#scores")
