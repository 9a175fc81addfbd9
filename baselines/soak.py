"""Plays millions of games, and checks the rules' invariants and that memory stays flat.

    python -m baselines.soak                  # ten million games
    python -m baselines.soak --games 100000

Every game is checked when it ends. A smaller share goes through the batch, and is checked
at every step. The checks read the decoded state, and share no code with the rules.
"""

import itertools
import resource
import sys
import time
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

import numpy as np
import typer
from rich.console import Console
from rich.progress import Progress

from gopoo_env.agents.runner import Runner
from gopoo_env.agents.spec import load
from gopoo_env.engine.record import TERMINATED, TRUNCATED
from gopoo_env.envs.batch import BatchEnv
from gopoo_env.games import set_up
from gopoo_env.games.setup import Setup

Fields = dict[str, np.ndarray]  # a decoded state, with a row for each table

TABLES = 1000  # played at once
MAX_GROWTH_MB = 16
POINTS = np.arange(1, 6)


class BrokenInvariantError(AssertionError):
    pass


def require(holds: Any, invariant: str) -> None:
    if not np.all(holds):
        raise BrokenInvariantError(invariant)


def hands_of(state: Fields) -> np.ndarray:
    return np.concatenate([state["hand"][:, None], state["other_hands"]], axis=1)


def check_gopoo(state: Fields, options: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """Checks positions, and gives the scores and winners that they would end with."""
    hands, face_up, toilet = hands_of(state), state["face_up"], state["toilet_cards"]
    places = toilet + 31 * np.arange(len(toilet))[:, None]
    in_toilet = np.bincount(places.ravel(), minlength=31 * len(toilet)).reshape(-1, 31)[:, 1:]
    cards = np.einsum("nscp->ncp", hands) + face_up + in_toilet.reshape(-1, 6, 5)
    require(cards == [*options["deck"].values()], "cards are conserved")
    held = np.einsum("nscp->nsc", hands)
    require(np.einsum("nsc->ns", held) == state["hand_sizes"], "hand sizes are true")
    held = held[..., :5]
    require((held == 0).any(axis=2), "no hand holds a story")
    require((state["at_least"] <= held) & (held <= state["at_most"]), "the public bounds are sound")
    shown = face_up @ POINTS
    require(shown[:, :5].sum(axis=1) == state["story_points"].sum(axis=1), "stories add up")
    require(shown[:, 5] == state["diarrhea_points"].sum(axis=1), "attacks add up")

    scores = state["story_points"] - state["diarrhea_points"] - hands[:, :, 5] @ POINTS
    scores = scores.clip(0)[:, : options["num_players"]]
    ranks = scores * 1000 + state["story_counts"][:, : options["num_players"]]
    return scores, ranks == ranks.max(axis=1, keepdims=True)


def check_poopyhead(state: Fields, options: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    hands, players = hands_of(state), options["num_players"]
    require(np.einsum("nsyc->nyc", hands) + state["played"] == players, "cards are conserved")
    require(np.einsum("nsyc->ns", hands) == state["hand_sizes"], "hand sizes are true")
    by_symbol = np.einsum("nyc->ny", state["played"])
    in_order = (np.diff(by_symbol) <= 0).all(axis=1) & (by_symbol[:, 0] <= by_symbol[:, 3] + 1)
    require(in_order, "the pile follows the symbols in order")
    require(state["caller"].sum(axis=1) == (state["window"] > 0), "a window has one caller")
    piles = state["piles"][:, :players]
    require(piles.sum(axis=1) + state["rounds_left"] == options["rounds"], "a pile a round")
    return piles, piles < piles.max(axis=1, keepdims=True)


CHECKS = {"gopoo": check_gopoo, "poopyhead": check_poopyhead}
SCORE_SIGNS = {"gopoo": 1, "poopyhead": -1}


def check_states(setup: Setup, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The state begins with the observation, so this also holds that to its space."""
    require((states.min() >= 0) & (states.max() <= 1), "observations stay in their space")
    counts = (states * setup.state.limits + 0.5).astype(np.int16)
    return CHECKS[setup.spec.name](setup.state.layout.split(counts), setup.options.to_dict())


def check_endings(runner: Runner) -> None:
    setup, tables, paid = runner.setup, runner.states, runner.rewards
    everyone, ended = np.arange(len(tables)), tables["status"] == TERMINATED
    require(ended | (tables["status"] == TRUNCATED), "games end")
    require(tables["offenders"] == 0, "a live player has a move, and the bots take one")
    scores, winners = check_states(setup, setup.reveal(tables, everyone, everyone * 0))
    require(tables["scores"][:, : setup.num_players] == scores, "the scores follow from the cards")
    require(setup.seat_flags(tables["winners"]) == winners, "the winners follow from the scores")
    if setup.dense:
        require((paid == SCORE_SIGNS[setup.spec.name] * scores)[ended], "returns equal scores")
    else:
        require(np.abs(paid.sum(axis=1)) < 1e-9, "rewards sum to zero")
        decided = (ended & ~winners.all(axis=1))[:, None]
        require((paid > 0) == (winners & decided), "the winners are paid, and nobody else")


def play_to_the_end(setup: Setup, bots: list[str], seeds: np.ndarray) -> None:
    """The bots sit clockwise, from a seat that moves on with each game."""
    agents = [load(bot, setup) for bot in bots]
    runner, everyone = Runner(setup, len(seeds), agents), np.arange(len(seeds))
    runner.start(everyone, seeds, everyone % setup.num_players)
    runner.run()
    check_endings(runner)


def play_step_by_step(setup: Setup, bots: list[str], seeds: np.ndarray) -> int:
    """Until as many games have ended as there are seeds. Gives the positions checked."""
    batch = BatchEnv(setup, max(len(seeds) // 5, 1), int(seeds[0]))
    step, games, positions = batch.reset(), 0, 0
    while games < len(seeds):
        states = batch.state()
        check_states(setup, states[:, 0])
        require(states[..., : setup.observed.size] == step.observation, "observations are true")
        require(step.action_mask.any(axis=2), "a live player has a move")
        step = batch.step(batch.bot_actions(bots[positions // batch.num_envs % len(bots)]))
        require(setup.dense or np.abs(step.reward.sum(axis=1)) < 1e-6, "rewards sum to zero")
        games += int((step.terminated | step.truncated).sum())
        positions += batch.num_envs
    return positions


class Share(NamedTuple):
    game: str
    blocks: int  # of every 1,000, which are split evenly over 2, 3 and 4 seats
    bots: str  # the first few take the seats
    options: dict[str, Any]
    step_by_step: bool = False


EVERY_LEVEL = "smart random normal easy"
MIX = (
    Share("gopoo", 200, "easy normal easy normal", {}),
    Share("gopoo", 100, EVERY_LEVEL, {"reward": "score"}),
    Share("gopoo", 190, "random random random random", {}),
    Share("gopoo", 9, "easy normal easy easy", {"repeat_asks": True, "ending": "play_on"}),
    Share("gopoo", 1, "easy random normal smart", {}, step_by_step=True),
    Share("poopyhead", 70, "smart normal smart normal", {}),
    Share("poopyhead", 130, EVERY_LEVEL, {"reward": "score"}),
    Share("poopyhead", 299, "random random random random", {}),
    Share("poopyhead", 1, "easy random normal smart", {}, step_by_step=True),
)


def schedule() -> Iterator[tuple[Share, int]]:
    """Shares and table sizes, evenly interleaved, for ever. Each share comes once at the start."""
    places = [(n / share.blocks, at) for at, share in enumerate(MIX) for n in range(share.blocks)]
    sizes = [itertools.cycle((2, 3, 4)) for _ in MIX]
    for _, at in itertools.cycle(sorted(places)):
        yield MIX[at], next(sizes[at])


def peak_memory_mb() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def soak(
    games: Annotated[int, typer.Option(min=1, max=10**10)] = 10_000_000,
    seed: Annotated[int, typer.Option(min=0, max=2**63, help="The first game's seed.")] = 0,
) -> None:
    """Plays games in bulk. Fails if an invariant breaks or memory grows."""
    started, positions, peaks = time.process_time(), 0, []
    played = dict.fromkeys(sorted(itertools.product(CHECKS, (2, 3, 4))), 0)
    with Progress(console=Console(stderr=True), disable=not sys.stderr.isatty()) as progress:
        blocks = progress.track(range(0, games, TABLES), description="Soaking")
        for first, (share, players) in zip(blocks, schedule(), strict=False):
            setup = set_up(share.game, num_players=players, **share.options)
            seeds = np.arange(first, min(first + TABLES, games), dtype=np.uint64) + np.uint64(seed)
            try:
                if share.step_by_step:
                    positions += play_step_by_step(setup, share.bots.split(), seeds)
                else:
                    play_to_the_end(setup, share.bots.split()[:players], seeds)
            except BrokenInvariantError as error:
                sys.exit(f"Broken: {error}. {share}, {players} players, seeds from {seeds[0]}.")
            played[share.game, players] += len(seeds)
            peaks.append(peak_memory_mb())

    for (game, players), count in played.items():
        print(f"{game:<10} {players} players {count:>12,} games")
    print(f"No invariant broken in {games:,} endings and {positions:,} positions on the way.")
    settled = peaks[len(peaks) // 4]
    print(f"Peak memory: {settled:.0f} MB after the first quarter, {peaks[-1]:.0f} MB at the end.")
    print(f"CPU time: {time.process_time() - started:.0f} s")
    if len(peaks) > 4 * len(MIX) and peaks[-1] > settled + MAX_GROWTH_MB:  # else still compiling
        sys.exit("Memory grew.")


if __name__ == "__main__":
    typer.run(soak)
