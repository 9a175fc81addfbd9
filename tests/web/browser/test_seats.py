"""Nobody loses a seat, or the room, by accident."""

from gopoo_env.web import pace
from tests.support.browser import DESKTOP, browsers, needs_chromium, press, shown, take_seat
from tests.support.room_games import play_until
from tests.support.rooms import eventually, serving, synchronous

pytestmark = needs_chromium

SELECTED_CODE = """() => {
    getSelection().selectAllChildren(document.getElementById("room-code"));
    return getSelection().toString();
}"""


@synchronous
async def test_a_browser_holds_one_seat_in_a_room_and_home_lists_them(tmp_path):
    async with serving(tmp_path) as server, browsers(server.url, DESKTOP, frozen=True) as (page,):
        await press(page, "#create")
        await shown(page, "#room-code")
        (room,) = server.lobby.rooms.values()
        assert (await page.evaluate(SELECTED_CODE)).strip() == room.code
        await press(page, ".brand")
        await (await shown(page, "#code")).fill(" ".join(room.code.lower()))
        await press(page, ".joining button")
        await shown(page, "#start")
        assert len(room.people) == 1

        ann = await server.create("poopyhead", 3)
        tabs = page, await page.context.new_page()
        for tab in tabs:
            await tab.goto(f"{server.url}/#{ann.code}")
            await shown(tab, ".invitation:has-text('Poopyhead · Ann')")
        await page.fill("#name", "\N{HANGUL FILLER}")
        await press(page, "#join")
        await shown(page, ".toast:has-text('characters that can be seen')")
        await page.fill("#name", "Bo")
        for tab in tabs:
            await press(tab, "#join")
            await shown(tab, "#room-code")
        await shown(page, ".toast:has-text('another tab')")
        assert [seat and seat["name"] for seat in ann.seats] == ["Ann", "Bo", None]
        await tabs[1].close()

        for _ in range(3):
            await press(page, "#quick")
            await shown(page, ".board")
            await press(page, ".brand")
        await shown(page, ".held li", count=5)
        assert "Ann, Bo · not started" in await page.inner_text(".held li:has-text('Poopyhead')")
        await press(page, ".held li:has-text('Poopyhead') button")
        await press(page, "dialog .button:not(.primary)")
        await eventually(lambda: ann.notices == ["Bo has left."])
        server.lobby.leave(room, room.host)  # a room that has closed is not listed
        await page.reload()
        await shown(page, ".held li", count=3)

        for code in (room.code, "NOSUCH"):
            await page.goto(f"{server.url}/#{code}")
            await shown(page, f".invitation:has-text('{code}'):has-text('No room has that code')")
            assert await page.locator("#join").count() == 0


@synchronous
async def test_hosts_come_and_go_in_the_open(tmp_path, monkeypatch):
    monkeypatch.setattr(pace, "LONGEST_RECAP", 0)  # the game may end with a story
    async with (
        serving(tmp_path, away_after=0.01) as server,
        browsers(server.url, DESKTOP, frozen=True) as (page,),
    ):
        ann = await server.create(players=4)
        bo, cy = await server.join(ann.code), await server.join(ann.code, "Cy")
        await take_seat(page, bo)
        await ann.socket.close()
        await shown(page, ".toast:text('Ann is away, so Bo is the host meanwhile.')")
        await shown(page, "#start")
        assert await page.locator(".seat-row:has-text('Ann') .remove").count() == 0
        await press(page, ".seat-row:has-text('Cy') .remove")
        await shown(page, "dialog[open]:has-text('Remove Cy')")
        assert len(server.room(ann).people) == 3
        await press(page, "dialog .button:not(.primary)")
        assert await cy.farewell() == "removed"

        ann = await server.resume(ann)
        await ann.request("start", ["table"])
        room = server.room(ann)
        play_until(room)
        room.on_turn_timeout(1)
        await shown(page, "#scores")
        await press(page, "#back")
        await eventually(lambda: not room.seats[1].away)
        await ann.refusal("leave")
        await shown(page, ".toast:text('Ann has left, so Bo is the host.')")
        await shown(page, "#rematch")
