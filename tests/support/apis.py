"""Every API behind one interface, so that a promise is tested once, through all of them.

A `Api` is one seat's side of one table. The other seats are played by `opponents`, functions of
an observation and a mask: by the environment where it seats opponents, and otherwise from here.
"""

import zlib
from typing import NamedTuple

import gymnasium
import numpy as np
import pytest

import gopoo_env
from gopoo_env.games import GAMES

MODULES = {game: getattr(gopoo_env, f"{game}_v0") for game in GAMES}
IDS = {game: entry.gymnasium_id for game, entry in GAMES.items()}
TABLES = [(game, players) for game in GAMES for players in (2, 3, 4)]


def deck_of(*rows):
    names = ("person", "size", "color", "consistency", "smell", "diarrhea")
    return dict(zip(names, map(list, rows), strict=True))


SMALL_DECK = deck_of(*[(1, 1, 1, 0, 1)] * 5, (0, 1, 1, 1, 1))
LARGEST_DECK = deck_of(*[(0, 0, 0, 2, 20)] * 5, (0, 0, 0, 0, 10))
LOPSIDED_DECK = deck_of((0, 0, 0, 0, 112), *[(1, 0, 0, 0, 0)] * 4, (0, 0, 0, 0, 4))
# Options under which a whole game takes a few dozen steps.
SHORT = {"gopoo": {"deck": SMALL_DECK}, "poopyhead": {"rounds": 2}}


class Turn(NamedTuple):
    """What a seat is given when it must next act, or at the end. Turns compare by value."""

    observation: tuple[float, ...]
    mask: tuple[int, ...]
    reward: float = 0.0
    terminated: bool = False
    truncated: bool = False
    forfeited: bool = False

    @classmethod
    def of(cls, observation, mask, reward=0.0, *flags):
        values = tuple(observation.tolist()), tuple(mask.tolist())
        return cls(*values, round(float(reward), 6), *map(bool, flags))

    @property
    def over(self):
        return self.terminated or self.truncated

    @property
    def legal(self):
        return [action for action, allowed in enumerate(self.mask) if allowed]

    @property
    def illegal(self):
        return [action for action, allowed in enumerate(self.mask) if not allowed]


def erratic(observation, action_mask):
    """An opponent that plays all over the place, yet always alike in the same position."""
    legal = np.flatnonzero(action_mask)
    return int(legal[zlib.crc32(observation.tobytes()) % len(legal)])


def brisk(legal, rng):
    """A random action. Half the time it is the first, a draw, which keeps Go Poo! short."""
    return legal[0] if rng.random() < 0.5 else legal[int(rng.random() * len(legal))]


def play_out(api, turn, rng):
    """This turn and all that follow it."""
    turns = [turn]
    while not turns[-1].over:
        turns.append(api.step(brisk(turns[-1].legal, rng)))
    return turns


class Api:
    takes_deals = True
    restarts = False  # a finished table deals again by itself

    def __init__(self, game, seat=0, opponents=erratic, **options):
        self.game, self.seat = game, seat
        self.opponents = opponents
        self.given = []  # every array that the api has handed out since the last call
        self.env = self.make(options)

    def reset(self, seed=None, deal=None):
        self.given = []
        return self.deal(seed, {} if deal is None else {"deal": deal})

    def step(self, action):
        self.given = []
        return self.play(action)

    def turn(self, observation, mask, *rest):
        self.given += [observation, mask]
        return Turn.of(observation, mask, *rest)


class AllSeatsApi(Api):
    """Subclasses supply `start`, `to_move`, `look`, `advance` and `ending`."""

    def deal(self, seed, options):
        self.start(seed, options)
        self.unpaid = 0.0
        self.wait_for_turn()
        return self.turn(*self.look(self.seat))

    def play(self, action):
        self.unpaid += self.advance(action)
        self.wait_for_turn()
        reward, self.unpaid = self.unpaid, 0.0
        return self.turn(*self.look(self.seat), reward, *self.ending())

    def wait_for_turn(self):
        while self.to_move() and self.seat not in self.to_move():
            self.unpaid += self.advance(None)

    def actions(self, own):
        return [own if seat == self.seat else self.choice_of(seat) for seat in self.to_move()]

    def choice_of(self, seat):
        if not isinstance(self.opponents, list):
            return self.opponents(*self.look(seat))
        clockwise = (seat - self.seat) % (len(self.opponents) + 1)
        return self.opponents[clockwise - 1](*self.look(seat))


class GameApi(AllSeatsApi):
    def make(self, options):
        self.options = options
        return MODULES[self.game].Game(**options)

    def start(self, seed, options):
        self.env = MODULES[self.game].Game(seed=seed, **options, **self.options)

    def to_move(self):
        return self.env.to_move

    def look(self, seat):
        return self.env.observe(seat)

    def advance(self, action):
        self.env.step(*self.actions(action))
        return self.env.rewards[self.seat]

    def ending(self):
        if not self.env.done:
            return ()
        result = self.env.result()
        return not result.truncated, result.truncated, self.seat in result.offenders


class AecApi(AllSeatsApi):
    def make(self, options):
        self.agent = f"player_{self.seat}"
        return MODULES[self.game].env(**options)

    def start(self, seed, options):
        self.env.reset(seed=seed, options=options)

    def to_move(self):
        agent = self.env.agent_selection
        return () if any(self.ending()[:2]) else (self.env.possible_agents.index(agent),)

    def look(self, seat):
        seen = self.env.observe(f"player_{seat}")
        return seen["observation"], seen["action_mask"]

    def advance(self, action):
        self.env.step(*self.actions(action))
        return self.env.rewards[self.agent]

    def ending(self):
        env, agent = self.env, self.agent
        return env.terminations[agent], env.truncations[agent], env.infos[agent]["illegal_action"]


class ParallelApi(AllSeatsApi):
    def make(self, options):
        self.agent = f"player_{self.seat}"
        return MODULES[self.game].parallel_env(**options)

    def start(self, seed, options):
        self.seen, _ = self.env.reset(seed=seed, options=options)

    def to_move(self):
        return tuple(range(len(self.env.agents)))

    def look(self, seat):
        seen = self.seen[f"player_{seat}"]
        return seen["observation"], seen["action_mask"]

    def advance(self, action):
        actions = dict(zip(self.env.agents, self.actions(action), strict=True))
        self.seen, *by_agent = self.env.step(actions)
        reward, terminated, truncated, info = (each[self.agent] for each in by_agent)
        self.flags = terminated, truncated, info["illegal_action"]
        return reward

    def ending(self):
        return self.flags


class BatchApi(AllSeatsApi):
    takes_deals, restarts = False, True

    def make(self, options):
        return MODULES[self.game].batch_env(1, **options)

    def start(self, seed, options):
        self.last = self.env.reset(seed)

    def to_move(self):
        return () if any(self.ending()[:2]) else tuple(self.last.seat[0].tolist())

    def look(self, seat):
        last = self.last
        if not self.to_move():
            return last.final_observation[0, seat], np.zeros_like(last.action_mask[0, 0])
        mover = self.to_move().index(seat)
        return last.observation[0, mover], last.action_mask[0, mover]

    def advance(self, action):
        self.last = self.env.step([self.actions(action)])
        self.given.append(self.last.final_observation)
        return float(self.last.reward[0, self.seat])

    def ending(self):
        last = self.last
        return last.terminated[0], last.truncated[0], last.illegal_action[0, self.seat]


class GymnasiumApi(Api):
    def make(self, options):
        return gymnasium.make(IDS[self.game], seat=self.seat, opponents=self.opponents, **options)

    def deal(self, seed, options):
        observation, info = self.env.reset(seed=seed, options=options)
        return self.turn(observation, info["action_mask"])

    def play(self, action):
        observation, *rest, info = self.env.step(action)
        return self.turn(observation, info["action_mask"], *rest, info["illegal_action"])


class NextStepApi(Api):
    restarts = True
    autoreset_mode = "NextStep"

    def make(self, options):
        options |= {"seat": self.seat, "opponents": self.opponents}
        return gymnasium.make_vec(IDS[self.game], 1, autoreset_mode=self.autoreset_mode, **options)

    def deal(self, seed, options):
        observations, info = self.env.reset(seed=seed, options=options)
        return self.turn(observations[0], info["action_mask"][0])

    def play(self, action):
        observations, *rest, info = self.env.step([action])
        if "final_obs" in info:
            observations, info = info["final_obs"], info["final_info"]
        rest = [each[0] for each in (*rest, info["illegal_action"])]
        return self.turn(observations[0], info["action_mask"][0], *rest)


class SameStepApi(NextStepApi):
    autoreset_mode = "SameStep"


class Sb3Api(Api):
    takes_deals, restarts = False, True

    def make(self, options):
        options |= {"seat": self.seat, "opponents": self.opponents}
        return gopoo_env.sb3.make_vec_env(IDS[self.game], 1, **options)

    def deal(self, seed, options):
        if seed is not None:
            self.env.seed(seed)
        return self.turn(self.env.reset()[0], self.env.env_method("action_masks")[0])

    def play(self, action):
        (observation,), (reward,), (done,), (info,) = self.env.step([action])
        (mask,), truncated = self.env.env_method("action_masks"), info["TimeLimit.truncated"]
        if done:
            observation, mask = info["terminal_observation"], np.zeros_like(mask)
        flags = done and not truncated, truncated, info["illegal_action"]
        return self.turn(observation, mask, reward, *flags)


APIS = {
    "game": GameApi,
    "aec": AecApi,
    "parallel": ParallelApi,
    "batch": BatchApi,
    "gymnasium": GymnasiumApi,
    "next_step": NextStepApi,
    "same_step": SameStepApi,
    "sb3": Sb3Api,
}


def through(*names):
    """Runs a test with each `game` and each `API`, a class, that the game has."""
    cases = [
        pytest.param(
            game,
            APIS[name],
            id=f"{game}-{name}",
            marks=[pytest.mark.needs("stable_baselines3")] if name == "sb3" else [],
        )
        for game, entry in GAMES.items()
        for name in names
        if name != "parallel" or entry.parallel
    ]
    return pytest.mark.parametrize(("game", "api"), cases)


LEARNER_APIS = ("gymnasium", "next_step", "same_step", "sb3")
every_api = through(*APIS)
every_game = pytest.mark.parametrize("game", GAMES)
every_table = pytest.mark.parametrize(("game", "players"), TABLES)
