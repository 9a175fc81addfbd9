"""What the server refuses, and that a refusal harms nobody else."""

import asyncio
import http.client
import json
import socket
from contextlib import closing

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosedError, InvalidStatus

from gopoo_env.web import Settings, connection, running
from gopoo_env.web.protocol import Refusal, parse
from tests.support.rooms import eventually, serving, synchronous

NONSENSE = [
    "",
    "draw",
    "[]",
    "null",
    "[" * 1000,
    b"\xff\x00",
    '{"type": "dance"}',
    '{"type": ["move"]}',
    '{"type": "move"}',
    '{"type": "move", "match": 1, "step": 0, "action": "0"}',
    '{"type": "move", "match": 1, "step": 0, "action": false}',
    '{"type": "move", "match": 1, "step": 0, "action": 0.0}',
    '{"type": "move", "match": 1, "step": 0, "action": NaN}',
    '{"type": "fill", "seat": -1, "agent": null}',
    '{"type": "language", "language": "fr"}',
    '{"type": "join", "code": "X", "name": "\\ud800"}',
]


@synchronous
async def test_malformed_and_oversized_messages_harm_no_game(tmp_path):
    async with serving(tmp_path) as server:
        ann, bo = await server.people()
        for text in NONSENSE:
            assert (await ann.say(text))["reason"] == "malformed", text
        assert "1024 bytes" in (await ann.say("便" * 400))["text"]
        await bo.socket.send("x" * 20_000)
        with pytest.raises(ConnectionClosedError, match=r"1009 \(message too big\)"):
            await bo.listening
        assert server.match(ann).step == 0
        assert await ann.move(0) == "accepted"
        assert await (await server.resume(bo)).move(0) == "accepted"


@synchronous
async def test_a_browser_chooses_no_file_module_seed_or_option(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("open(__file__ + '.ran', 'w')\nact = print\n")
    monkeypatch.syspath_prepend(tmp_path)
    async with serving(tmp_path) as server:
        ann = await server.create()
        for agent in ("planted:act", str(tmp_path / "w.safetensors"), "w.zip", "search", ""):
            assert await ann.refusal("fill", seat=1, agent=agent) == "unknown_agent"
            assert await (await server.create(agent=agent)).farewell() == "unknown_agent"
        for fields in ({"seed": 1}, {"deck": "deck.toml"}, {"game": "../x"}, {"players": 5}):
            assert await (await server.create(**fields)).farewell() == "malformed"
        assert await server.stored_codes() == [ann.code]
    assert not (tmp_path / "planted.py.ran").exists()


def test_names_are_one_plain_line():
    def name(text):
        return parse(json.dumps({"type": "join", "code": "X", "name": text}), 1024).name

    assert name("  Ann\n\tLee ") == "Ann Lee"
    assert name("\u202eAnn\x1b\x00") == "Ann"
    assert name("<b>{who}</b>") == "<b>{who}</b>"
    assert name("小明👩\u200d🚀") == "小明👩\u200d🚀"
    for bad in ("", " \u200b\u200d ", "x" * 21, *"\u3164\u2800\ufe0f\u034f\U000e0100"):
        with pytest.raises(Refusal, match="bad_name"):
            name(bad)


@synchronous
async def test_other_sites_and_other_names_are_refused(tmp_path):
    async with serving(tmp_path, allow_hosts=["https://Cards.example:8443/"]) as server:
        port = int(server.url.rpartition(":")[2])
        for origin in ("http://other.example", "null", f"http://127.0.0.1:{port + 1}"):
            with pytest.raises(InvalidStatus, match="403"):
                await server.open(origin=origin)
        await server.open(origin=server.url)

        def get(path, host):
            with closing(http.client.HTTPConnection("127.0.0.1", port)) as client:
                client.request("GET", path, headers={"Host": host})
                response = client.getresponse()
                return response.status, response.getheader("Content-Security-Policy")

        for path, host, expected in [
            ("/", f"localhost:{port}", 200),
            ("/", f"[::1]:{port}", 200),
            ("/", "cards.example", 200),
            ("/", f"other.example:{port}", 403),
            ("/", "[", 403),
            ("/../labels.toml", "localhost", 404),
        ]:
            status, policy = await asyncio.to_thread(get, path, host)
            assert status == expected
            assert "default-src 'self'" in policy


@pytest.mark.skipif(not socket.has_dualstack_ipv6(), reason="needs IPv6")
@synchronous
async def test_the_ipv6_wildcard_takes_both_protocols_and_believes_a_proxy_on_either(tmp_path):
    hello = json.dumps({"type": "create", "game": "gopoo", "players": 2, "name": "Ann"})
    async with running(tmp_path, "::") as server:
        for proxy in ("127.0.0.1", "[::1]"):
            address = f"ws://{proxy}:{server.url.rpartition(':')[2]}/socket"
            headers = {"X-Forwarded-For": "192.0.2.7"}
            async with connect(address, proxy=None, additional_headers=headers) as client:
                await client.send(hello)
                code = json.loads(await client.recv())["code"]
                assert server.lobby.rooms[code].opened_from == "192.0.2.7"


@synchronous
async def test_a_busy_port_is_named_in_the_systems_own_words(tmp_path, monkeypatch):
    def busy_on_windows(*_):
        raise OSError(10048, "Only one usage of each socket address is normally permitted")

    monkeypatch.setattr(socket.socket, "bind", busy_on_windows)
    with pytest.raises(ValueError, match=r"port 8000: Only one usage .* permitted\. Choose"):
        async with running(tmp_path, port=8000):
            pass


@synchronous
async def test_a_flood_closes_that_connection_alone(tmp_path):
    async with serving(tmp_path, messages_a_second=3) as server:
        ann, bo = await server.people()
        for _ in range(20):
            await bo.socket.send('{"type": "start"}')
        assert await bo.farewell() == "too_fast"
        assert "3 a second" in bo.heard[-1]["text"]
        assert await ann.move(0) == "accepted"
        assert await (await server.resume(bo)).move(0) == "accepted"


@synchronous
async def test_a_browser_that_falls_behind_is_told_to_reconnect(tmp_path):
    async with serving(tmp_path) as server:
        ann, _ = await server.people()
        link = server.lobby.rooms[ann.code].host.link
        for _ in range(connection.BACKLOG + 1):
            link.show_room()
        assert await ann.farewell() == "fell_behind"
        assert await (await server.resume(ann)).move(0) == "accepted"


@synchronous
async def test_guessing_codes_is_limited_but_returning_to_a_seat_is_not(tmp_path):
    async with serving(tmp_path, failed_joins_a_minute=2) as server:
        ann = await server.create()
        for _ in range(2):
            assert await (await server.join("NOSUCH")).farewell() == "no_room"
        assert await (await server.join(ann.code)).farewell() == "too_many_joins"
        assert (await server.resume(ann)).code == ann.code


@synchronous
async def test_looking_rooms_up_is_no_way_round_that_limit(tmp_path):
    def get(path, **headers):
        with closing(http.client.HTTPConnection(server.url.removeprefix("http://"))) as client:
            client.request("GET", path, headers=headers)
            return json.load(client.getresponse())

    async def invitation(code):
        return await asyncio.to_thread(get, f"/invitation.json?language=en&code={code}")

    async with serving(tmp_path, failed_joins_a_minute=2) as server:
        ann, full = await server.create(), await server.create(agent="easy")
        assert (await invitation(ann.code))["names"] == ["Ann", ""]
        reasons = [(await invitation(code))["reason"] for code in ("X", full.code, ann.code)]
        assert reasons == ["no_room", "room_full", "too_many_joins"]
        tokens = {"Seat-Tokens": f"{ann.code} {full.token} {ann.token[:-1]}"}
        held = await asyncio.to_thread(get, "/seats.json?language=en", **tokens)
        assert [(room["code"], room["stage"]) for room in held] == [(full.code, "playing")]


@pytest.mark.parametrize(
    ("limit", "reason"),
    [
        ("rooms", "server_full"),
        ("rooms_an_address", "too_many_rooms"),
    ],
)
@synchronous
async def test_rooms_are_limited(tmp_path, limit, reason):
    async with serving(tmp_path, **{limit: 2}) as server:
        ann, _, third = [await server.create() for _ in range(3)]
        assert await third.farewell() == reason
        assert " 2 " in third.heard[-1]["text"]
        await ann.refusal("leave")
        assert (await server.create()).code


@synchronous
async def test_connections_are_limited_and_must_take_a_seat(tmp_path):
    async with serving(tmp_path / "few", connections_a_minute=2) as server:
        assert await (await server.hello("start")).farewell() == "not_seated"
        await server.create()
        assert await (await server.open()).farewell() == "too_many_connections"
    async with serving(tmp_path / "hurried", hello_limit=0.1) as server:
        assert await (await server.open()).farewell() == "no_hello"


@synchronous
async def test_an_idle_room_closes_and_a_busy_one_stays(tmp_path):
    async with serving(tmp_path) as server:
        busy, idle = await server.create(), await server.create()
        for room in server.lobby.rooms.values():
            room.last_request_at -= Settings.idle_limit
        await busy.request("fill", seat=1, agent=None)
        server.lobby.sweep()
        assert await idle.farewell() == "idle"
        assert "360 minutes" in idle.heard[-1]["text"]
        assert await server.stored_codes() == [busy.code]
    async with serving(tmp_path, idle_limit=0.05) as server:  # it tidies by itself
        await eventually(lambda: not server.lobby.rooms)
        assert not await server.stored_codes()


@pytest.mark.parametrize("value", [0, -1, float("nan"), float("inf"), "1", None])
def test_settings_are_checked(value):
    with pytest.raises(ValueError, match="tick must be a number above 0"):
        Settings(tick=value)
