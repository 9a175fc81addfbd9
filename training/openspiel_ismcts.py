"""OpenSpiel's IS-MCTS as a Go Poo! agent. Needs the [openspiel] extra.

python training/openspiel_ismcts.py --against normal
gopoo ladder training.openspiel_ismcts:agent --game gopoo --games 12 --out runs/ismcts
"""

import argparse
import functools
from typing import Any

import numpy as np
import pyspiel
from open_spiel.python.algorithms import ismcts, mcts

import gopoo_env
from gopoo_env import gopoo_v0
from gopoo_env.openspiel import as_agent


class Points(mcts.RandomRolloutEvaluator):
    """Judges a state by each seat's lead. Random rollouts are too long and too noisy here."""

    def evaluate(self, state: Any) -> np.ndarray:
        seats = range(state.num_players())
        seen = gopoo_v0.decode([state.observation_tensor(seat) for seat in seats])
        points = seen["story_points"][:, 0] - seen["diarrhea_points"][:, 0]
        points = points + 1.5 * seen["holds"].sum(axis=1)  # the way to the next story
        return np.tanh((points - points.mean()) / 10)


def make_bot(game: Any, seat: int, seed: int, simulations: int = 20) -> pyspiel.Bot:
    random = np.random.RandomState(seed)
    bot = ismcts.ISMCTSBot(game, Points(), 0.3, simulations, 6, random_state=random)
    # Its own sampler takes no seed.
    bot.set_resampler(lambda state, player: state.resample_from_infostate(player, random.uniform))
    return bot


agent = as_agent(make_bot, "IS-MCTS")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--against", default="normal")
    add("--simulations", type=int, default=20, help="for each move")
    add("--games", type=int, default=12)
    add("--seed", type=int, default=0)
    add("--max-cycles", type=int, default=1000, help="turns after which a game is cut short")
    args = parser.parse_args()
    searcher = as_agent(functools.partial(make_bot, simulations=args.simulations), "IS-MCTS")
    for player in ("random", searcher):
        match = args.games, args.seed, {"max_cycles": args.max_cycles}
        print(gopoo_env.evaluate(player, args.against, "gopoo", 2, *match))


if __name__ == "__main__":
    main()
