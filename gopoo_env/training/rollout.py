"""Plays the learner at many tables, and works out how good each of its decisions was.

With device="cuda" the same code runs on the GPU, on the arrays of `on_device`: hence `like=`.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gopoo_env.agents import Bot, Policy
from gopoo_env.envs.batch import BatchEnv, BatchStep
from gopoo_env.games.features import framed
from gopoo_env.training.curve import Results
from gopoo_env.training.league import LEARNER, PAST, SELF, League
from gopoo_env.training.model import Model
from gopoo_env.training.on_device import DeviceBatch, as_array, as_tensor
from gopoo_env.training.settings import Settings

TRAINING = 0x7EA1  # keeps these deals apart from those of any evaluation


class Decisions(NamedTuple):
    """One row for each choice that the learner made."""

    inputs: Tensor
    secrets: Tensor
    masks: Tensor
    choices: Tensor  # which of the network's outputs
    log_chances: Tensor  # of that choice, when it was made
    values: Tensor  # the critic's chance of winning, then


class Rollout(NamedTuple):
    decisions: Decisions
    advantages: Tensor
    usable: Tensor  # the rows whose advantage is known
    results: Results


class Moment(NamedTuple):
    """One step of the batch. A place is one seat at one table: table * players + seat."""

    deciders: np.ndarray  # the places at which the learner chose
    ended: np.ndarray  # the places whose game then ended,
    won: np.ndarray  # and whether they won it


class Collector:
    def __init__(
        self, settings: Settings, stream: tuple[int, ...] = (), sent: dict[str, Any] | None = None
    ) -> None:
        """Collectors with different `stream`s play different games."""
        self.settings = settings
        self.setup = settings.setup()
        self.league = League(settings, sent)
        self.generator = np.random.default_rng([TRAINING, settings.seed, *stream])
        self.batch: Any = (
            DeviceBatch(self.setup, settings.tables)
            if settings.device == "cuda"
            else BatchEnv(self.setup, settings.tables, copy=False)
        )
        self.step = self.batch.reset(seed=int(self.generator.integers(2**63)))
        first_places = settings.players * np.arange(settings.tables)[:, None]
        self._first_places = np.asarray(first_places, like=self.step.seat)
        self._seating = np.asarray(self.league.seating.ravel(), like=self.step.seat)

    @torch.no_grad()
    def collect(self, learner: Model, past: Model) -> Rollout:
        league, setup = self.league, self.setup
        decisions, moments = [], []
        results = np.zeros((len(league.names), 3), np.int64)
        for _ in range(self.settings.rollout_steps):
            # Movers are flattened: row = table * movers + mover.
            places = (self._first_places + self.step.seat).ravel()
            masks = self.step.action_mask.reshape(len(places), -1).view(bool)
            players = self._seating[places]
            actions = self.batch.bot_actions("random").ravel()  # right where there is one move
            free = masks.view(np.uint8) @ np.ones(setup.num_actions, np.uint8) > 1

            rows = np.flatnonzero(free & (players == LEARNER))
            if len(rows):
                actions[rows], made = self._network_moves(learner, rows, masks)
                decisions.append(made)
            for number, name in enumerate(league.names):
                if name != SELF and (theirs := free & (players == number)).any():
                    actions[theirs] = self._opponent_moves(name, past, theirs, masks)

            self.step = self.batch.step(actions.reshape(self.step.seat.shape))
            moments.append(Moment(places[rows], *self._note_endings(self.step, results)))

        joined = Decisions(*map(torch.cat, zip(*decisions, strict=True)))
        values, device = as_array(joined.values, like=self._seating), joined.values.device
        advantages, usable = seat_advantages(
            values, moments, league.seating.size, self.settings.gae_lambda, self.settings.haste
        )
        return Rollout(
            joined,
            as_tensor(advantages, device),
            as_tensor(np.flatnonzero(usable), device),
            self._by_opponent(results),
        )

    def _by_opponent(self, tallies: np.ndarray) -> Results:
        rows = zip(self.league.names, tallies.tolist(), strict=True)
        return {name: (games, wins, truncated) for name, (games, wins, truncated) in rows}

    def _network_moves(
        self, model: Model, rows: np.ndarray, masks: np.ndarray
    ) -> tuple[np.ndarray, Decisions]:
        frame = framed(self.setup, self.setup.state, self.batch.state_of(rows))
        turned_masks = masks.ravel()[rows[:, None] * masks.shape[1] + frame.actions]
        fractions = self.generator.random((len(rows), 1), np.float32)
        device = next(model.parameters()).device
        inputs, secrets, legal, lots = (
            as_tensor(array, device)
            for array in (frame.inputs, frame.privileged, turned_masks, fractions)
        )
        log_chances, _, informed = model(inputs, legal, secrets)
        totals = log_chances.softmax(dim=1).cumsum(dim=1)
        choices = (totals <= lots * totals[:, -1:] * (1 - 1e-6)).sum(dim=1, keepdim=True)
        chosen = log_chances.gather(1, choices).squeeze(1)
        actions = frame.actions[np.arange(len(rows), like=rows), as_array(choices[:, 0], rows)]
        return actions, Decisions(inputs, secrets, legal, choices, chosen, informed.sigmoid())

    def _opponent_moves(
        self, name: str, past: Model, theirs: np.ndarray, masks: np.ndarray
    ) -> np.ndarray:
        if name == PAST:
            return self._network_moves(past, np.flatnonzero(theirs), masks)[0]
        agent = self.league.agents[name]
        if type(agent) is Bot:
            where = theirs.reshape(self.step.seat.shape)
            return self.batch.bot_actions(agent.name, where).ravel()[theirs]
        # Any other agent plays on the host.
        vectors = np.asarray(self.step.observation.reshape(len(masks), -1)[theirs])
        legal = np.asarray(masks[theirs])
        if isinstance(agent, Policy):
            return agent.pick(vectors, legal, self.generator.random(len(vectors)))
        actions = agent.act(vectors, legal.astype(np.int8))
        if not legal[np.arange(len(legal)), actions].all():
            raise ValueError(f"agent {name!r} chose an illegal action")
        return actions

    def _note_endings(self, step: BatchStep, results: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The only reward is 1 for a win. A truncated game wins nothing, so stalling never pays."""
        league, tables = self.league, np.flatnonzero(step.terminated | step.truncated)
        won = step.winners[tables] & step.terminated[tables, None]
        ended, winners, cut_short = map(np.asarray, (tables, won, step.truncated[tables]))
        learner_won = winners[np.arange(len(ended)), league.learner_seat[ended]]
        tallies = np.column_stack([np.ones_like(ended), learner_won, cut_short])
        np.add.at(results, league.opponent[ended], tallies)
        return (self._first_places[tables] + np.arange(self.settings.players)).ravel(), won.ravel()


def seat_advantages(
    values: np.ndarray, moments: list[Moment], places: int, gae_lambda: float, haste: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Generalised advantage estimation, undiscounted, along each seat's own decisions.

    What follows a decision is that seat's next one, or the end of its game, however many other
    seats move between. Where the rollout stops first, the decision only lends its value to the
    one before, and is not usable itself.
    """
    advantages, usable = np.zeros_like(values), np.full(len(values), False, bool, like=values)
    # By place: the lambda-return from here on.
    outlook = np.full(places, np.nan, np.float32, like=values)
    end = len(values)
    for deciders, ended, won in reversed(moments):
        outlook[ended] = won * np.float32(1 + haste)
        rows = slice(end - len(deciders), end)
        usable[rows] = ~np.isnan(outlook[deciders])
        advantages[rows] = np.where(usable[rows], outlook[deciders] - values[rows], 0)
        outlook[deciders] = values[rows] + gae_lambda * advantages[rows]
        end = rows.start
    return advantages, usable
