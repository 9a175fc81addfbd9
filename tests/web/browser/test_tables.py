"""A player can tell what is happening, and what has happened."""

from gopoo_env.games.poopyhead.cards import PRESS, WAIT
from gopoo_env.web import Settings, pace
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
from tests.support.room_games import (
    DRAWS,
    deck_starting_with,
    fix_the_seed,
    play,
    play_until,
    seed_of_a_tiebreak,
)
from tests.support.rooms import eventually, serving, synchronous

pytestmark = needs_chromium

ENGLISH_PHONE = PHONE | {"locale": "en-GB", "viewport": {"width": 375, "height": 553}}


@synchronous
async def test_the_creator_picks_a_pace_and_the_rules_pause_a_game_of_bots(tmp_path):
    async with (
        serving(tmp_path, tick=Settings.tick) as server,
        browsers(server.url, DESKTOP, frozen=True) as (page,),
    ):
        await press(page, "[data-game=poopyhead]")
        await shown(page, "[aria-pressed=true]:text('Steady')")
        assert await page.locator(".chip:text('Perfect')").count() == 0
        await press(page, ".chip:text-is('2')")
        await press(page, ".chip:text('Perfect')")
        await press(page, ".chip:text('Relaxed')")
        await press(page, "#quick")
        await shown(page, ".rivals .tag:text('Perfect')")
        (room,) = server.lobby.rooms.values()

        await press(page, "#rules")
        rules = await (await shown(page, "dialog[open]")).inner_text()
        assert "a tick lasts 2 s" in rules
        assert "second" not in rules
        await eventually(lambda: room.match.elapsed is None)
        await shown(page, "main[data-phase=paused]")
        await page.keyboard.press("Escape")
        await eventually(lambda: room.match.elapsed is not None)
        await shown(page, ".get-ready")


@synchronous
async def test_a_round_of_poopyhead_from_its_countdown_to_its_end(tmp_path, monkeypatch):
    async with serving(tmp_path) as server, browsers(server.url, DESKTOP, frozen=True) as (page,):
        await press(page, "[data-game=poopyhead]")
        assert await page.locator(".chip:text('Relaxed')").count() == 0  # the server has a --tick
        fix_the_seed(monkeypatch)
        monkeypatch.setattr(pace, "LONGEST_RECAP", 4)
        ann = await server.create("poopyhead", 3, agent="smart", pace="steady")
        room, match = server.room(ann), server.match(ann)
        await take_seat(page, ann)
        await let_pass(page, 3)
        await shown(page, f"{step(0, 'beat')} .tick span")  # a whole tick follows the countdown

        def latest(kind):
            return [event for event in match.game.history(0) if event.kind == kind][-1:]

        def lost_a_lot():
            last = match.game.transcript().steps[-1:]
            return last and last[0].actions[0] not in (WAIT, PRESS) and last[0].quickest != 0

        play_until(room, lost_a_lot)
        await shown(page, f"{step(match.step)} .mine .bubble:text('In time, but lost')")

        play_until(room, lambda: latest("pile"))
        (pile,), (last,), (ender,) = (
            latest("pile"),
            latest("play"),
            latest("done") or latest("stuck"),
        )
        await shown(page, f"{step(match.step)} .recap")
        rows = page.locator(".recap li")
        assert await page.locator(".recap .figure").all_inner_texts() == [*map(str, pile.numbers)]
        assert "safe" in await rows.nth(ender.seat).inner_text()
        assert "takes the pile" in await rows.nth(pile.seat).inner_text()
        symbol, colour = last.cards[0].split("-")
        assert (await page.inner_text(f".recap .tile.{colour}")).lower() == symbol
        assert await page.locator("[data-action]:enabled").count() == 0
        await let_pass(page, 3)
        assert await page.is_visible(".recap")
        await let_pass(page, 1)
        await shown(page, ".get-ready")


@synchronous
async def test_go_poo_can_be_followed_on_a_small_phone(tmp_path, monkeypatch):
    hands = ["person-1", "size-1", "color-1", "consistency-1", "person-2"]
    hands += ["smell-1", "diarrhea-2", "diarrhea-3", "person-3", "size-2"]
    async with (
        serving(tmp_path) as server,
        browsers(server.url, ENGLISH_PHONE, frozen=True) as (page,),
    ):
        fix_the_seed(monkeypatch, deal=deck_starting_with(*hands))
        ann, _ = await server.people()
        room = server.room(ann)
        await take_seat(page, ann)

        async def in_view(selector):
            line, feed = await shown(page, selector), page.locator(".feed")
            return (await line.bounding_box())["y"] >= (await feed.bounding_box())["y"]

        play(room, "ask +1 for smell", "give 1")
        assert await in_view(".announcement")
        assert await page.is_enabled(".move.draw")
        await page.keyboard.press("Escape")
        await shown(page, ".announcement", count=0)

        play(room, "ask +1 for size", "attack 2", "draw")
        assert await in_view(".happened:text('missed a turn')")
        assert await in_view(".happened.is-attack")

        await press(page, ".mine .token.told")
        story = await shown(page, "dialog[open] .story:has-text('smelled like old socks')")
        assert await story.locator(".card").count() == 5

        fix_the_seed(monkeypatch, seed_of_a_tiebreak())
        ann, _ = await server.people()
        play(server.room(ann), *["draw"] * DRAWS)
        await take_seat(page, ann)
        assert "goes to the most stories" in await (await shown(page, ".tiebreak")).inner_text()


@synchronous
async def test_the_table_and_the_scores_say_when_a_bot_moved_for_an_agent(tmp_path, monkeypatch):
    monkeypatch.setenv("ROOM_AGENT", str(tmp_path))
    (tmp_path / "sleep").touch()
    async with (
        serving(tmp_path, {"mine": "tests.support.room_agents:Moody"}) as server,
        browsers(server.url, DESKTOP, frozen=True) as (page,),
    ):
        ann = await server.create("poopyhead", agent="mine")
        room = server.room(ann)
        await take_seat(page, ann)
        play_until(room, lambda: room.match.step == 3)
        await shown(page, ".toast:text('mine did not answer in time')")
        await shown(page, ".rivals .warning:text('bot moved \N{MULTIPLICATION SIGN}3')")
        play_until(room)
        await page.reload()
        tag = await shown(page, ".score-row:has-text('mine') .warning")
        assert (await tag.inner_text()).endswith(f"\N{MULTIPLICATION SIGN}{room.match.step}")
