"""Agents named on the command line."""

import os

import pytest

from gopoo_env.show import read_replays
from gopoo_env.web import agent_process
from tests.support.rooms import eventually, serving, synchronous

AGENTS = {"mine": "tests.support.room_agents:Moody"}
QUICK = 0.001


@pytest.fixture(autouse=True)
def moods(tmp_path, monkeypatch):
    monkeypatch.setenv("ROOM_AGENT", str(tmp_path))


async def exchange(client):
    """The person's first legal move, and the agent's until the person is on again."""
    assert await client.move(client.legal[0]) == "accepted"
    await eventually(lambda: client.legal)


def notices(client):
    return len(client.notices)


@synchronous
async def test_a_named_agent_plays_and_a_bot_covers_its_failures(
    tmp_path, monkeypatch, caplog, capfd
):
    monkeypatch.setattr(agent_process, "RESTART_PAUSE", QUICK)
    async with serving(tmp_path, AGENTS, pace=QUICK) as server:
        ann = await server.create(players=3, agent="mine")
        assert [seat["name"] for seat in ann.seats] == ["Ann", "mine", "mine 2"]
        await ann.play_out()
        assert {step.actions for step in server.match(ann).game.transcript().steps} == {(0,)}
        assert notices(ann) == 0
        assert "Warning" not in capfd.readouterr().err
        assert (tmp_path / "memory").read_text().split().count("0") == 2
        assert int((tmp_path / "niceness").read_text()) > os.nice(0)

        for mood, cause in [("raise", "a bug"), ("cheat", "action 15"), ("crash", "has stopped")]:
            (tmp_path / mood).touch()
            bo = await server.create(agent="mine")
            await exchange(bo)
            assert notices(bo) > 0
            await eventually(lambda cause=cause: cause in caplog.text)
            assert cause not in str(bo.heard)  # an agent's error could mention its cards
            (tmp_path / mood).unlink()
        assert 'raise KeyError("a bug")' in caplog.text  # its traceback

        await eventually(lambda: server.lobby.roster._named["mine"]._child.is_alive)
        cy = await server.create(agent="mine")
        await exchange(cy)
        assert notices(cy) == 0

    async with serving(tmp_path, pace=QUICK) as server:  # restarted without that agent
        assert "restart with --agent mine=PATH" in caplog.text
        cy = await server.resume(cy)
        await exchange(cy)
        assert cy.notices == ["The server was started without mine, so a bot plays in its place."]


@synchronous
async def test_a_slow_agent_stalls_no_other_room_and_not_even_its_own(tmp_path, caplog):
    (tmp_path / "stall").touch()
    async with serving(tmp_path, AGENTS, pace=QUICK, tick=QUICK) as server:
        stalled = await server.create(agent="mine")
        await stalled.move(0)
        await eventually((tmp_path / "memory").exists)
        await (await server.create(agent="smart")).play_out()
        assert server.match(stalled).step == 1

        racer = await server.create("poopyhead", agent="mine")
        await racer.play_out()  # ticks do not wait for it, and everyone is told
        steps = racer.table["step"]
        assert racer.notices == ["mine did not answer in time, so a bot moved for it."]
        assert racer.table["result"]["bot_moves"] == [0, steps]
        (tmp_path / "replay").write_text((await racer.request("replay", ["replay"]))["text"])
        (replay,) = read_replays(tmp_path / "replay")
        assert replay.bot_moves == tuple((step, 1) for step in range(steps))
        assert caplog.text.count(f"room {racer.code}: mine took over 0.001 s") == 1
        assert f"normal made {steps} of the moves of mine" in caplog.text

        server.retune(agent_limit=0.05)
        impatient = await server.create(agent="mine")
        await exchange(impatient)
        assert notices(impatient) > 0

        (tmp_path / "stall").unlink()
        await stalled.reach(2)
        assert notices(stalled) == 0


@synchronous
async def test_an_agent_is_refused_at_a_table_that_it_cannot_play(tmp_path):
    agents = {"counter": "tests.support.room_agents:Counter", "solver": "perfect"}
    async with serving(tmp_path, agents, pace=QUICK, tick=QUICK) as server:
        lobby = await server.create("poopyhead", 3)
        for agent in ("perfect", "solver"):
            refusal = await lobby.request("fill", seat=1, agent=agent)
            assert refusal["text"].endswith("only with this many players: 2.")
            assert (
                await (await server.create("poopyhead", 4, agent=agent)).farewell() == "wrong_size"
            )
            assert await (await server.create(agent=agent)).farewell() == "unknown_agent"
        ann = await server.create("poopyhead", agent="perfect")
        await ann.play_out()
        assert (ann.table["result"]["winners"], ann.table["bot_moves"]) == ([1], [0, 0])

        # Each seat of an agent with a state has its own.
        bo = await server.create(players=3, agent="counter")
        await bo.play_out()
        steps = server.match(bo).game.transcript().steps
        asks = [number for number, step in enumerate(steps) if step.actions != (0,)]
        assert (asks[:1], bo.table["bot_moves"]) == ([7], [0, 0, 0])


@pytest.mark.needs("stable_baselines3")
@synchronous
async def test_an_sb3_model_on_the_features_plays_in_a_room(tmp_path):
    from stable_baselines3 import PPO

    from gopoo_env.sb3 import make_vec_env

    PPO("MlpPolicy", make_vec_env("GoPoo-v0", observation="features")).save(tmp_path / "model")
    async with serving(tmp_path, {"mine": str(tmp_path / "model.zip")}, pace=QUICK) as server:
        ann = await server.create(agent="mine")
        for _ in range(4):
            await exchange(ann)
        assert notices(ann) == 0
