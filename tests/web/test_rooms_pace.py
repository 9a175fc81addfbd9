"""How long steps last, when the clock stands still, and whether a person can win."""

import pytest

from gopoo_env.games.poopyhead.cards import WAIT
from gopoo_env.web import Settings
from gopoo_env.web.pace import DEFAULT_PACE, PACES, step_seconds
from tests.support.modelled_player import win_rate
from tests.support.room_games import play_until
from tests.support.rooms import eventually, serving, synchronous

PAR = 0.5432  # between three equal players
GAMES = 2000  # for a 95% interval of about 2 points


def test_a_person_wins_about_par_at_the_default_pace():
    tick = PACES[DEFAULT_PACE].tick
    easy, normal, smart = (win_rate(bot, tick, GAMES) for bot in ("easy", "normal", "smart"))
    assert normal == pytest.approx(PAR, abs=0.05)
    assert smart + 0.15 < normal < easy - 0.15
    assert win_rate("normal", tick, 200, reaction=(1.05, 1.1)) > PAR
    assert win_rate("normal", PACES["fast"].tick, 200) < 0.2


def test_a_time_given_to_the_server_holds_at_every_pace():
    for pace, (tick, pause) in PACES.items():
        assert (step_seconds(Settings(), pace, True), step_seconds(Settings(), pace, False)) == (
            tick,
            pause,
        )
        assert step_seconds(Settings(tick=1.0), pace, True) == 1
        assert step_seconds(Settings(tick=1.0), pace, False) == pause
        assert step_seconds(Settings(pace=1.2), pace, False) == 1.2


@synchronous
async def test_a_room_keeps_its_pace_and_one_without_has_a_tick_of_a_second(tmp_path):
    async with serving(tmp_path, tick=Settings.tick, pace=Settings.pace) as server:
        assert await (await server.create(pace="warp")).farewell() == "malformed"
        assert (await server.create(agent="easy")).table["seconds"] == pytest.approx(3 * 1.2)
        plain = await server.create("poopyhead", agent="easy")
        assert next(m["seconds"] for m in plain.heard if m["type"] == "table") == 3
        assert "clock" not in plain.table
        ann = await server.create("poopyhead", agent="easy", pace="relaxed", version=2)
        clock = next(m["clock"] for m in ann.heard if m["type"] == "table")
        assert (clock["recap"], clock["countdown"], clock["beat"]) == (0, 3, 2)
        room = server.room(ann)
        play_until(room, lambda: room.match.views[0].fields["rounds_left"] == 4)
        assert room.match.timing == (5, 3, 2)
    async with serving(tmp_path, tick=Settings.tick) as server:
        assert [(await server.resume(c)).last["room"]["beat"] for c in (plain, ann)] == [1, 2]


@synchronous
async def test_a_game_pauses_only_when_nobody_is_watching(tmp_path):
    async def pause(client, paused):
        await client.socket.send(f'{{"type": "pause", "paused": {str(paused).lower()}}}')
        await client.request("ping", ["pong"])
        return match.elapsed is None

    async with serving(tmp_path) as server:
        ann, bo = await server.people("poopyhead", version=2)
        match = server.match(ann)
        assert await pause(bo, True)  # a new game waits for everyone
        assert not await pause(bo, False)
        match.end_tick()
        assert not await pause(bo, True)
        assert await pause(ann, True)
        assert ann.last["clock"]["elapsed"] is None
        assert not await pause(bo, False)
        assert "clock" not in bo.last
        assert [m["step"] for m in bo.heard if m["type"] == "table"] == [0, 1]

        server.retune(away_after=0.3)  # but not for ever
        ann, bo = await server.people("poopyhead")
        match = server.match(ann)
        await pause(bo, True)
        await eventually(lambda: match.elapsed is not None)


@synchronous
async def test_silence_pauses_only_a_client_that_had_a_heartbeat(tmp_path):
    async with serving(tmp_path, silence_limit=0.02) as server:
        mute, ann = [await server.create("poopyhead", agent="easy") for _ in range(2)]
        last_request_at = server.room(ann).last_request_at
        await ann.request("ping", ["pong"])
        await eventually(lambda: server.match(ann).elapsed is None)
        assert (
            server.room(ann).last_request_at == last_request_at
        )  # an open tab keeps no idle room alive
        server.retune(silence_limit=3600)
        await ann.request("ping", ["pong"])
        assert server.match(ann).elapsed is not None
        assert server.match(mute).elapsed > 0.02
        assert await mute.move(WAIT) == "accepted"
