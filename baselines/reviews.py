"""Checks that a review can be believed, and rewrites its tables in baselines/validation.md.

python -m baselines.reviews --earlier FOLDER [--games N] [--blunders N] [--graded N] [--judge NAME]

FOLDER is a checkout of release 0.2, which the targets for planted moves and time refer to.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np

from baselines.pages import ROOT, VALIDATION_PAGE, markdown_table, rewrite_between_markers
from gopoo_env.agents import SeatedAgent, load_agent
from gopoo_env.agents.runner import Runner
from gopoo_env.agents.spec import load
from gopoo_env.arena.statistics import rate_interval
from gopoo_env.engine.record import SEATS
from gopoo_env.games.view import View
from gopoo_env.show import Replay, play_games, review_game, review_games, write_replays
from gopoo_env.show.review.decisions import GRADES
from gopoo_env.show.review.judges import DEFAULT_SAMPLES

LEVELS = ("perfect", "expert", "smart", "normal", "easy", "random")  # the strongest first
SEED, TARGET = 20, 0.8
SCREENING, CONFIRMING, TRIES = 48, 512, 60  # playouts of a move; and moves tried in a game
OPEN = 0.3  # a game is open while the expert's chance is within this of a half
MORE_SAMPLES, KEPT_TARGET = 16, 0.9  # the share of grades that must hold under 16x the samples
TIMED_GAMES, TIME_TARGET = 50, 2.0  # as a multiple of the earlier release's time
# A game, and its players. The first is reviewed.
GRADED = [("gopoo", "easy smart"), ("gopoo", "smart smart"), ("poopyhead", "easy smart smart")]
TIMED = sorted([*GRADED, ("gopoo", "expert smart"), ("poopyhead", "expert smart smart")])

# Runs under either release, so it uses only the public API. Loading and compiling are not timed.
REVIEW_A_FILE = """
import json, sys, time
from gopoo_env.show import read_replays, review_game, review_games

task, path, judge = json.loads(sys.argv[1])
replays = list(read_replays(path))
if task == "worst":
    print([[move.step for move in review_game(game, 0, judge).worst(3)] for game in replays])
else:
    review_games(replays[:2], 0, judge=judge)
    start = time.process_time()
    review_games(replays, 0, judge=judge)
    print(time.process_time() - start)
"""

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


def found(games: Sequence[tuple[Replay, int]], release: Path, judge: str | None) -> np.ndarray:
    """For each game, whether the planted move is among the three worst."""
    worst = _reviewed_by(release, "worst", [replay for replay, _ in games], judge)
    return np.array([step in steps for (_, step), steps in zip(games, worst, strict=True)])


def grades_kept(replays: Sequence[Replay], judge: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Against a review on many more deals, all of them fresh: whether each graded move keeps its
    grade or gets a worse one, and whether each loss is within its margin."""
    kept, within = [], []
    for replay in replays:
        usual = review_game(replay, 0, judge)
        closer = review_game(replay, 0, judge, MORE_SAMPLES * DEFAULT_SAMPLES, seed=1)
        for move, again in zip(usual.decisions, closer.decisions, strict=True):
            if move.grade:
                kept.append(GRADES.get(again.grade or "", 0) >= GRADES[move.grade])
            if move.margin:
                within.append(abs(move.loss - again.loss) <= move.margin)
    return np.array(kept), np.array(within)


def _reviewed_by(release: Path, task: str, replays: Sequence[Replay], judge: str | None) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        write_replays(path := f"{folder}/games.jsonl", replays)
        command = [sys.executable, "-c", REVIEW_A_FILE, json.dumps([task, path, judge])]
        env = os.environ | {"PYTHONPATH": str(release.resolve())}
        return json.loads(subprocess.check_output(command, cwd=folder, env=env))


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


def _rate(hits: np.ndarray) -> str:
    low, high = rate_interval(hits[:, None])
    return f"{hits.sum()} of {len(hits)}: {hits.mean():.0%} ({100 * low:.0f}–{100 * high:.0f})"


def _played(game: str, players: str, games: int) -> tuple[str, list[Replay]]:
    """A row's label, and its games."""
    replays = list(play_games(names := players.split(), game, games, SEED, num_players=len(names)))
    return f"{replays[0].setup.spec.title} for {len(names)}, `{names[0]}`", replays


# Each of these gives a table, and whether its target is met.


def levels_table(flags: argparse.Namespace) -> tuple[str, bool]:
    rows, ordered = [], True
    for against in ("perfect", "smart"):
        summaries = [level_summary(level, against, flags.games) for level in LEVELS]
        losses = [summary["loss_per_game"] for summary in summaries]
        ordered &= losses[0] == 0 and losses == sorted(losses)
        cells = (_percent(s["loss_per_game"], *s["loss_per_game_ci"]) for s in summaries)
        rows.append([f"Against `{against}`", *cells])
    heading = f"Poopyhead: % lost a game, over {flags.games}"
    return markdown_table([heading, *(f"`{level}`" for level in LEVELS)], rows), ordered


def planted_table(flags: argparse.Namespace) -> tuple[str, bool]:
    kinds = {
        "Costs 10% or more in whole playouts": (costly_move, TARGET),
        "The expert's last choice": (least_liked_move, 0),
    }
    rows, met = [], True
    for kind, (planter, least) in kinds.items():
        games = list(islice(planted(planter), flags.blunders))
        now, earlier = (found(games, release, flags.judge) for release in (ROOT, flags.earlier))
        met &= now.mean() >= max(earlier.mean(), least)
        rows.append([kind, _rate(now), _rate(earlier)])
    heading = "Go Poo!, a move planted in an expert's game"
    return markdown_table([heading, "Among the three worst", "In release 0.2"], rows), met


def grades_table(flags: argparse.Namespace) -> tuple[str, bool]:
    rows, met = [], True
    for game, players in GRADED:
        label, replays = _played(game, players, flags.graded)
        kept, within = grades_kept(replays, flags.judge)
        met &= kept.mean() >= KEPT_TARGET
        rows.append([label, _rate(kept), _rate(within)])
    heading = f"{flags.graded} games, judged again on {MORE_SAMPLES} times the samples"
    return markdown_table([heading, "Same grade or worse", "Within the margin"], rows), met


def time_table(flags: argparse.Namespace) -> tuple[str, bool]:
    rows, met = [], True
    for game, players in TIMED:
        label, replays = _played(game, players, TIMED_GAMES)
        now, earlier = (
            _reviewed_by(release, "time", replays, flags.judge) for release in (ROOT, flags.earlier)
        )
        met &= now <= TIME_TARGET * earlier
        rows.append([label, f"{now:.1f}", f"{earlier:.1f}", f"{now / earlier:.2f}"])
    headings = [f"{TIMED_GAMES} games", "CPU seconds", "In release 0.2", "Ratio"]
    return markdown_table(headings, rows), met


TABLES = {
    "levels": levels_table,
    "planted": planted_table,
    "grades": grades_table,
    "time": time_table,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--earlier", type=Path, help="a checkout of release 0.2")
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--games", type=int, default=200, help="for each level: 30 or more")
    parser.add_argument("--blunders", type=int, default=100, help="games of each kind")
    parser.add_argument("--graded", type=int, default=12, help="games of each kind to judge again")
    parser.add_argument("--judge", help="with this, the page is left as it is")
    flags = parser.parse_args()
    # Without this check, the installed release would be compared with itself.
    has_earlier = flags.earlier and (flags.earlier / "gopoo_env").is_dir()
    if {"planted", "time"} & set(flags.only) and not has_earlier:
        parser.error("the planted and time tables need --earlier, a checkout of release 0.2")

    missed = []
    for name in flags.only:
        text, met = TABLES[name](flags)
        print(text, flush=True)
        missed += [] if met else [name]
        if flags.judge is None:
            rewrite_between_markers(VALIDATION_PAGE, f"review {name}", text)
    if missed:
        sys.exit(f"a target is missed: {', '.join(missed)}")


if __name__ == "__main__":
    main()
