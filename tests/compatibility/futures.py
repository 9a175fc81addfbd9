"""What each kind of sample does next, as JSON. A release and its successors run the same code.

Only results count: no wording, picture or version number. What is exact becomes a digest. What
passes through a network stays a number, and is compared with a tolerance.
"""

import hashlib
import json
import math

import numpy as np

import gopoo_env
from gopoo_env.arena import compare

MODULES = {"gopoo": gopoo_env.gopoo_v0, "poopyhead": gopoo_env.poopyhead_v0}
# What release 0.1 meant by names that follow the newest version.
PERMANENT_NAMES = {"smart": "smart-v0", "expert": "expert-v0"}
INTO_THE_NEXT_GAME = 10  # steps
EVENT = ("kind", "seat", "target", "topic", "cards", "numbers")
RESULT = ("scores", "winners", "truncated", "offenders")
BATCH_STEP = (
    *("observation", "action_mask", "seat", "reward", "terminated", "truncated"),
    *("scores", "winners", "illegal_action", "final_observation"),
)


def future(kind, sample, about):
    """`about` holds the name of the game and the number of players."""
    return json.loads(json.dumps(globals()[f"of_{kind}"](sample, about), default=_plain))


def differences(pinned, now, place="future"):
    """Where two futures differ. A dict may have gained keys, and an agent its permanent name."""
    if isinstance(pinned, dict) and isinstance(now, dict):
        for key, value in pinned.items():
            yield from differences(value, now.get(key, "(missing)"), f"{place}.{key}")
    elif isinstance(pinned, list) and isinstance(now, list) and len(pinned) == len(now):
        for index, pair in enumerate(zip(pinned, now, strict=True)):
            yield from differences(*pair, f"{place}[{index}]")
    elif isinstance(pinned, float) and isinstance(now, float):
        if not math.isclose(pinned, now, abs_tol=2e-4):
            yield f"{place} was {pinned}, and is {now}"
    elif now not in (pinned, PERMANENT_NAMES.get(str(pinned), pinned)):
        yield f"{place} was {pinned!r}, and is {now!r}"


def digest(*values):
    def exactly(value):
        if isinstance(value, np.ndarray):
            return [value.dtype.name, value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
        return _plain(value)

    text = json.dumps(values, default=exactly, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _plain(value):
    return value.tolist()


def _fields(value, names):
    return {name: getattr(value, name) for name in names}


def _history(events):
    return digest([_fields(event, EVENT) for event in events])


def _rounded(numbers):
    return np.round(np.asarray(numbers, np.float64), 5)


def scripted(masks, turn):
    """A legal action for each mask, which varies with the turn and needs no generator."""
    legal = np.asarray(masks) == 1
    wanted = (turn * turn + turn // 3) % np.maximum(legal.sum(axis=-1, keepdims=True), 1)
    return (legal.cumsum(axis=-1) > wanted).argmax(axis=-1)


def play(game, steps):
    """Yields before each scripted step."""
    for turn in range(steps):
        if game.done:
            return
        yield game
        game.step(*[int(scripted(game.observe(seat)[1], turn)) for seat in game.to_move])


def _rendered(env):
    """The kind of thing that it shows."""
    if env.render_mode in (None, "human"):
        return env.render_mode
    shown = env.render()
    return type(shown[0] if isinstance(shown, list | tuple) else shown).__name__


# Environments. `steps` lets the samples be played into mid-game in the same way.


def _turns(steps, ends):
    """That many, or else until a little after the first turn that is noted in `ends`."""
    for turn in range(steps or 10_000):
        if ends and turn > ends[0] + INTO_THE_NEXT_GAME:
            return
        yield turn


def of_aec(env, about, steps=None):
    seen, ends = [], []
    for turn in _turns(steps, ends):
        if not env.agents:
            env.reset()
            ends.append(turn)
        observation, reward, terminated, truncated, _ = env.last()
        seen.append([env.agent_selection, observation, reward, terminated, truncated, env.state()])
        done = terminated or truncated
        env.step(None if done else int(scripted(observation["action_mask"], turn)))
    return {"steps": digest(seen), "ends": ends, "shown": env.agents and _rendered(env)}


def of_parallel(env, about, steps=None):
    seen, ends = [], []
    for turn in _turns(steps, ends):
        game = env.unwrapped.game
        masks = {agent: game.observe(seat)[1] for seat, agent in enumerate(env.agents)}
        step = env.step({agent: int(scripted(mask, turn)) for agent, mask in masks.items()})
        seen.append([step[:4], env.state()])
        if not env.agents:
            seen.append(env.reset()[0])
            ends.append(turn)
    return {"steps": digest(seen), "ends": ends, "shown": _rendered(env)}


def of_single(env, about, steps=None):
    seen, ends = [], []
    for turn in _turns(steps, ends):
        *step, info = env.step(int(scripted(env.action_masks(), turn)))
        seen.append([step, info["action_mask"], info["illegal_action"], info["seat"]])
        if step[2] or step[3]:
            seen.append(env.reset()[0])
            ends.append(turn)
    return {"steps": digest(seen), "ends": ends, "shown": _rendered(env)}


def of_vector(env, about, steps=None):
    seen, ends = [], []
    for turn in _turns(steps, ends):
        *step, info = env.step(scripted(env.action_masks(), turn))
        seen.append([step, info["action_mask"], info["seat"]])
        if (step[2] | step[3]).any():
            ends.append(turn)
    return {"steps": digest(seen), "ends": ends, "shown": _rendered(env)}


def of_sb3(env, about, steps=None):
    seen, ends = [], []
    for turn in _turns(steps, ends):
        *step, infos = env.step(scripted(env.action_masks(), turn))
        seen.append(step)
        for info in (infos[table] for table in np.flatnonzero(step[2])):
            episode = info["episode"]
            seen.append([info["terminal_observation"], info["is_success"], episode["r"]])
            seen.append(episode["l"])
            ends.append(turn)
    return {"steps": digest(seen), "ends": ends, "shown": _rendered(env)}


def of_rllib(env, about, steps=None):
    seen, ends = [], []
    for turn in _turns(steps, ends):
        masks = {f"player_{seat}": env.game.observe(seat)[1] for seat in env.game.to_move}
        step = env.step({agent: int(scripted(mask, turn)) for agent, mask in masks.items()})
        seen.append(step[:4])
        if env.game.done:
            seen.append(env.reset()[0])
            ends.append(turn)
    return {"steps": digest(seen), "ends": ends}


def of_batch(batch, about, steps=None):
    smart = "smart-v0" if "smart-v0" in batch.setup.spec.bots else "smart"
    seen, ends = [], []
    for turn in _turns(steps, ends):
        step = batch.step(batch.bot_actions((smart, "random", "normal", "easy")[turn % 4]))
        seen.append(digest(_fields(step, BATCH_STEP), batch.state(), batch.observe(1)))
        if len(step.final_observation):
            ends.append(turn)
    return {"steps": digest(seen), "ends": ends}


def of_undealt_batch(batch, about):
    return of_batch_step(batch.reset(), about) | of_batch(batch, about, 10)


def of_batch_step(step, about):
    return {name: digest(value) for name, value in _fields(step, BATCH_STEP).items()}


# Games, and what they hand out.


def of_game(game, about):
    seats = range(game.num_players)
    seen = [
        [game.to_move, game.rewards, game.state(), [game.observe(seat) for seat in seats]]
        for _ in play(game, 10_000)
    ]
    return {
        "steps": digest(seen),
        "histories": [_history(_as_released(game, seat)) for seat in seats],
        "returns": game.returns,
        "result": of_result(game.result(), about),
        "options": game.options,
    }


def _as_released(game, seat):
    """Release 0.1 wrongly left the other seats' hands out of their histories in a sample."""
    history = game.history(seat)
    if game._origin.sampled_by in (None, seat):
        return history
    return history[sum(event.kind == "deal" for event in history[: game.num_players]) :]


def of_view(view, about):
    return {
        "seat": view.seat,
        "seen": digest(view.observation, view.action_mask),
        "legal_actions": view.legal_actions,
        "history": _history(view.history),
        "result": view.result and of_result(view.result, about),
        "has_text": bool(view.text()),
        "sample": of_game(view.sample(5), about),
    }


def of_result(result, about):
    return _fields(result, RESULT)


def of_event(event, about):
    return _fields(event, EVENT)


def of_transcript(transcript, about):
    steps = [[step.actions, step.quickest] for step in transcript.steps]
    return {"deal": digest(transcript.deal), "steps": digest(steps)}


def of_setup(setup, about):
    return of_game(setup.new_game(3), about)


def of_options(options, about):
    return of_game(MODULES[about["game"]].Game(seed=3, **options.to_dict()), about)


def of_functions(functions, about):
    """The contents of a game's module."""
    game, batch = functions["Game"](seed=3), functions["batch_env"](2, seed=3)
    found = {
        "Game": of_game(game, about),
        "batch_env": of_undealt_batch(batch, about),
        "decode": {name: digest(n) for name, n in functions["decode"](game.observe(0)[0]).items()},
    }
    for name, follow in (("env", of_aec), ("raw_env", of_aec), ("parallel_env", of_parallel)):
        if name in functions:
            env = functions[name](num_players=3)
            env.reset(seed=3)
            found[name] = follow(env, about, 10) | {"options": env.unwrapped.game.options}
    return found


def of_function(function, about):
    """Its signature is in the snapshot of the surface."""
    return callable(function)


# Results, settings and errors.


def of_report(report, about):
    written = report.to_dict()
    del written["versions"]
    return written | {
        "games_played": digest(report.rewards, report.scores),
        "against_itself": compare(report, report).difference,
        "has_text": bool(str(report)),
    }


def of_comparison(comparison, about):
    return comparison.to_dict() | {"has_text": bool(str(comparison))}


def of_replay(replay, about):
    line = json.loads(replay.to_line())
    return {
        "line": {key: digest(line[key]) for key in ("game", "players", "deal", "actions")},
        "options": line["options"],
        "result": replay.result and of_result(replay.result, about),
        "transcript": of_transcript(replay.transcript, about),
        "positions": digest([game.state() for game in replay.positions()]),
    }


def of_settings(settings, about):
    """Every field, of today too, must be within reach."""
    return {name: getattr(settings, name) for name in type(settings).__dataclass_fields__}


def of_error(error, about):
    builtins = [kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "builtins"]
    return {"class": type(error).__name__, "text": str(error), "is": dict.fromkeys(builtins, True)}


# Agents.


def _views(about, games, most):
    """Positions with a choice, from all through some scripted games."""
    views = []
    for seed in range(games):
        for game in play(MODULES[about["game"]].Game(about["players"], seed=seed), 150):
            views += [game.view(seat) for seat in game.to_move if len(game.legal_actions(seat)) > 1]
    return views[:: max(len(views) // most, 1)][:most]


def _positions(about):
    seen = [
        game.observe(seat)
        for seed in range(4)
        for game in play(MODULES[about["game"]].Game(about["players"], seed=seed), 100)
        for seat in game.to_move
    ]
    choices = [(observation, mask) for observation, mask in seen if mask.sum() > 1]
    return [np.stack(column) for column in zip(*choices, strict=True)]


def _seated(agent, about):
    report = gopoo_env.evaluate(agent, "normal", about["game"], about["players"], games=12)
    return digest(report.rewards, report.scores)


def of_actor(agent, about):
    """An agent with `act`: on its own random stream, and then seated."""
    observations, masks = _positions(about)
    found = {"actions": digest(agent.act(observations, masks).tolist())}
    if hasattr(agent, "probabilities"):
        found["probabilities"] = _rounded(agent.probabilities(observations, masks).mean(axis=0))
    if hasattr(agent, "value"):
        found["values"] = _rounded(agent.value(observations[:4]))
    return found | {"name": getattr(agent, "name", None), "seated": _seated(agent, about)}


def of_started_chooser(agent, about):
    """An agent with `choose`, in the middle of a game."""
    return {"choices": " ".join(str(agent.choose(view)) for view in _views(about, 1, 16))}


def of_chooser(agent, about):
    agent.start(0, MODULES[about["game"]].Game(about["players"]).options, 11)
    return of_started_chooser(agent, about) | {"name": getattr(agent, "name", None)}


def of_agent_file(path, about):
    found = of_actor(gopoo_env.load_agent(path, about["game"], seed=7), about)
    del found["name"]  # the path
    return found
