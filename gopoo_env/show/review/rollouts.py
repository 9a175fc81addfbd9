"""Makes a judge of a policy or a value function, by playing moves out on sampled deals."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gopoo_env.agents import blamed_on
from gopoo_env.agents.playout import play_on
from gopoo_env.agents.policy import Sampler
from gopoo_env.engine.record import LIVE, OUTSIDE, SEATS, TERMINATED
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View

# The judge's own moves before its value function is asked, at first and at a closer look. That
# function's errors are as large as the gaps between moves, and its worst would head the review.
DEPTH, CLOSER_DEPTH = 4, 12
PLAYOUT_DEPTH = 2  # or before the bot takes over: a wait must not be charged the bot's next move
PLAYOUTS = 4  # a sample, where the bot plays on to the end: that is quicker, and noisier
WIDE, CLOSER_SAMPLES = 0.03, 4  # a gap that may be this wide is measured anew, on more
MAX_TABLES = 2**14  # at once

Pair = tuple[View, int, int]  # a decision, a rival move, and the move to compare it with


class Rollouts:
    """Compares the move made with the judge's likeliest, or with all if it has no policy.

    Both moves meet the same deals and the same luck, so most of the noise cancels. The best of
    many noisy estimates would overstate every loss, which is why a policy names the one rival.
    """

    def __init__(self, agent: Any, samples: int, seed: int) -> None:
        self._agent, self._samples, self._seed = agent, samples, seed
        self._has_policy = hasattr(agent, "probabilities")
        self._has_value = hasattr(agent, "value")

    def assess(self, views: Sequence[View], actions: np.ndarray) -> np.ndarray:
        observations, masks = stacked(self._agent, views)
        rows = np.arange(len(views))
        rivals = masks == 1
        if self._has_policy:
            probabilities = self._probabilities(observations, masks)
            likeliest = np.nanargmax(probabilities, axis=1)
            agrees = probabilities[rows, actions] == probabilities[rows, likeliest]
            rivals[:] = False
            rivals[rows, np.where(agrees, actions, likeliest)] = True
        made = np.where(masks[rows, actions], actions, rivals.argmax(axis=1))  # if it was legal
        rivals[rows, made] = False

        gains = np.full(masks.shape, np.nan)
        gains[rows, made] = 0
        gains[rivals] = self._gaps(
            [(views[row], rival, made[row]) for row, rival in np.argwhere(rivals)]
        )
        losses = np.nanmax(gains, axis=1, keepdims=True) - gains
        if self._has_value:
            chances = self._value(observations)
        else:
            best = np.nanargmax(gains, axis=1)[:, None].tolist()
            chances = self._outcomes(views, best, self._samples, PLAYOUT_DEPTH).mean(axis=(1, 2))
        return np.maximum(chances, np.nanmax(losses, axis=1))[:, None] - losses

    def _gaps(self, pairs: list[Pair]) -> np.ndarray:
        """By how much each rival is the better move."""

        def differences(chosen: list[Pair], samples: int, depth: int) -> np.ndarray:
            views, moves = [pair[0] for pair in chosen], [pair[1:] for pair in chosen]
            outcomes = self._outcomes(views, moves, samples, depth)
            return outcomes[:, 0] - outcomes[:, 1]

        if not pairs:
            return np.zeros(0)
        first = differences(pairs, self._samples, DEPTH)
        gaps, errors = first.mean(axis=1), first.std(axis=1) / np.sqrt(first.shape[1])
        if len(wide := np.flatnonzero(gaps + errors > WIDE)):
            # On fresh deals, since the first were chosen for their result.
            again = differences(
                [pairs[at] for at in wide], CLOSER_SAMPLES * self._samples, CLOSER_DEPTH
            )
            gaps[wide] = again.mean(axis=1)
        return gaps

    def _outcomes(
        self, views: Sequence[View], moves: Sequence[Sequence[int]], samples: int, depth: int
    ) -> np.ndarray:
        """(views, moves of each, deals): the chance of winning at the end of each rollout."""
        setup, width = views[0].setup, len(moves[0])
        count = samples * (PLAYOUTS if self._plays_out(setup) else 1)
        at_once, outcomes = max(MAX_TABLES // (count * width), 1), []
        for first in range(0, len(views), at_once):
            deals, luck = [], []
            for view in views[first : first + at_once]:
                generator = np.random.default_rng([seed_for(view, self._seed), depth])
                deals += [view.sample_states(count, int(generator.integers(2**63)))] * width
                luck += [generator.integers(2**64, size=(count, SEATS), dtype=np.uint64)] * width
            tables = setup.new_states(1, b"".join(deal.tobytes() for deal in deals))
            actions = np.repeat(moves[first : first + at_once], count)
            outcomes.append(self._roll(views[0], tables, np.concatenate(luck), actions, depth))
        return np.concatenate(outcomes).reshape(len(views), width, count)

    def _roll(
        self, view: View, tables: np.ndarray, streams: np.ndarray, actions: np.ndarray, depth: int
    ) -> np.ndarray:
        setup, seat, outlook = view.setup, view.seat, self._outlook(view.setup)
        seats = np.full(len(tables), seat, np.int64)
        bots = np.full((len(tables), setup.num_players), setup.spec.bots.index("smart"), np.int8)
        others = np.where(np.arange(setup.num_players) == seat, np.int8(OUTSIDE), bots)

        def choose(live: np.ndarray, actions: np.ndarray) -> None:
            tables["choices"][live, seat - tables["mover"][live]] = actions

        def ask_next(question: Callable[..., np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
            """Plays on to the seat's next move. Many deals look alike there: each is asked once."""
            play_on(setup, tables, others, streams)
            if not len(live := np.flatnonzero(tables["status"] == LIVE)):
                return live, np.zeros(0)
            full = isinstance(self._agent, Sampler)
            observations, masks = setup.observe(tables, live, seats[live], full)
            rows = observations.view(f"V{observations[0].nbytes}")[:, 0]
            _, distinct, alike = np.unique(rows, return_index=True, return_inverse=True)
            return live, question(observations[distinct], masks[distinct])[alike]

        choose(np.arange(len(tables)), actions)
        if self._has_policy:
            for _ in range((PLAYOUT_DEPTH if self._plays_out(setup) else depth) - 1):
                choose(*ask_next(lambda *seen: np.nanargmax(self._probabilities(*seen), axis=1)))
        if outlook:
            return outlook.win_probabilities(
                tables, seats, lambda: play_on(setup, tables, bots, streams)
            )
        chances = np.zeros(len(tables))
        if self._has_value:
            live, values = ask_next(lambda observations, _: self._value(observations))
            chances[live] = values
        else:
            play_on(setup, tables, bots, streams)
        chances[(tables["status"] == TERMINATED) & (tables["winners"] >> seat & 1 == 1)] = 1
        return chances

    def _outlook(self, setup: Setup) -> Any:
        """A game of short rounds is judged by playing one out, if the judge has a policy."""
        outlook = setup.spec.outlook if self._has_policy else None
        fits = outlook and setup.options.to_dict()["rounds"] <= outlook.MOST_ROUNDS
        return outlook if fits else None

    def _plays_out(self, setup: Setup) -> bool:
        return not self._has_value or self._outlook(setup) is not None

    def _probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        with blamed_on(self._agent):
            probabilities = self._agent.probabilities(observations, masks)
            return checked_chances("probabilities()", probabilities, masks == 1)

    def _value(self, observations: np.ndarray) -> np.ndarray:
        with blamed_on(self._agent):
            values = self._agent.value(observations)
            return checked_chances("value()", values, np.ones(len(observations), bool))


def stacked(agent: Any, views: Sequence[View]) -> tuple[np.ndarray, np.ndarray]:
    """Observations and masks, as the agent would get them in an evaluation."""
    if isinstance(agent, Sampler):
        views = [view.fully_observed() for view in views]
    return np.array([v.observation for v in views]), np.array([v.action_mask for v in views])


def seed_for(view: View, seed: int) -> int:
    """From what the seat sees, so that a game's figures do not depend on its place in a file."""
    digest = hashlib.blake2b(view.observation.tobytes(), digest_size=8, key=b"%d" % seed)
    return int.from_bytes(digest.digest())


def checked_chances(source: str, answer: Any, wanted: np.ndarray) -> np.ndarray:
    """A judge's answer where it is `wanted`, and NaN elsewhere."""
    values = np.asarray(answer, np.float64)
    if values.shape != wanted.shape:
        raise ValueError(f"{source} gave the shape {values.shape} in all, not {wanted.shape}")
    if len(wrong := values[wanted & ~(abs(values - 0.5) <= 0.5 + 1e-6)]):
        raise ValueError(f"{source} must give chances from 0 to 1, not {wrong[0]}")
    return np.where(wanted, values.clip(0, 1), np.nan)
