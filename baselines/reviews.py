"""Checks that a review can be believed, and rewrites its tables in docs/replays.md.

python -m baselines.reviews [--games N] [--blunders N] [--judge NAME]
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from itertools import count, islice

import numpy as np

from baselines.pages import ROOT, markdown_table, rewrite_between_markers
from gopoo_env.agents import SeatedAgent, load_agent
from gopoo_env.agents.runner import Runner
from gopoo_env.agents.spec import load
from gopoo_env.arena.statistics import rate_interval
from gopoo_env.engine.record import SEATS
from gopoo_env.games.view import View
from gopoo_env.show import Replay, play_games, review_game, review_games
from gopoo_env.show.review.decisions import GRADES

LEVELS = ("perfect", "expert", "smart", "normal", "easy", "random")  # the strongest first
SEED, TARGET = 20, 0.8
SCREENING, CONFIRMING, TRIES = 48, 512, 60  # playouts of a move; and moves tried in a game
OPEN = 0.3  # a game is open while the expert's chance is within this of a half

# From a position and the expert's move there, to the move to plant, if there is one.
Planter = Callable[[View, int, np.random.Generator], int | None]


def level_summary(level: str, against: str, games: int, **options: int) -> dict:
    """Against `perfect`, the loss a game must come to a half less the win rate."""
    replays = play_games([level, against], "poopyhead", games, SEED, **options)
    return review_games(replays, seat=0).summaries[0]


def costly_move(view: View, made: int, generator: np.random.Generator) -> int | None:
    """Any move that loses a blunder's worth in whole playouts, which share nothing with the judge
    but the rules and the bot: no network, no value function and no deal."""
    move = int(generator.choice([action for action in view.legal_actions if action != made]))
    for playouts in (SCREENING, CONFIRMING):
        seed = int(generator.integers(2**63))
        if (
            _wins(view, made, playouts, seed) - _wins(view, move, playouts, seed)
            < GRADES["blunder"]
        ):
            return None
    return move


def least_liked_move(view: View, made: int, generator: np.random.Generator) -> int | None:
    """The expert's last choice in an open game, which often costs little."""
    expert = load_agent("expert", options=view.options)
    if abs(expert.value(view.observation) - 0.5) > OPEN:
        return None
    liking = expert.probabilities(view.observation, view.action_mask)
    return min(set(view.legal_actions) - {made}, key=lambda action: liking[action])


def planted(planter: Planter) -> Iterator[tuple[Replay, int]]:
    """Games of the expert against `smart`, each with the step of the one move that is not its."""
    generator = np.random.default_rng(SEED)
    for seed in count(SEED):
        (replay,) = play_games(["expert", "smart"], seed=seed)
        steps = replay.transcript.steps
        choices = [
            (step, game.view(0))
            for step, game in enumerate(replay.positions())
            if len(game.legal_actions(0)) > 1
        ]
        for at in generator.integers(len(choices), size=TRIES):
            step, view = choices[at]
            if (move := planter(view, steps[step].actions[0], generator)) is not None:
                yield _played_on(replay, step, move, seed), step
                break


def found(planter: Planter, games: int, judge: str | None = None) -> np.ndarray:
    """For each game, whether the planted move is among the three worst."""
    return np.array(
        [
            step in [decision.step for decision in review_game(replay, 0, judge).worst(3)]
            for replay, step in islice(planted(planter), games)
        ]
    )


def _wins(view: View, move: int, playouts: int, seed: int) -> float:
    setup, states = view.setup, view.sample_states(playouts, seed)
    states["choices"][:, 0] = move
    runner = Runner(setup, playouts, states=states)
    runner.streams = np.random.default_rng(seed).integers(2**64, size=(playouts, SEATS), dtype="u8")
    runner.seat(runner.everyone, np.full(runner.lineups.shape, runner.add(load("smart", setup))))
    runner.run()
    return float(np.mean(states["winners"] >> view.seat & 1))


def _played_on(replay: Replay, step: int, move: int, seed: int) -> Replay:
    game, names = replay.position(step), replay.players or ()
    agents = [SeatedAgent(name, game.setup, seat, seed) for seat, name in enumerate(names)]
    game.step(move)
    while not game.done:
        game.step(*(agents[seat].choose(game.view(seat)) for seat in game.to_move))
    return Replay.of(game, names)


def _percent(mean: float, low: float, high: float) -> str:
    return f"{100 * mean:.0f} ({100 * low:.0f}–{100 * high:.0f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=200, help="for each level: 30 or more")
    parser.add_argument("--blunders", type=int, default=50, help="games of each kind")
    parser.add_argument("--judge", help="of Go Poo!; with this, the page is left as it is")
    flags = parser.parse_args()

    rows, ordered = [], True
    for against in ("perfect", "smart"):
        summaries = [level_summary(level, against, flags.games) for level in LEVELS]
        losses = [summary["loss_per_game"] for summary in summaries]
        ordered &= losses[0] == 0 and losses == sorted(losses)
        cells = (_percent(s["loss_per_game"], *s["loss_per_game_ci"]) for s in summaries)
        rows.append([f"Against `{against}`", *cells])
        print(*rows[-1], "won:", *(s["outcomes"]["won"] for s in summaries), flush=True)
    heading = f"Poopyhead: % lost a game, over {flags.games}"
    text = markdown_table([heading, *(f"`{level}`" for level in LEVELS)], rows)

    rows, shares = [], []
    kinds = {
        "Costs 10% or more in whole playouts": costly_move,
        "The expert's last choice": least_liked_move,
    }
    for kind, planter in kinds.items():
        hits = found(planter, flags.blunders, flags.judge)
        shares.append(hits.mean())
        rows.append([kind, _percent(hits.mean(), *rate_interval(hits[:, None]))])
        print(*rows[-1], flush=True)
    heading = f"Go Poo!, a move planted in each of {flags.blunders} expert's games"
    text += "\n" + markdown_table([heading, "% among the three worst"], rows)
    if flags.judge is None:
        rewrite_between_markers(ROOT / "docs/replays.md", "review", text)
    if not ordered or shares[0] < TARGET:
        sys.exit("a target is missed")


if __name__ == "__main__":
    main()
