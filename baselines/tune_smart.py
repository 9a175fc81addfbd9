"""Tunes what `smart-v1` thinks things are worth in Go Poo!, by the cross-entropy method.

python -m baselines.tune_smart SEATS

On wins alone the search finds that never asking is safe, so a silent table costs it too.
A run takes two minutes of one core. The shipped weights are its results, but for `silent_table` at
three seats: -4.5 in place of -3.64 widens the margin against `smart-v0` by a point.
"""

import copy
import dataclasses
import sys

import numpy as np

from gopoo_env.agents.spec import load
from gopoo_env.arena.matches import Outcomes, play_block
from gopoo_env.engine.bits import share_evenly
from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.games import set_up
from gopoo_env.games.gopoo import bots
from gopoo_env.games.gopoo.bots import SMART_V1, answer
from gopoo_env.games.gopoo.cards import DRAW
from gopoo_env.games.gopoo.play_stats import PLAY_STATS
from gopoo_env.games.gopoo.smart import SmartWeights, smart_turn

GENERATIONS, POPULATION, ELITE = 24, 36, 9
GAMES = 400, 1600  # a match, in the first generation and the last
FIRST_SEED = 1_000_000  # far from those of any published figure
FIRST_GUESSES = {  # each with its spread
    "caution": (0.5, 1.0),
    "needed_card": (0.0, 1.5),
    "completion": (9.0, 2.0),
    "spare_card": (0.0, 1.5),
    "late_spare": (-1.0, 1.5),
    "scarcity": (0.0, 1.5),
    "denial": (1.5, 1.5),
    "unchecked_hand": (0.0, 0.7),
    "being_attacked": (-5.5, 1.5),
    "safe_first": (4.5, 2.0),
    "surplus": (-0.5, 0.7),
    "boldness": (4.5, 2.0),
    "late_boldness": (5.0, 5.0),
    "own_diarrhea": (0.5, 0.8),
    "suspicion": (0.5, 0.25),
    "trust": (0.15, 0.15),
    "card_in_hand": (0.8, 0.6),
    "silent_table": (1.5, 2.0),
}
START, SPREAD = np.array([FIRST_GUESSES[name] for name in SmartWeights._fields]).T
LOWEST = SmartWeights(*[-np.inf] * len(START))._replace(safe_first=0.0, suspicion=0.0, trust=0.0)
HIGHEST = SmartWeights(*[np.inf] * len(START))._replace(suspicion=1.0)

# By seats: what it should win against a table of each. The narrowest margin counts most.
GOALS = {
    3: {"smart-v0": 0.32, "normal": 0.66, "easy": 0.88},
    4: {"smart-v0": 0.25, "normal": 0.60, "easy": 0.85},
}
SOFTNESS = 0.03  # a margin that is this much wider counts 1/e as much
SHARE_OF_GAMES = {"smart-v0": 2.0, "normal": 1.5, "easy": 0.5}
LIVELY = 45, 90  # the fewest and the most asks a game, at a table of its kind

# A candidate rides behind the deck's counts, so that one compilation serves them all.
CANDIDATE_AT = 32
CANDIDATE = np.dtype([(name, np.float64) for name in SmartWeights._fields])
shipped_policy = bots.bot_policy


@rule
def bot_policy(level: int, seen: Counts, legal: int, deck_counts: Counts, out: Counts) -> None:
    if level != SMART_V1:
        shipped_policy(level, seen, legal, deck_counts, out)
    elif legal >> DRAW & 1:
        candidate = deck_counts[CANDIDATE_AT:].view(CANDIDATE)[0]
        share_evenly(out, smart_turn(seen, legal, deck_counts, candidate), 1.0)
    else:
        answer(level, legal, out)


class Trials:
    """Matches in which a candidate plays as `smart-v1`."""

    def __init__(self, seats: int) -> None:
        self.setup = setup = copy.copy(set_up("gopoo", num_players=seats))
        modules = sys.modules[__name__], *setup.spec.modules
        setup.spec = dataclasses.replace(setup.spec, modules=modules)
        setup.deck_counts = np.resize(setup.deck_counts, CANDIDATE_AT + CANDIDATE.itemsize // 2)

    def play(self, agent: str, table: str, games: int, seed: int) -> Outcomes:
        seats = self.setup.num_players
        agents = [load(name, self.setup) for name in (agent, *[table] * (seats - 1))]
        return play_block(self.setup, agents, seed, range(games // seats))[0]

    def figures(self, candidate: np.ndarray, games: int, seed: int) -> dict[str, float]:
        self.setup.deck_counts[CANDIDATE_AT:] = candidate.view(np.int16)
        figures = {}
        for rival, share in SHARE_OF_GAMES.items():
            figures[rival] = self.play("smart-v1", rival, int(share * games), seed).won.mean()
        play_stats = self.play("smart-v1", "smart-v1", games // 6, seed).play_stats
        figures["asks"] = play_stats[..., PLAY_STATS.index("asks")].mean() * self.setup.num_players
        return figures


def fitness(figures: dict[str, float], seats: int) -> float:
    margins = np.array([figures[rival] - goal for rival, goal in GOALS[seats].items()])
    narrowest = -SOFTNESS * np.log(np.exp(-margins / SOFTNESS).sum())
    dullness = max(1 - figures["asks"] / LIVELY[0], 1 - LIVELY[1] / max(figures["asks"], 1), 0)
    return narrowest - dullness / 10


def tune(seats: int) -> SmartWeights:
    trials, generator = Trials(seats), np.random.default_rng(seats)
    mean, spread = START, SPREAD
    for generation, games in enumerate(np.geomspace(*GAMES, GENERATIONS).astype(int)):
        seed = FIRST_SEED + generation  # the candidates share their deals
        drawn = generator.normal(mean, spread, (POPULATION, len(mean))).clip(LOWEST, HIGHEST)
        scores = [fitness(trials.figures(candidate, games, seed), seats) for candidate in drawn]
        elite = drawn[np.argsort(scores)[-ELITE:]]
        # Taken about the old mean, and smoothed, the spread does not collapse on the way.
        spread = np.sqrt(0.7 * spread**2 + 0.3 * ((elite - mean) ** 2).mean(axis=0))
        mean = elite.mean(axis=0)
        figures = trials.figures(mean, 2 * games, seed + GENERATIONS)
        print(generation, *(f"{name} {x:.3f}," for name, x in figures.items()), flush=True)
    return SmartWeights(*mean.round(2).tolist())


if __name__ == "__main__":
    print(tune(int(sys.argv[1])))
