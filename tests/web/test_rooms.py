"""Lobbies, hosts, moves, clocks and absences."""

import asyncio
import re
import string
import tomllib
from pathlib import Path

import pytest

from gopoo_env import web
from gopoo_env.games import GAMES
from gopoo_env.games.poopyhead.cards import PRESS, WAIT
from gopoo_env.show import read_replays
from tests.support.room_games import DRAWS, fix_the_seed, play, seed_of_a_tiebreak
from tests.support.rooms import eventually, serving, synchronous

QUICK = 0.001


@synchronous
async def test_a_room_starts_when_it_is_full(tmp_path):
    async with serving(tmp_path) as server:
        ann = await server.create(players=4)
        await ann.request("fill", seat=1, agent="easy")
        await ann.request("fill", seat=1, agent="smart")
        bo = await server.join(f" {ann.code[:3].lower()}-{ann.code[3:]} ")
        assert [seat and seat["name"] for seat in bo.seats] == ["Ann", "Plop", "Bo", None]
        assert bo.seats[1]["agent"] == "smart"
        assert bo.table is None

        twin = await server.join(ann.code, "Ann")
        await asyncio.gather(ann.reach(0), bo.reach(0))
        assert twin.seats[3]["name"] == "Ann 2"
        assert [client.table["seat"] for client in (ann, bo, twin)] == [0, 2, 3]
        assert await (await server.join(ann.code)).farewell() == "room_full"


@synchronous
async def test_only_the_host_has_the_controls(tmp_path):
    async with serving(tmp_path) as server:
        ann = await server.create(players=4)
        bo, cy = await server.join(ann.code), await server.join(ann.code, "Cy")
        assert await bo.refusal("start") == "not_host"
        assert await bo.refusal("fill", seat=3, agent="easy") == "not_host"
        assert await bo.refusal("fill", seat=0, agent=None) == "not_host"
        assert await ann.refusal("fill", seat=0, agent="easy") == "bad_seat"
        assert await ann.refusal("fill", seat=1, agent="easy") == "seat_taken"
        assert await ann.refusal("move", match=0, step=0, action=0) == "not_started"

        await ann.request("fill", seat=2, agent=None)
        assert await cy.farewell() == "removed"
        assert await (await server.resume(cy)).farewell() == "no_seat"

        await ann.request("start", ["table"])
        assert [seat["agent"] for seat in ann.seats] == [None, None, "normal", "normal"]
        assert await ann.refusal("fill", seat=1, agent=None) == "started"
        assert await ann.refusal("start") == "started"
        assert await ann.refusal("rematch") == "not_over"
        assert await bo.refusal("rematch") == "not_host"


@synchronous
async def test_leaving_passes_the_room_on_and_the_last_to_leave_closes_it(tmp_path):
    async with serving(tmp_path) as server:
        ann = await server.create(players=3)
        bo = await server.join(ann.code)
        assert await ann.refusal("leave") == "left"
        cy = await server.join(ann.code, "Cy")
        assert (cy.last["room"]["you"], cy.last["room"]["host"]) == (0, 1)

        await bo.request("start", ["table"])
        await cy.refusal("leave")
        await eventually(lambda: bo.seats[0]["agent"] == "normal")
        assert await (await server.resume(cy)).farewell() == "no_seat"
        await bo.refusal("leave")
        assert not server.lobby.rooms
        assert not await server.stored_codes()


@synchronous
async def test_a_stand_in_host_cannot_remove_the_host(tmp_path):
    async with serving(tmp_path, away_after=QUICK) as server:
        ann = await server.create(players=3)
        bo = await server.join(ann.code)
        await ann.socket.close()
        await eventually(lambda: bo.notices == ["Ann is away, so Bo is the host meanwhile."])
        assert await bo.refusal("fill", seat=0, agent=None) == "only_standing_in"
        assert (await server.resume(ann)).last["room"]["host"] == 0


@synchronous
async def test_a_request_with_its_own_token_can_be_repeated(tmp_path):
    async with serving(tmp_path) as server:
        assert await (await server.create(token="short")).farewell() == "malformed"
        ann, again = [await server.create(token="a" * 32) for _ in range(2)]
        assert [*server.lobby.rooms] == [ann.code] == [again.code]
        given_up = await server.open()
        for _ in range(2):  # the second time, the room is full
            bo = await server.join(ann.code, token="b" * 32)
            assert bo.table["seat"] == 1

        # A request that was held up in the network does not take the seat from a later one.
        fields = {"code": bo.code, "token": bo.token, "version": 2}
        assert await given_up.refusal("resume", **fields) == "opened_elsewhere"
        assert await bo.move(0) == "not_your_turn"


@synchronous
async def test_the_final_sums_count_every_hand_and_a_tiebreak_is_explained(tmp_path, monkeypatch):
    fix_the_seed(monkeypatch, seed_of_a_tiebreak())
    async with serving(tmp_path) as server:
        clients = await server.people()
        play(server.room(clients[0]), *["draw"] * DRAWS)
        for seat, client in enumerate(clients):
            await client.reach(DRAWS)
            held = [card[-1] for card in reversed(client.table["hand"]) if "diarrhea" in card]
            assert len(held) > 1
            for reader in clients:
                await reader.reach(DRAWS)
                assert f"- {' - '.join(held)} (in hand)" in reader.table["result"]["sums"][seat]
            assert "goes to the most stories" in client.table["result"]["tiebreak"]


@pytest.mark.parametrize("game", GAMES)
@synchronous
async def test_a_whole_game_its_replay_and_a_rematch(tmp_path, game):
    async with serving(tmp_path, pace=QUICK, tick=QUICK) as server:
        ann = await server.create(game, 3, agent="smart")
        assert await ann.refusal("replay") == "not_over"
        await ann.play_out()
        first = server.match(ann).game
        assert tuple(ann.table["result"]["scores"]) == first.result().scores
        for score, account in zip(first.result().scores, ann.table["result"]["sums"], strict=True):
            assert str(score) in account
        assert await ann.move(0) == "late"

        download = await ann.request("replay", ["replay"])
        (tmp_path / download["file"]).write_text(download["text"])
        (replay,) = read_replays(tmp_path / download["file"])
        assert replay.final().spectator_history() == first.spectator_history()
        assert replay.players == ("Ann", "Plop", "Bubbles")

        await ann.request("rematch", ["table"])
        assert (ann.table["match"], ann.table["seat"], ann.table["result"]) == (2, 2, None)
        assert server.match(ann).game.seed != first.seed
        assert await ann.refusal("replay") == "not_over"
        assert await ann.move(0, match=1) == "late"
        assert (await ann.request("replay", ["replay"], match=1)) == download
        assert tuple(ann.last["room"]["previous"]["result"]["scores"]) == first.result().scores
        assert str(first.seed) not in str(ann.heard)

        await ann.play_out()
        (tmp_path / "second").write_text((await ann.request("replay", ["replay"]))["text"])
        (second,) = read_replays(tmp_path / "second")
        assert (replay.seat, second.seat, second.players[2]) == (0, 2, "Ann")


@synchronous
async def test_wrong_moves_change_nothing(tmp_path):
    async with serving(tmp_path) as server:
        ann, bo = await server.people()
        assert bo.legal == []
        assert await bo.move(0) == "not_your_turn"
        assert await bo.move(0, seat=0) == "malformed"
        assert await bo.refusal("resume", code=ann.code, token=ann.token) == "already_seated"
        for action in (-1, 6, 16, 25, 2**70):
            assert await ann.move(action) == "illegal"
        assert await ann.move(0, step=1) == "late"
        assert server.match(ann).game.transcript().steps == ()

        assert await ann.move(0) == "accepted"
        await bo.reach(1)
        assert await bo.move(0) == "accepted"
        assert await ann.move(0, step=0) == "late"  # a repeat, now that it is her turn again
        assert server.match(ann).step == 2


@synchronous
async def test_a_seat_is_held_by_its_token(tmp_path):
    async with serving(tmp_path) as server:
        ann, bo = await server.people()
        elsewhere = await server.create()
        for token in ("", ann.code, ann.token[:-1], elsewhere.token):
            stranger = await server.hello("resume", code=ann.code, token=token)
            assert await stranger.farewell() == "no_seat"
            assert len(stranger.heard) == 1
        await ann.move(0)
        await bo.reach(1)

        again = await server.resume(bo)
        assert await bo.farewell() == "opened_elsewhere"
        told = [event for message in bo.heard for event in message.get("events", [])]
        assert again.table == bo.table | {"events": told, "fresh": True}
        assert await again.move(0) == "accepted"


@synchronous
async def test_a_tick_holds_one_secret_choice_and_forces_a_move_when_it_must(tmp_path):
    async with serving(tmp_path) as server:
        clients = await server.people("poopyhead")
        match = server.match(clients[0])
        assert await clients[0].move(WAIT) == "accepted"
        assert await clients[0].move(max(clients[0].legal)) == "already_chosen"
        assert match.step == 0
        for _ in range(4):
            match.end_tick()
        *quiet, forced = match.game.transcript().steps
        assert [step.actions for step in quiet] == [(WAIT, WAIT)] * 3
        assert WAIT not in forced.actions
        assert await clients[0].move(PRESS, step=0) == "late"


@synchronous
async def test_bots_are_paced_and_ticks_take_their_time(tmp_path):
    async with serving(tmp_path, pace=0.05, tick=0.05) as server:
        clock = asyncio.get_running_loop().time
        ann = await server.create(agent="easy")
        started = clock()
        await ann.move(0)
        await ann.reach(2)
        assert clock() - started > 0.045

        started = clock()
        await (await server.create("poopyhead", agent="easy")).reach(3)
        assert clock() - started > (3 + 1 + 1) * 0.045  # the deal gets three ticks' time


@synchronous
async def test_a_bot_stands_in_until_the_player_returns(tmp_path):
    async with serving(tmp_path, pace=QUICK, away_after=0.02) as server:
        ann, bo = await server.people()
        await ann.socket.close()
        await eventually(lambda: bo.table["step"] > 0 and bo.legal)
        assert bo.seats[0]["away"]
        assert server.match(bo).bot_moves[0] == (0, 0)
        assert bo.last["room"]["host"] == 1

        ann = await server.resume(ann)
        assert (ann.table["seat"], ann.seats[0]["away"], ann.last["room"]["host"]) == (0, False, 0)
        while bo.legal:
            await bo.move(min(bo.legal))
        await asyncio.sleep(0.1)
        assert server.match(ann).step == bo.table["step"]  # nobody moves for her now


@synchronous
async def test_a_bot_stands_in_only_for_someone_who_keeps_others_waiting(tmp_path):
    async with serving(tmp_path, turn_limit=0.02) as server:
        alone = await server.create(agent="easy")
        ann, bo = await server.people()
        await eventually(lambda: bo.seats[0]["away"] and ann.seats[0]["away"])
        assert not alone.seats[0]["away"]
        assert not (await ann.request("back"))["seats"][0]["away"]


@synchronous
async def test_time_stands_still_in_an_empty_room(tmp_path):
    async with serving(tmp_path, tick=0.02, away_after=QUICK) as server:
        ann = await server.create("poopyhead", agent="smart")
        await ann.reach(1)
        await ann.socket.close()
        await eventually(lambda: server.lobby.rooms[ann.code].host.link is None)
        step = server.match(ann).step
        await asyncio.sleep(0.1)
        ann = await server.resume(ann)
        assert next(m["step"] for m in ann.heard if m["type"] == "table") == step
        await ann.reach(step + 1)


@synchronous
async def test_each_seat_reads_its_own_language(tmp_path):
    async with serving(tmp_path) as server:
        ann, bo = await server.people()
        await ann.move(0)
        await bo.reach(1)
        table = await bo.request("language", ["table"], language="zh")
        assert table["fresh"]
        assert any(e["kind"] == "draw" and "马桶" in e["text"] for e in table["events"])
        assert ann.table["events"][0]["text"].startswith("You drew")
        assert "房主" in (await bo.request("start"))["text"]


def test_every_label_and_drawing_that_is_used_exists():
    folder = Path(web.__file__).parent
    labels = tomllib.loads((folder / "labels.toml").read_text("utf-8"))
    for english, chinese in (labels["page"] | labels["refusals"]).values():
        blanks = [{name for _, name, *_ in string.Formatter().parse(t)} for t in (english, chinese)]
        assert blanks[0] - {None} == blanks[1] - {None}

    def used(pattern, files):
        texts = (path.read_text("utf-8") for path in folder.rglob(files))
        return {name for text in texts for name in re.findall(pattern, text)}

    assert used(r'Refusal\(\s*"(\w+)"', "*.py") == set(labels["refusals"])
    assert set() < used(r'label\("([^"]+)"', "*.js") <= set(labels["page"])
    assert set() < used(r'\bart\("([^"]+)"', "*.js") <= used(r'symbol id="([^"]+)"', "art.svg")
