"""No control takes input that was meant for another, and the keyboard is enough to play."""

from gopoo_env.show import read_replays
from gopoo_env.web import pace
from tests.support.browser import (
    DESKTOP,
    MOMENT,
    PHONE,
    browsers,
    centre_of,
    let_pass,
    needs_chromium,
    press,
    requests_of,
    shown,
    step,
    take_seat,
)
from tests.support.room_games import deck_starting_with, fix_the_seed, play, play_until
from tests.support.rooms import eventually, serving, synchronous

pytestmark = needs_chromium

# Seat 1 can attack twice. Whoever is attacked misses a turn, so seat 1 then moves twice running.
HANDS = ["person-1", "person-2", "size-1", "size-2", "color-1"]
HANDS += ["smell-1", "smell-2", "diarrhea-2", "diarrhea-3", "person-3"]


async def moves_in(page, sent):
    """The actions sent so far. A request for another language is answered after them all."""
    await press(page, "#language")
    await eventually(lambda: sent[-1]["type"] == "language")
    moves = [request["action"] for request in sent if request["type"] == "move"]
    sent.clear()
    return moves


@synchronous
async def test_a_double_tap_or_a_repeated_key_plays_one_move(tmp_path, monkeypatch):
    async with serving(tmp_path) as server, browsers(server.url, PHONE, frozen=True) as (page,):
        fix_the_seed(monkeypatch, deal=deck_starting_with(*HANDS))
        sent = requests_of(page)
        ann, bo = await server.people()
        room = server.room(ann)
        await take_seat(page, bo)

        async def twice(act, then):
            await act()
            await shown(page, f"{step(then)} .move.draw:enabled")
            await let_pass(page, 0.2)
            await act()
            assert len(await moves_in(page, sent)) == 1

        play(room, "ask +1 for smell")
        attack = await centre_of(page, ".attack .answer")
        await twice(lambda: page.touchscreen.tap(*attack), then=2)
        assert await page.evaluate(
            "([x, y]) => !!document.elementFromPoint(x, y).closest('.moves')", attack
        )
        draw = await centre_of(page, ".move.draw")
        await twice(lambda: page.touchscreen.tap(*draw), then=3)

        play(room, "draw", "ask +1 for smell")
        await shown(page, step(5))
        await let_pass(page, MOMENT)
        await twice(lambda: page.keyboard.press("3"), then=6)
        await let_pass(page, MOMENT)
        await page.focus(".move.draw")
        await twice(lambda: page.keyboard.press("Enter"), then=7)


@synchronous
async def test_the_scores_outlast_frantic_taps_and_the_hosts_rematch(tmp_path, monkeypatch):
    monkeypatch.setattr(pace, "LONGEST_RECAP", 1)
    async with (
        serving(tmp_path) as server,
        browsers(server.url, PHONE, DESKTOP, frozen=True) as (host, guest),
    ):
        fix_the_seed(monkeypatch)
        sent = requests_of(host)
        clients = await server.people("poopyhead", pace="steady")
        room = server.room(clients[0])
        play_until(room, lambda: room.match.views[0].fields["rounds_left"] == 1)
        for page, client in zip((host, guest), clients, strict=True):
            await take_seat(page, client)
        play_until(room)
        first = room.match
        for page in (host, guest):
            await shown(page, f"{step(first.step)} .recap")
            await let_pass(page, 1)

        box = await (await shown(host, "#rematch")).bounding_box()
        for _ in range(5):
            await host.touchscreen.tap(box["x"] + 20, box["y"] + 20)
            await let_pass(host, 0.6)
        assert [request["type"] for request in sent] == ["resume"]
        scores = await guest.locator(".score").all_inner_texts()
        await press(host, "#rematch")

        # The next game waits while the guest finishes reading.
        await shown(guest, "dialog[open]:has-text('Ann has started the next game')")
        await shown(host, step(0, "paused"))
        assert await guest.locator("dialog .score").all_inner_texts() == scores
        await press(guest, "dialog .primary")
        await shown(guest, step(0, "countdown"))

        await guest.reload()
        await press(guest, "#previous")
        async with guest.expect_download() as download:
            await press(guest, ".replay")
        (replay,) = read_replays(await (await download.value).path())
        assert (replay.result, replay.players[replay.seat]) == (first.game.result(), "Guest 1")


@synchronous
async def test_the_keyboard_keeps_its_place(tmp_path, monkeypatch):
    async with serving(tmp_path) as server, browsers(server.url, DESKTOP, frozen=True) as (page,):
        fix_the_seed(monkeypatch, deal=deck_starting_with(*HANDS))
        ann, bo = await server.people()
        room = server.room(ann)
        await take_seat(page, bo)
        play(room, "draw")
        await centre_of(page, ".move.draw:enabled")
        await page.focus(".move.draw")
        await page.keyboard.press("Enter")
        await shown(page, f"{step(2)} .move.draw:focus")
        play(room, "ask +1 for smell")
        await shown(page, ".answer:focus")
        await let_pass(page, MOMENT)
        await page.keyboard.press("Enter")
        await shown(page, step(4))
        play(room, "draw")
        await shown(page, f"{step(5)} .move:focus")

        # The move in focus is spent, or is aimed at someone else.
        fix_the_seed(monkeypatch, deal=deck_starting_with(*HANDS))
        ann = await server.create(players=3, agent="easy")
        await take_seat(page, ann)
        await centre_of(page, ".move.smell:enabled")
        await page.focus(".move.smell")
        await page.keyboard.press("Enter")
        await shown(page, step(1))
        play(server.room(ann), "give 1")
        await shown(page, f"{step(2)} .move[aria-disabled=false]:focus")
        await page.keyboard.press("ArrowRight")
        await (await shown(page, ".move.smell:enabled")).focus()
        await page.keyboard.press("ArrowLeft")
        await shown(page, ".target[aria-pressed=true]:has-text('Plop')")
        await shown(page, ".move[aria-disabled=false]:focus")

        fix_the_seed(monkeypatch)
        ann, _ = await server.people("poopyhead", pace="steady")
        match, names = server.match(ann), server.room(ann).setup.spec.action_names
        await take_seat(page, ann)
        keys = {"orange": "1", "green": "2", "blue": "3", "press": " "}

        async def chooses(key, action):
            await let_pass(page, MOMENT)
            await page.keyboard.press(key)
            await eventually(lambda: match.choices)
            assert match.choices == {0: action}
            match.end_tick()

        def untried():
            if sum(match.timing) > match.timing.beat:  # a new round's pause
                return []
            return [a for a in match.game.legal_actions(0) if names[a].split("-")[-1] in keys]

        # Space goes back to the cushion after the rules, and after a change of language.
        for control, then in (("#rules", "dialog[open]"), ("#language", ".log:has-text('第1轮')")):
            await let_pass(page, MOMENT)
            await page.focus(control)
            await page.keyboard.press("Enter")
            await shown(page, then)
            await page.keyboard.press("Escape")
            await shown(page, "main:focus")

        while keys:
            play_until(server.room(ann), untried)
            await shown(page, step(match.step))
            action = untried()[0]
            await chooses(keys.pop(names[action].split("-")[-1]), action)

        keys = dict.fromkeys(("orange", "green", "blue"))
        play_until(server.room(ann), untried)
        action = untried()[-1]
        await (await shown(page, f"{step(match.step)} [data-action='{action}']:enabled")).focus()
        await chooses(" ", action)
        await shown(page, f"{step(match.step)} [data-action='{action}']:focus")
