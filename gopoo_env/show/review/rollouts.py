"""Makes a judge of a policy or a value function, by playing moves out on sampled deals."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gopoo_env.agents.interface import blamed_on
from gopoo_env.agents.runner import CALLER, Runner
from gopoo_env.agents.spec import load
from gopoo_env.engine.record import SEATS, TERMINATED
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View

# How many moves the judge makes in a rollout before its value function is asked: at first, and
# when a gap is measured again. That function's errors are as large as the gaps between moves.
DEPTH, RECHECK_DEPTH = 4, 12
# Without a value function, a bot plays on to the end. The judge moves twice first, so that waiting
# is not blamed for the bot's next move.
PLAYOUT_DEPTH = 2
PLAYOUTS = 4  # for each sample, where the bot plays on: those are quicker, and noisier
RECHECK_GAP, RECHECK_FACTOR = 0.03, 4  # a gap that may be this wide is redone on 4x the samples
MAX_ENVS = 2**14  # at once

Pair = tuple[View, int, int]  # a decision, an alternative move, and the move that was made


class Critic(NamedTuple):
    """A judge's policy, its value function, or both."""

    name: str
    full: bool  # whether it gets the fields that `memory=False` leaves out
    probabilities: Callable[[np.ndarray, np.ndarray], object] | None
    value: Callable[[np.ndarray], object] | None


class Rollouts:
    """Compares the move made with the judge's likeliest, or with all if it has no policy.

    Both moves get the same deals and the same random numbers, so most of the noise cancels. The
    best of many noisy estimates would overstate every loss, so a policy picks one alternative.
    """

    def __init__(self, critic: Critic, samples: int, seed: int) -> None:
        self._critic, self._samples, self._seed = critic, samples, seed
        self._has_policy, self._has_value = bool(critic.probabilities), bool(critic.value)

    def action_values(self, views: Sequence[View], actions: np.ndarray) -> np.ndarray:
        observations, masks = stacked(views, self._critic.full)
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
            values = self._value(observations)
        else:
            best = np.nanargmax(gains, axis=1)[:, None].tolist()
            values = self._outcomes(views, best, self._samples, PLAYOUT_DEPTH).mean(axis=(1, 2))
        return np.maximum(values, np.nanmax(losses, axis=1))[:, None] - losses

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
        if len(wide := np.flatnonzero(gaps + errors > RECHECK_GAP)):
            # On fresh deals, since the first were chosen for their result.
            again = differences(
                [pairs[at] for at in wide], RECHECK_FACTOR * self._samples, RECHECK_DEPTH
            )
            gaps[wide] = again.mean(axis=1)
        return gaps

    def _outcomes(
        self, views: Sequence[View], moves: Sequence[Sequence[int]], samples: int, depth: int
    ) -> np.ndarray:
        """(views, moves of each, deals): the probability of winning at the end of each rollout."""
        setup, width = views[0].setup, len(moves[0])
        count = samples * (PLAYOUTS if self._plays_out(setup) else 1)
        at_once, outcomes = max(MAX_ENVS // (count * width), 1), []
        for first in range(0, len(views), at_once):
            deals, streams = [], []
            for view in views[first : first + at_once]:
                generator = np.random.default_rng([seed_for(view, self._seed), depth])
                deals += [view.sample_states(count, int(generator.integers(2**63)))] * width
                streams += [generator.integers(2**64, size=(count, SEATS), dtype=np.uint64)] * width
            states = setup.new_states(1, b"".join(deal.tobytes() for deal in deals))
            actions = np.repeat(moves[first : first + at_once], count)
            outcomes.append(
                self._roll_out(views[0], states, np.concatenate(streams), actions, depth)
            )
        return np.concatenate(outcomes).reshape(len(views), width, count)

    def _roll_out(
        self, view: View, states: np.ndarray, streams: np.ndarray, actions: np.ndarray, depth: int
    ) -> np.ndarray:
        setup, seat, match_odds = view.setup, view.seat, self._match_odds(view.setup)
        runner = Runner(setup, len(states), states=states)
        runner.streams, envs, seats = streams, runner.everyone, np.full(len(states), seat, np.int64)
        bots = np.full(runner.lineups.shape, runner.add(load("smart", setup)))
        runner.seat(envs, np.where(np.arange(setup.num_players) == seat, CALLER, bots))

        def ask_next(question: Callable[..., np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
            """Plays on to the seat's next move. Identical observations are evaluated once."""
            runner.run()
            if not len(live := np.flatnonzero(~runner.finished)):
                return live, np.zeros(0)
            observations, masks = setup.observe(states, live, seats[live], self._critic.full)
            rows = observations.view(f"V{observations[0].nbytes}")[:, 0]
            _, distinct, inverse = np.unique(rows, return_index=True, return_inverse=True)
            return live, question(observations[distinct], masks[distinct])[inverse]

        def play_out() -> None:
            runner.seat(envs, bots)
            runner.run()

        runner.choose(envs, seats, actions)
        if self._has_policy:
            for _ in range((PLAYOUT_DEPTH if self._plays_out(setup) else depth) - 1):
                live, best = ask_next(
                    lambda *seen: np.nanargmax(self._probabilities(*seen), axis=1)
                )
                runner.choose(live, seats[live], best)
        if match_odds:
            return match_odds.win_probabilities(states, seats, play_out)
        values = np.zeros(len(states))
        if self._has_value:
            live, estimates = ask_next(lambda observations, _: self._value(observations))
            values[live] = estimates
        else:
            play_out()
        values[(states["status"] == TERMINATED) & (states["winners"] >> seat & 1 == 1)] = 1
        return values

    def _match_odds(self, setup: Setup) -> Any:
        """The game's model of winning a match from a round's result, if it has one that applies."""
        match_odds = setup.spec.match_odds if self._has_policy else None
        fits = match_odds and setup.options.to_dict()["rounds"] <= match_odds.MOST_ROUNDS
        return match_odds if fits else None

    def _plays_out(self, setup: Setup) -> bool:
        return not self._has_value or self._match_odds(setup) is not None

    def _probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        assert self._critic.probabilities
        with blamed_on(self._critic.name):
            probabilities = self._critic.probabilities(observations, masks)
            return checked_probabilities("probabilities()", probabilities, masks == 1)

    def _value(self, observations: np.ndarray) -> np.ndarray:
        assert self._critic.value
        with blamed_on(self._critic.name):
            values = self._critic.value(observations)
            return checked_probabilities("value()", values, np.ones(len(observations), bool))


def stacked(views: Sequence[View], full: bool) -> tuple[np.ndarray, np.ndarray]:
    """Observations and masks."""
    views = [view.fully_observed() for view in views] if full else views
    return np.array([v.observation for v in views]), np.array([v.action_mask for v in views])


def seed_for(view: View, seed: int) -> int:
    """From what the seat sees, so that a game's figures do not depend on its place in a file."""
    digest = hashlib.blake2b(view.observation.tobytes(), digest_size=8, key=b"%d" % seed)
    return int.from_bytes(digest.digest())


def checked_probabilities(source: str, answer: object, wanted: np.ndarray) -> np.ndarray:
    """A judge's answer where it is `wanted`, and NaN elsewhere."""
    values = np.asarray(answer, np.float64)
    if values.shape != wanted.shape:
        raise ValueError(f"{source} gave the shape {values.shape} in all, not {wanted.shape}")
    if len(wrong := values[wanted & ~(abs(values - 0.5) <= 0.5 + 1e-6)]):
        raise ValueError(f"{source} must give chances from 0 to 1, not {wrong[0]}")
    return np.where(wanted, values.clip(0, 1), np.nan)
