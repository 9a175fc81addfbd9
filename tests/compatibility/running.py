"""Makes every kind of environment and agent, through the public API alone, and plays them on."""

import os
from functools import partial
from importlib import import_module

import gymnasium
import numpy as np

import gopoo_env
from gopoo_env import agents, gopoo_v0, load_agent, poopyhead_v0, show
from tests.compatibility.archives import SAMPLES
from tests.compatibility.contents import MODULES, digest, play, positions, scripted

STEPS = 40


def last_legal(observation, action_mask):
    return int(np.flatnonzero(action_mask)[-1])


def first_listed(prompt):
    return prompt.partition("Legal moves")[2].partition("\n- ")[2].partition(":")[0]


class Remembering:
    def start(self, seat, options, seed):
        self.moves = seed % 7

    def choose(self, view):
        self.moves += 1
        return view.legal_actions[self.moves % len(view.legal_actions)]


class Uniform(getattr(agents, "StatefulPolicy", object)):  # 0.1 has none
    reads_events = False

    def advance(self, observations, masks, state, events):
        return masks / masks.sum(axis=1, keepdims=True), state


# Each of these plays some steps, and yields what it sees.


def _aec(env):
    for turn in range(STEPS):
        if not env.agents:
            env.reset()
        seen, reward, terminated, truncated, info = env.last()
        yield seen, reward, env.state()
        mask = info["action_mask"] if "action_mask" in info else seen["action_mask"]
        env.step(None if terminated or truncated else int(scripted(mask, turn)))


def _by_agent(env):
    for turn in range(STEPS):
        game = env.unwrapped.game
        actions = {f"player_{n}": int(scripted(game.observe(n)[1], turn)) for n in game.to_move}
        yield env.step(actions)[:4]
        if game.done:
            env.reset()


def _single(env):
    for turn in range(STEPS):
        yield (step := env.step(int(scripted(env.action_masks(), turn)))[:4])
        if step[2] or step[3]:
            env.reset()


def _vector(env):
    return (env.step(scripted(env.action_masks(), turn))[:3] for turn in range(STEPS))


def _batch(batch):
    return (batch.step(batch.bot_actions("normal"))[:6] for _ in range(STEPS))


def _actor(agent, game="gopoo"):
    yield agent.act(*positions(game))


def _stepper(agent):
    yield agent.step(*positions("gopoo"), None)[0]


def _chooser(agent, game="gopoo"):
    for now in play(MODULES[game].Game(seed=0), 10):
        if 0 in now.to_move:
            yield agent.choose(now.view(0))


_poopyhead_actor = partial(_actor, game="poopyhead")
_poopyhead_chooser = partial(_chooser, game="poopyhead")


def _dealt(env):
    env.reset(seed=1)
    return env


def _started(agent, game="gopoo"):
    agent.start(0, MODULES[game].Game().options, 11)
    return agent


def _gymnasium(opponents, make=gymnasium.make, name="GoPoo-v0", **options):
    return lambda: _dealt(make(name, opponents=opponents, **options))


def _sb3_env(opponents="easy"):
    env = gopoo_env.sb3.make_vec_env("Poopyhead-v0", 2, seed=1, opponents=opponents)
    env.reset()
    return env


def sb3_model():
    from sb3_contrib import MaskablePPO

    settings = {"n_steps": 8, "batch_size": 16, "policy_kwargs": {"net_arch": [4]}}
    return MaskablePPO("MlpPolicy", _sb3_env(), seed=0, device="cpu", **settings)


def _network():
    network = load_agent(SAMPLES / "weights_format_1.safetensors", seed=7)
    network.name = "network"  # instead of its path
    return network


def _seated(agent):
    return lambda: agents.SeatedAgent(agent, gopoo_v0.Game().setup, 0, 7)


def _rllib_env():
    return _dealt(import_module("gopoo_env.rllib").MultiAgentTable({"game": "poopyhead"}))


def _openspiel_agent():
    from open_spiel.python.policy import UniformRandomPolicy
    from pyspiel import load_game

    from gopoo_env.openspiel import as_agent

    return _started(as_agent(UniformRandomPolicy(load_game("python_poopyhead"))), "poopyhead")


def _openspiel_policy():
    from pyspiel import load_game

    from gopoo_env.openspiel import as_policy

    return as_policy(Remembering(), load_game("python_gopoo"))


def _at_the_first_decision(policy):
    state = policy.game.new_initial_state()
    while state.is_chance_node():
        state.apply_action(state.legal_actions()[0])
    yield policy.action_probabilities(state)


# For each name: how to make it, how to play it on, and the modules that it needs.
IN_0_1 = {
    "aec": (lambda: _dealt(gopoo_v0.env(num_players=3, render_mode="ansi")), _aec),
    "aec-poopyhead": (lambda: _dealt(poopyhead_v0.raw_env()), _aec),
    "parallel": (lambda: _dealt(poopyhead_v0.parallel_env(num_players=3)), _by_agent),
    "single": (_gymnasium("smart"), _single),
    "single-expert": (_gymnasium("expert", name="Poopyhead-v0"), _single),
    "single-own": (_gymnasium([Remembering(), last_legal], num_players=3), _single),
    "vector": (_gymnasium("normal", gymnasium.make_vec, num_envs=2), _vector),
    "vector-own": (_gymnasium(Remembering(), gymnasium.make_vec, num_envs=2), _vector),
    "sb3-env": (_sb3_env, _vector, "stable_baselines3"),
    "rllib-env": (_rllib_env, _by_agent, "ray", "tree"),
    "batch": (lambda: _dealt(gopoo_v0.batch_env(2, num_players=3)), _batch),
    "batch-threads": (lambda: _dealt(poopyhead_v0.batch_env(2, threads=2)), _batch),
    "bot": (lambda: load_agent("smart", seed=7), _actor),
    "expert": (lambda: load_agent("expert", "poopyhead", seed=7), _poopyhead_actor),
    "network": (_network, _actor),
    "function": (lambda: load_agent(last_legal), _actor),
    "search": (
        lambda: _started(load_agent("search@8", "poopyhead"), "poopyhead"),
        _poopyhead_chooser,
    ),
    "text-agent": (lambda: _started(show.TextAgent(first_listed)), _chooser),
}
RUNNING = IN_0_1 | {
    "aec-flat": (lambda: _dealt(gopoo_v0.env(flat=True)), _aec),
    "batch-events": (lambda: _dealt(gopoo_v0.batch_env(2, events=True)), _batch),
    "batch-recorded": (lambda: _dealt(show.record(poopyhead_v0.batch_env(2), os.devnull)), _batch),
    "perfect": (lambda: load_agent("perfect", "poopyhead", seed=7), _poopyhead_actor),
    "own-policy": (lambda: Uniform("mine", gopoo_v0.Game().setup, 7), _stepper),
    "seated-bot": (_seated("easy"), _chooser),
    "seated-own": (_seated(Remembering()), _chooser),
    "sb3-agent": (lambda: load_agent(sb3_model(), "poopyhead", 7), _poopyhead_actor, "sb3_contrib"),
    "openspiel-policy": (_openspiel_policy, _at_the_first_decision, "pyspiel"),
    "openspiel-agent": (_openspiel_agent, _poopyhead_chooser, "pyspiel"),
}


def played_on(name, thing):
    return digest([*map(digest, RUNNING[name][1](thing))])


def in_use(name):
    thing = RUNNING[name][0]()
    played_on(name, thing)
    return thing
