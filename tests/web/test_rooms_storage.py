"""Rooms outlive their server."""

import json
import re
import signal
import socket
import sqlite3
import sys
from contextlib import asynccontextmanager, closing
from pathlib import Path

import pytest

from gopoo_env.cli import main
from gopoo_env.games import GAMES
from gopoo_env.web.database import FILE_NAME
from tests.support import processes
from tests.support.rooms import Server, serving, synchronous

SAMPLES = Path(__file__).parents[1] / "samples"


def edit(folder, script):
    with closing(sqlite3.connect(folder / FILE_NAME)) as database:
        database.executescript(script)


@asynccontextmanager
async def gopoo_serve(folder):
    """The real command, which is killed at the end of the block."""
    flags = ("--port", "0", "--data", folder, "--tick", "1000")
    with processes.start(sys.executable, "-m", "gopoo_env", "serve", *flags) as process:
        try:
            server = Server(re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())[0])
            yield server, process
        finally:
            process.kill()
        await server.hang_up()


@synchronous
async def test_a_killed_server_restarts_with_every_game_as_it_was(tmp_path):
    async with gopoo_serve(tmp_path) as (server, _):
        waiting = await server.create(players=3)
        await waiting.request("fill", seat=2, agent="smart")
        turns, race = await server.people("gopoo"), await server.people("poopyhead")
        for step in range(12):
            for client in turns:
                await client.reach(step)
            mover = next(client for client in turns if client.legal)
            assert await mover.move(max(mover.legal)) == "accepted"
        choice = max(race[0].legal)
        assert await race[0].move(choice) == "accepted"
        before = [await server.resume(client) for client in (*turns, *race)]

    async with gopoo_serve(tmp_path) as (server, process):
        after = [await server.resume(client) for client in before]
        assert [client.table for client in after] == [client.table for client in before]
        assert (after[0].table["step"], after[2].table["chosen"]) == (12, choice)
        assert (await server.resume(waiting)).seats == waiting.seats
        mover = next(client for client in after if client.legal)
        assert await mover.move(mover.legal[0]) == "accepted"

        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=processes.TIMEOUT)[1]
        assert process.returncode == 130

    assert waiting.token.encode() not in (tmp_path / FILE_NAME).read_bytes()
    assert (tmp_path / FILE_NAME).stat().st_mode & 0o077 == 0


@synchronous
async def test_format_1_still_opens(tmp_path):
    edit(tmp_path, (SAMPLES / "rooms_format_1.sql").read_text("utf-8"))
    seats = json.loads((SAMPLES / "rooms_format_1.json").read_text("utf-8"))
    assert {seat["game"] for seat in seats} == set(GAMES)
    async with serving(tmp_path) as server:
        for seat in seats:
            client = await server.hello("resume", code=seat["code"], token=seat["token"])
            assert (client.table["step"], client.table["hand"]) == (seat["step"], seat["hand"])


@synchronous
async def test_a_stored_pace_rematch_and_bots_moves_still_open(tmp_path):
    edit(tmp_path, (SAMPLES / "rooms_format_1_rematch.sql").read_text("utf-8"))
    async with serving(tmp_path) as server:
        (code,) = server.lobby.rooms
        ann = await server.hello("resume", code=code, token="a" * 32)
        room = ann.last["room"]
        assert (room["pace"], room["match"], ann.table["bot_moves"]) == ("relaxed", 2, [2, 0])
        assert room["previous"]["result"]["bot_moves"][1] > 20
        assert '"seat":0' in (await ann.request("replay", ["replay"], match=1))["text"]


@synchronous
async def test_format_1_keeps_its_numbered_names_and_is_upgraded_once(tmp_path):
    edit(tmp_path, (SAMPLES / "rooms_format_1_rematch.sql").read_text("utf-8"))
    edit(tmp_path, "UPDATE rooms SET room = json_set(room, '$.seats[0].name', 'Ann')")
    for _ in range(2):
        async with serving(tmp_path) as server:
            ann = await server.hello("resume", code=next(iter(server.lobby.rooms)), token="a" * 32)
            assert [seat["name"] for seat in ann.seats] == ["Ann 2", "Ann"]
            assert (ann.table["step"], ann.table["bot_moves"]) == (3, [2, 0])


@synchronous
async def test_format_2_opens(tmp_path):
    edit(tmp_path, (SAMPLES / "rooms_format_2.sql").read_text("utf-8"))
    async with serving(tmp_path) as server:
        (code,) = server.lobby.rooms
        ann = await server.hello("resume", code=code, token="a" * 32)
        assert (ann.last["room"]["bots"], ann.table["bot_moves"]) == ("easy", [0, 2])
        assert "forced" in [event["kind"] for event in ann.table["events"]]
        assert (ann.table["step"], ann.table["chosen"]) == (6, 0)


@synchronous
async def test_a_stored_bot_stays_the_same_bot(tmp_path):
    async with serving(tmp_path) as server:
        clients = [await server.create(agent=name) for name in ("smart", "smart", "smart-v0")]
    as_released = "json_set(room, '$.seats[1].agent', 'smart')"
    edit(tmp_path, f"UPDATE rooms SET room = {as_released} WHERE code = '{clients[1].code}'")
    async with serving(tmp_path) as server:
        bots = [server.room(client).agent_at(1) for client in clients]
        assert bots == ["smart-v1", "smart-v0", "smart-v0"]
        assert (await server.resume(clients[1])).seats[1]["agent"] == "smart"


@synchronous
async def test_a_stored_room_keeps_an_expert_that_is_neither_the_first_nor_the_newest(tmp_path):
    async with serving(tmp_path) as server:
        old, new = [await server.create(agent="expert") for _ in range(2)]
    as_released = "json_set(room, '$.seats[1].agent', 'expert-v1')"
    edit(tmp_path, f"UPDATE rooms SET room = {as_released} WHERE code = '{old.code}'")
    async with serving(tmp_path) as server:
        assert [server.room(each).agent_at(1) for each in (old, new)] == ["expert-v1", "expert-v2"]
        assert (await server.resume(old)).seats[1]["agent"] == "expert"


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE rooms SET room = '{'",
        "UPDATE rooms SET room = json_set(room, '$.rules', 99)",
        "UPDATE rooms SET room = json_set(room, '$.seats', json('[]'))",
        "UPDATE moves SET step = 1",
        "UPDATE moves SET actions = '[24]'",
    ],
)
@synchronous
async def test_a_damaged_room_is_kept_and_spoils_no_other(tmp_path, caplog, damage):
    async with serving(tmp_path) as server:
        good, bad = [await server.create(agent="easy") for _ in range(2)]
        await bad.move(0)
    edit(tmp_path, f"{damage} WHERE code = '{bad.code}'")
    async with serving(tmp_path) as server:
        assert (await server.resume(good)).table == good.table
        assert await (await server.resume(bad)).farewell() == "no_seat"
        assert bad.code in await server.stored_codes()
    assert f"room {bad.code}" in caplog.text


@synchronous
async def test_a_folder_that_cannot_be_used_is_refused_untouched(tmp_path):
    async def refused(cause):
        with pytest.raises(ValueError, match=cause):
            async with serving(tmp_path):
                pass

    async with serving(tmp_path):
        await refused("another server is using it")
    edit(tmp_path, "PRAGMA user_version = 3")
    await refused("format 3, from a newer gopoo-env")
    (tmp_path / FILE_NAME).write_text("my notes " * 100)
    await refused("not a database")
    assert (tmp_path / FILE_NAME).read_text() == "my notes " * 100


def test_mistakes_on_the_command_line_get_one_line(tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for flags, cause in [
            (["--port", str(taken.getsockname()[1])], "Choose another --host or --port"),
            (["--port", "70000"], "from 0 to 65,535"),
            (["--tick", "0"], "tick must be a number above 0"),
            (["--pace", "nan"], "pace must be a number above 0"),
            (["--allow-host", "a.example,b.example"], "--allow-host takes one name"),
            (["--allow-host", "*"], "--allow-host takes one name"),
            (["--agent", "best.safetensors"], "NAME=PATH"),
            (["--agent", "a=easy", "--agent", "a=smart"], "twice"),
            (["--agent", "Smart=easy"], "taken by a built-in agent"),
            (["--agent", "<b>=easy"], "letters, digits"),
            (["--agent", f"mine={tmp_path}/gone.safetensors"], "--agent mine: cannot read"),
        ]:
            with pytest.raises(SystemExit, match="2"):
                main(["serve", "--data", str(tmp_path), "--port", "0", *flags])
            (line,) = capsys.readouterr().err.splitlines()
            assert cause in line
