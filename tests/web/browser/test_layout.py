"""Every screen fits on small phones, upright and on their side, in both languages."""

import pytest

from gopoo_env.web import pace
from tests.support.browser import (
    PHONE,
    browsers,
    let_pass,
    needs_chromium,
    shown,
    step,
    take_seat,
)
from tests.support.room_games import deck_starting_with, fix_the_seed, play, play_until
from tests.support.rooms import serving, synchronous

pytestmark = needs_chromium

WINDOWS = [(390, 664), (375, 553), (360, 740), (844, 340), (568, 260), (1280, 720)]
LONG_NAME = "Wolfgang Maximilian"
APART = [
    (".announcement", "[data-action]"),
    (".toast", "header"),
    (".bubble", ".status, .feed, .centre"),
    (".copies", ".title"),
]

FAULTS = """([wanted, apart]) => {
    const all = (selector) => [...document.querySelectorAll(selector)].filter(isShown);
    const isShown = (element) =>
        element.checkVisibility() && !element.closest(".for-screen-readers") &&
        getComputedStyle(element).clipPath === "none";
    const box = (element) => element.getBoundingClientRect();
    const meet = (a, b) =>
        a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    const [width, height] = wanted.window;
    const outside = (b) => b.left < 0 || b.top < 0 || b.right > width || b.bottom > height;
    const hasText = (element) => [...element.childNodes].some((node) => node.data?.trim());
    const bounded = "html, .board, .player, .moves, .move, .answering, .card .title, .recap";
    const faults = {
        "is missing": wanted.parts.filter((selector) => !all(selector).length),
        "is out of view": wanted.parts.flatMap(all).filter((element) => outside(box(element))),
        "is too wide": all(bounded).filter(
            (element) => element.scrollWidth > Math.min(width, element.clientWidth + 4),
        ),
        "has tiny text": all("main *").filter(
            (element) => hasText(element) && parseFloat(getComputedStyle(element).fontSize) < 11,
        ),
        "covers something": apart.flatMap(([over, under]) =>
            all(over).filter((a) => all(under).some((b) => meet(box(a), box(b)))),
        ),
    };
    return Object.entries(faults).flatMap(([fault, elements]) =>
        elements.map((element) => `${element.className ?? element} ${fault}`),
    );
}"""


async def faults(page, *parts):
    """In every window. These parts must be in view without scrolling."""
    found = set()
    await shown(page, parts[0])
    current = page.viewport_size["width"], page.viewport_size["height"]
    for window in sorted(WINDOWS, key=lambda window: window != current):  # resizing is slow
        if window != current:
            await page.set_viewport_size(dict(zip(("width", "height"), window, strict=True)))
        seen = await page.evaluate(FAULTS, [{"window": window, "parts": parts}, APART])
        found |= {f"{window}: {fault}" for fault in seen}
    return sorted(found)


@pytest.mark.parametrize(("locale", "players"), [("en-GB", 4), ("zh-CN", 4), ("en-GB", 2)])
@synchronous
async def test_every_screen_fits(tmp_path, monkeypatch, locale, players):
    monkeypatch.setattr(pace, "LONGEST_RECAP", 3)
    device = PHONE | {"locale": locale}
    async with serving(tmp_path) as server, browsers(server.url, device, frozen=True) as (page,):

        async def table_of(game):
            host = await server.create(game, players, LONG_NAME, pace="steady")
            await take_seat(page, host)
            assert await faults(page, "#start", "#room-code") == []
            room = server.room(host)
            await server.join(host.code, LONG_NAME)
            if room.match is None:
                room.start(room.host)
            return room

        async def faults_when(room, reached, *parts):
            at = room.match.step
            play_until(room, lambda: room.match.step > at and reached(room.match.views[0]))
            await shown(page, step(room.match.step))
            return await faults(page, *parts)

        assert await faults(page, "#quick", "#create") == []

        fix_the_seed(monkeypatch)
        room = await table_of("poopyhead")
        race = (".pile", ".cushion", ".slot", ".status", ".player")
        assert await faults_when(room, lambda view: view.fields["caller"][1:].any(), *race) == []
        room.seats[0].link.notify("agent is missing", name=room.seats[1])
        new_round = lambda view: view.history[-1].kind == "deal"  # noqa: E731
        assert await faults_when(room, new_round, ".recap", ".toast", ".slot") == []
        await let_pass(page, 3)
        assert await faults(page, ".get-ready", *race) == []

        # The widest answer of an opening hand, and then whatever a game brings.
        hands = ["smell-1", "smell-2", "smell-3", "diarrhea-2", "diarrhea-3"]
        fix_the_seed(monkeypatch, deal=deck_starting_with(*hands, *["person-1"] * 4, "size-1"))
        room = await table_of("gopoo")
        table = (".hand .card", ".status", ".player", ".draw-pile", "#legend")
        play(room, "draw", f"ask +{players - 1} for smell")
        assert await faults(page, ".answer", *table) == []
        story = lambda view: view.history[-1].kind == "story" and view.fields["hand"].any()  # noqa: E731
        assert await faults_when(room, story, ".announcement p", ".move", *table) == []
        assert await faults_when(room, lambda view: False, "#rematch", ".score-row") == []
