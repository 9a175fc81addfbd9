"""What each library's own tools expect of an environment."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from pettingzoo.utils import aec_to_parallel

import gopoo_env
from gopoo_env import load_agent, poopyhead_v0
from gopoo_env.agents import StatefulPolicy
from gopoo_env.games import set_up
from tests.support.apis import APIS, IDS, SHORT, every_game, through

ENVS = [name for name in APIS if name != "game"]
IN_A_LIST = [APIS[name] for name in ("next_step", "same_step", "sb3")]


@through(*ENVS)
@pytest.mark.parametrize("resets", [0, 1])
def test_copies_of_an_env_that_was_never_seeded_get_deals_of_their_own(game, api, resets):
    table = api(game)
    for _ in range(resets):
        table.reset()
    copies = [copy.deepcopy(table), copy.deepcopy(table), pickle.loads(pickle.dumps(table)), table]
    assert len({(each.reset(), each.reset()) for each in copies}) == 4


def test_unseeded_copies_of_a_vector_env_part_at_their_next_deal():
    envs = gymnasium.make_vec("GoPoo-v0", 4, autoreset_mode="SameStep", max_episode_steps=1)
    envs.reset(seed=[1, None, 2, None])
    twin = copy.deepcopy(envs)
    alike = np.ones(4, bool)
    for _ in range(3):
        seen, twins = (each.step(each.action_masks().argmax(axis=1))[0] for each in (envs, twin))
        alike &= (seen == twins).all(axis=1)
    assert alike.tolist() == [True, False, True, False]


@pytest.mark.parametrize(
    ("game", "agent"),
    [
        ("gopoo", "smart"),
        ("gopoo", "expert"),
        ("poopyhead", "perfect"),
        ("poopyhead", lambda _, mask: np.flatnonzero(mask)[-1]),
    ],
)
def test_an_agent_plays_the_plain_vector_loop(game, agent):
    envs = gymnasium.make_vec(IDS[game], 3, illegal_action="raise")
    agent, (seen, info), empty = load_agent(agent, game, seed=0), envs.reset(seed=0), 0
    while empty < 3:
        empty += (~info["action_mask"].any(axis=1)).sum()
        seen, *_, info = envs.step(agent.act(seen, info["action_mask"]))


def test_an_agent_with_a_state_starts_afresh_after_an_empty_mask():
    class CountsMoves(StatefulPolicy):
        reads_events = False

        def initial_state(self, count):
            return {"moves": np.zeros(count, int)}

        def advance(self, observations, masks, state, events):
            return masks / masks.sum(axis=1, keepdims=True), {"moves": state["moves"] + 1}

    envs, agent = gymnasium.make_vec("GoPoo-v0", 2), CountsMoves("counts", set_up("gopoo"))
    seen, info = envs.reset(seed=0)
    masks = info["action_mask"] * np.int8([[1], [0]])
    actions, state = agent.step(seen, masks, {"moves": np.array([5, 5])})
    assert state["moves"].tolist() == [6, 0] and actions[1] == 0 and not masks[1].any()


@every_game
@pytest.mark.parametrize("mode", ["sync", "vector_entry_point"])
def test_is_success_is_a_win(game, mode):
    envs = gymnasium.make_vec(IDS[game], 4, mode, opponents="easy", **SHORT[game])
    (seen, info), endings = envs.reset(seed=0), set()
    agent = load_agent("easy", game, 0, SHORT[game])
    for _ in range(300):
        seen, rewards, terminated, _, info = envs.step(agent.act(seen, info["action_mask"]))
        assert (info["is_success"] == (rewards > 0))[(rewards != 0) | ~terminated].all()
        endings |= set(info["is_success"][terminated])
    assert endings == {True, False}


@through(*(name for name in ENVS if name != "batch"))
def test_rendering(game, api, capsys, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")  # "human" then prints

    def played(mode):
        table = api(game, render_mode=mode, render_view=0)
        table.step(table.reset(0).legal[0])
        return table.env

    def first(rendered):
        return rendered[0] if api in IN_A_LIST else rendered

    with pytest.warns(UserWarning, match="render_mode"):
        assert played(None).render() is None
    text, env = first(played("ansi").render()), played("ansi_list")
    frames = first(env.render())
    assert len(frames) >= 2 and frames[-1] == text and first(env.render()) == []
    capsys.readouterr()
    played("human")
    assert capsys.readouterr().out == "".join(f"{frame}\n" for frame in frames)


@pytest.mark.parametrize("flat", [False, True])
def test_aec_to_parallel_gives_every_seat_its_mask(flat):
    options = {"num_players": 3, "rounds": 1, "flat": flat}
    envs = aec_to_parallel(poopyhead_v0.env(**options)), poopyhead_v0.parallel_env(**options)
    shown = [env.reset(seed=0) for env in envs]
    while envs[1].agents:
        converted, native = (
            {agent: (infos if flat else seen)[agent]["action_mask"].tolist() for agent in seen}
            for seen, *_, infos in shown
        )
        assert converted == native
        actions = {agent: int(np.flatnonzero(mask)[-1]) for agent, mask in native.items()}
        shown = [env.step(actions) for env in envs]


def test_a_report_shows_its_result_in_a_notebook():
    report = gopoo_env.evaluate("smart", "normal", games=20)
    assert f"{report.win_rate:.1%}" in repr(report)
