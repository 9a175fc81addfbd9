"""What a stored thing holds, as JSON. The release that stored it and today's run the same code.

What is exact and long becomes a digest. A network's output stays a number, for a tolerance.
"""

import hashlib
import json
import pickle

import numpy as np

import gopoo_env
from gopoo_env.arena import compare

MODULES = {"gopoo": gopoo_env.gopoo_v0, "poopyhead": gopoo_env.poopyhead_v0}
EVENT = ("kind", "seat", "target", "topic", "cards", "numbers")


def contents(path):
    """The file's folder says what kind of thing it is."""
    thing = pickle.loads(path.read_bytes()) if path.suffix == ".pickle" else path
    return json.loads(json.dumps(READERS[path.parent.name](thing), default=_listed))


def digest(*values):
    text = json.dumps(values, default=_listed, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def scripted(masks, turn):
    """A legal action for each mask, which varies with the turn and needs no generator."""
    legal = np.asarray(masks) == 1
    wanted = (turn * turn + turn // 3) % np.maximum(legal.sum(axis=-1, keepdims=True), 1)
    return (legal.cumsum(axis=-1) > wanted).argmax(axis=-1)


def play(game, steps=10_000):
    """Yields before each scripted step."""
    for turn in range(steps):
        if game.done:
            return
        yield game
        game.step(*[int(scripted(game.observe(seat)[1], turn)) for seat in game.to_move])


def positions(game, players=2):
    """Observations and masks from the start of a scripted game."""
    steps = play(MODULES[game].Game(players, seed=0), 30)
    seen = [now.observe(seat) for now in steps for seat in now.to_move]
    return [np.stack(column) for column in zip(*seen, strict=True)]


def _listed(value):
    return value.tolist()


def _history(events):
    return digest([[getattr(event, name) for name in EVENT] for event in events])


def _result(result):
    return result and [result.scores, result.winners, result.truncated, result.offenders]


def _game(game, seats=None):
    """It is played to its end."""
    seats = seats or range(game.num_players)
    steps = [[game.rewards, game.state(), [*map(game.observe, seats)]] for _ in play(game)]
    return {
        "options": game.options,
        "steps": digest(steps),
        "histories": [_history(game.history(seat)) for seat in seats],
        "returns": game.returns,
        "result": _result(game.result()),
    }


def _view(view):
    return {
        "seat": view.seat,
        "seen": digest(view.observation, view.action_mask, view.legal_actions),
        "history": _history(view.history),
        "result": _result(view.result),
        "sample": _game(view.sample(5), [view.seat]),
    }


def _replay(replay):
    line = json.loads(replay.to_line())
    return {
        **{key: line[key] for key in ("game", "options", "players", "result")},
        "moves": digest(line["deal"], line["actions"], line.get("quickest")),
        "positions": digest([game.state() for game in replay.positions()]),
    }


def _report(report):
    found = report.to_dict() | {"games_played": digest(*report.outcomes[:8])}
    del found["versions"]
    found["against_itself"] = compare(report, report).difference
    if getattr(report, "_moves", None):  # since 0.2
        games = np.ndindex(report.won.shape)
        found["replays"] = digest([_replay(report.replay(*game)) for game in games])
    return found


def _comparison(comparison):
    return comparison.to_dict()


def _sb3_file(path):
    agent = gopoo_env.load_agent(path, "poopyhead")
    return {"probabilities": agent.probabilities(*positions("poopyhead")).mean(axis=0)}


def _sb3_model(path):
    """SB3 itself opens the file, and with it whatever SB3 pickled there."""
    from sb3_contrib import MaskablePPO

    from gopoo_env.sb3 import make_vec_env

    env = make_vec_env("Poopyhead-v0", n_envs=2, seed=0, opponents="easy")
    model = MaskablePPO.load(path, env, device="cpu")
    observations, masks = positions("poopyhead")
    actions = model.predict(observations, action_masks=masks, deterministic=True)[0]
    steps = model.learn(16, reset_num_timesteps=False).num_timesteps
    return {"actions": digest(actions), "steps": steps} | _sb3_file(path)


def _rllib_module(folder):
    import torch
    from ray.rllib.core.rl_module import RLModule

    observations, masks = (torch.tensor(part).float() for part in positions("poopyhead"))
    batch = {"obs": {"observations": observations, "action_mask": masks}}
    logits = RLModule.from_checkpoint(folder).forward_inference(batch)["action_dist_inputs"]
    return {"probabilities": logits.softmax(1).mean(0)}


def _openspiel_state(state):
    seats = range(state.num_players())
    return {
        "game": str(state.get_game()),
        "history": digest(state.history()),
        "seen": digest([[state.observation_tensor(n), state.legal_actions(n)] for n in seats]),
    }


def _minari_data_set(folder):
    from minari import MinariDataset

    data_set = MinariDataset(folder / "data")
    episodes = [
        [each.observations, each.actions, each.rewards, each.terminations, each.infos]
        for each in data_set
    ]
    first = data_set.recover_environment().reset(seed=0)[0]
    return {"steps": data_set.total_steps, "episodes": digest(episodes), "env": digest(first)}


READERS = {
    "game": _game,
    "view": _view,
    "replay": _replay,
    "report": _report,
    "comparison": _comparison,
    "sb3_export": _sb3_file,
    "sb3_model": _sb3_model,
    "rllib_module": _rllib_module,
    "openspiel_state": _openspiel_state,
    "minari": _minari_data_set,
}
# What a kind needs beyond the core. RLlib needs `tree`, which plain Ray does not install.
NEEDS = {
    "sb3_model": ["sb3_contrib"],
    "rllib_module": ["ray", "tree"],
    "openspiel_state": ["pyspiel"],
    "minari": ["minari"],
}
