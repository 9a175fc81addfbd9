"""Each seat is told truly who did what."""

import asyncio
import time

import pytest

from gopoo_env.games.poopyhead.cards import WAIT
from tests.support.relay import relaying
from tests.support.room_games import FORCED_RACE, fix_the_seed, play_until
from tests.support.rooms import Server, eventually, serving, synchronous


def names(client):
    return [seat and seat["name"] for seat in client.seats]


def log(client):
    return [event for message in client.heard for event in message.get("events", [])]


@synchronous
async def test_a_name_lasts_whoever_comes_or_goes(tmp_path):
    async with serving(tmp_path) as server:
        first = await server.create(players=4, name="Guest")
        second, third = [await server.join(first.code, "Guest") for _ in range(2)]
        await second.refusal("leave")
        await first.refusal("leave")
        await eventually(lambda: len(third.notices) == 2)
        assert third.notices == ["Guest 2 has left.", "Guest has left, so Guest 3 is the host."]
    async with serving(tmp_path) as server:
        third = await server.resume(third)
        assert names(third) == [None, None, "Guest 3", None]
        await third.request("fill", seat=0, agent="easy")
        assert names(await server.join(third.code, "Flush"))[:2] == ["Flush 2", "Flush"]


@synchronous
async def test_a_silent_cut_counts_from_the_last_heartbeat(tmp_path, monkeypatch):
    monkeypatch.setattr("gopoo_env.web.server.PING_SECONDS", 1)
    async with serving(tmp_path, away_after=20) as server, relaying(server) as relay:
        ann = await server.create()
        bo = await Server(relay.url).join(ann.code)
        person = server.room(ann).seats[1]
        await bo.request("ping", ["pong"])
        relay.cut()
        cut_at = time.monotonic()
        await eventually(lambda: person.absence)
        assert time.monotonic() - cut_at > 0.9
        assert cut_at + 15 < person.absence.when() < cut_at + 20.1
        bo.socket.transport.abort()
        await asyncio.gather(bo.listening, return_exceptions=True)


@synchronous
async def test_whoever_returns_hears_how_many_moves_a_bot_made(tmp_path):
    async with serving(tmp_path) as server:
        ann, bo = await server.people()
        room = server.room(ann)
        room.on_turn_timeout(1)
        await bo.request("back", ["notice"])
        room.on_turn_timeout(1)
        play_until(room, lambda: room.match.bot_moves and room.match.game.to_move == (1,))
        await bo.reach(room.match.step)
        assert await bo.move(bo.legal[0]) == "accepted"
        assert bo.notices == [
            "A bot stood in while you were away, but made no move.",
            "While you were away, a bot made 1 move for you.",
        ]
        assert (await server.resume(bo)).notices == []

        room.on_turn_timeout(1)
        play_until(room)
        await ann.request("rematch", ["table"])
        play_until(room, lambda: room.match.step >= 8)
        here, before = len(room.match.bot_moves), len(room.previous.match.bot_moves) - 1
        bo = await server.resume(bo)
        assert bo.notices == [f"While you were away, a bot made {here + before} moves for you."]
        assert [event["seat"] for event in log(bo) if event["by_bot"]].count(0) >= here
        assert not any(event["by_bot"] for event in log(bo) if event["seat"] != 0)
    async with serving(tmp_path) as server:
        assert f"made {here} moves" in (await server.resume(bo)).notices[0]


@synchronous
async def test_only_its_own_seat_hears_that_a_move_was_forced(tmp_path, monkeypatch):
    async def after_a_forced_tick(bo_chooses):
        ann, bo = await server.people("poopyhead")
        match = server.match(ann)
        while WAIT in match.game.legal_actions(0):
            match.end_tick()
        await bo.reach(match.step)
        if bo_chooses:
            assert await bo.move(bo.legal[0]) == "accepted"
        match.end_tick()
        await asyncio.gather(ann.reach(match.step), bo.reach(match.step))
        return ann, bo

    async with serving(tmp_path) as server:
        fix_the_seed(monkeypatch, FORCED_RACE)
        (ann, idle), (twin, busy) = [await after_a_forced_tick(chose) for chose in (False, True)]
        assert [event["kind"] for event in busy.table["events"]] == ["slow", "play"]
        assert [event["kind"] for event in idle.table["events"]] == ["forced", "play"]
        assert ann.table == twin.table
    async with serving(tmp_path) as server:
        assert log(await server.resume(idle)) == log(idle)


@pytest.mark.parametrize(("bots", "seated"), [("expert", "expert"), (None, "normal")])
@synchronous
async def test_the_creators_bots_take_the_empty_seats(tmp_path, bots, seated):
    async with serving(tmp_path) as server:
        assert await (await server.create(bots="search")).farewell() == "unknown_agent"
        ann = await server.create(players=3, bots=bots)
    async with serving(tmp_path) as server:
        ann = await server.resume(ann)
        await ann.request("start", ["table"])
        assert [seat["agent"] for seat in ann.seats] == [None, seated, seated]
