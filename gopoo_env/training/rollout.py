"""Plays the learner at many tables, and works out how good each of its decisions was."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from gopoo_env.agents.networks.on_states import sample_outputs
from gopoo_env.engine.record import SEATS
from gopoo_env.games.features.events import slot_inputs, slot_order, tally_events
from gopoo_env.training.envs import Results, Tables
from gopoo_env.training.league import LEARNER
from gopoo_env.training.model import Model
from gopoo_env.training.rewards import ENDED, RewardFunction, built_in_rewards
from gopoo_env.training.settings import Settings

SEQUENCE_LENGTH = 16  # a recurrent network's gradient goes back through this many decisions
PADDING = -1


class Decisions(NamedTuple):
    """One row for each choice that the learner made. The wide columns are float16."""

    inputs: Tensor
    privileged: Tensor
    masks: Tensor
    choices: Tensor  # which of the network's outputs
    log_probs: Tensor  # of that choice, when it was made
    values: Tensor  # the critic's expected return, then
    # For a recurrent network; otherwise they have no columns.
    news: Tensor  # what each slot of its memory was told
    memories: Tensor  # before that
    order: Tensor  # of the slots, in the frame

    @classmethod
    def blank(cls, model: Model, count: int) -> Self:
        def zeros(*shape: int, dtype: torch.dtype = torch.float16) -> Tensor:
            return torch.zeros(count, *shape, dtype=dtype)

        slots = model.setup.spec.features.SLOTS.number * model.is_recurrent
        return cls(
            zeros(len(model.featurizer.kept)),
            zeros(model.privileged_size * model.settings.critic_sees_all),
            zeros(model.setup.num_actions, dtype=torch.bool),
            zeros(dtype=torch.int64),
            zeros(dtype=torch.float32),
            zeros(dtype=torch.float32),
            zeros(slots, model.memory.input_size if slots else 0),
            zeros(slots, model.settings.memory_width),
            zeros(slots, dtype=torch.int64),
        )

    def rows(self, first: int, end: int) -> Self:
        return type(self)(*(column[first:end] for column in self))


class Rollout(NamedTuple):
    decisions: Decisions
    advantages: Tensor
    # The rows whose advantage is known: (N, 1), or for a recurrent network (N, SEQUENCE_LENGTH),
    # each line some successive decisions of one seat in one game, followed by PADDING.
    sequences: Tensor
    results: Results

    @property
    def samples(self) -> int:
        return int((self.sequences != PADDING).sum())

    def to(self, device: torch.device) -> "Rollout":
        *columns, advantages, sequences = (a.to(device) for a in (*self.decisions, *self[1:3]))
        return Rollout(Decisions(*columns), advantages, sequences, self.results)


class Round(NamedTuple):
    """Some places, and what has come of the last decision made at each."""

    places: np.ndarray
    rewards: np.ndarray
    ended: np.ndarray


class Collector:
    def __init__(self, settings: Settings, tables: Tables) -> None:
        self.settings, self.tables = settings, tables
        # In a round each table plays on to a real choice, which is about every other step.
        self._rounds = settings.rollout_steps // (1 if tables.setup.spec.simultaneous else 2)
        learning = (tables.seating == LEARNER).reshape(-1, SEATS).sum(axis=1)
        self.capacity = self._rounds * int(np.minimum(learning, tables.setup.movers).sum())
        own_reward = settings.reward not in ("win", "score")
        self._reward = RewardFunction(settings, tables.places) if own_reward else None
        self._memories: Tensor | None = None  # by place

    @torch.no_grad()
    def collect(self, learner: Model, past: Model, into: Decisions) -> Rollout:
        """Writes the decisions at the start of `into`, which has `capacity` rows."""
        tables, rounds, end = self.tables, [], 0
        for _ in range(self._rounds):
            places = tables.advance()
            is_learners = tables.seating[places] == LEARNER
            if len(theirs := places[~is_learners]):
                self._play(past, theirs, tables.take_outcomes(theirs), None)
            mine = places[is_learners]
            outcomes = tables.take_outcomes(mine)
            rounds.append(self._paid(mine, outcomes))
            if len(mine):
                self._play(learner, mine, outcomes, into.rows(end, end + len(mine)))
            end += len(mine)
        over = np.flatnonzero((tables.seating == LEARNER) & (tables.outcomes[:, ENDED] > 0))
        last = self._paid(over, tables.outcomes[over])

        values = into.values[:end].numpy()
        advantages, known = estimate_advantages(self.settings, values, rounds, last, tables.places)
        rows = np.flatnonzero(known)
        sequences = _sequences(rounds, rows) if learner.is_recurrent else rows[:, None]
        results = tables.take_results()
        return Rollout(into, torch.from_numpy(advantages), torch.from_numpy(sequences), results)

    def _play(
        self, model: Model, places: np.ndarray, outcomes: np.ndarray, into: Decisions | None
    ) -> None:
        tables, device, featurizer = self.tables, model.value_scale.device, model.featurizer
        (which, seats), rows = np.divmod(places, SEATS), np.arange(len(places))
        critic = into is not None and self.settings.critic_sees_all
        seen = featurizer.of_states(tables.records, which, seats, critic * model.privileged_size)
        if critic:
            seen.privileged[rows, featurizer.privileged_size + tables.opponent[which]] = 1
        inputs, privileged = torch.from_numpy(seen.inputs), torch.from_numpy(seen.privileged)
        trunk_inputs, recalled = inputs.to(device), []
        if model.is_recurrent:
            order = torch.from_numpy(slot_order(model.setup, seen.actions))
            news, before, after = self._recall(model, places, outcomes[:, ENDED] > 0)
            trunk_inputs = model.with_memories(trunk_inputs, after, order.to(device))
            recalled = [news, before, order]

        logits, _, value = model(trunk_inputs, privileged.to(device) if critic else None)
        fractions = tables.luck.random(len(rows))
        choices, log_probs = sample_outputs(
            model.setup, logits.cpu().numpy(), seen.masks, fractions
        )
        actions = seen.actions[rows, choices]
        tables.choose(places, actions)
        if into is not None:
            chosen = map(torch.from_numpy, (seen.masks, choices, log_probs))
            made = inputs, privileged, *chosen, model.expected_return(value), *recalled
            for column, new in zip(into, made, strict=False):
                column.copy_(new)
            if self._reward:
                self._reward.note(places, tables.observe(places), actions)

    def _recall(
        self, model: Model, places: np.ndarray, new_game: np.ndarray
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Tells these places' memories the news. Gives that, and the memories before and after."""
        setup, tables, device = model.setup, self.tables, model.value_scale.device
        if self._memories is None:
            shape = tables.places, setup.spec.features.SLOTS.number, self.settings.memory_width
            self._memories = torch.zeros(shape, device=device)
        tallies = tally_events(setup, *tables.events(places), setup.num_players)
        told = np.concatenate([tallies, slot_inputs(setup, tables.observe(places))], axis=2)
        news, at = torch.from_numpy(told).to(device), torch.from_numpy(places).to(device)
        self._memories[torch.from_numpy(places[new_game]).to(device)] = 0
        before = self._memories.index_select(0, at)
        after = model.remember(news[None], before)[0]
        self._memories.index_copy_(0, at, after)
        return news, before, after

    def _paid(self, places: np.ndarray, outcomes: np.ndarray) -> Round:
        ended = outcomes[:, ENDED] > 0
        if self._reward is None:
            return Round(places, built_in_rewards(self.settings, outcomes), ended)
        after = self.tables.observe(places)
        after[ended] = self.tables.observe_endings(places[ended])
        return Round(places, self._reward.rewards(places, after, outcomes), ended)


def estimate_advantages(
    settings: Settings, values: np.ndarray, rounds: Sequence[Round], last: Round, places: int
) -> tuple[np.ndarray, np.ndarray]:
    """Generalised advantage estimation along each seat's own decisions, and where it is known.

    What follows a decision is that seat's next one, or the end of its game, however many other
    seats move between. Where the rollout stops first, the decision only lends its value to the
    one before. `last` has the games that ended after their seat's last decision. On a GPU the same
    code runs on the arrays of `on_device`: hence `like=`.
    """
    advantages, known = np.zeros_like(values), np.full(len(values), False, bool, like=values)
    returns = np.full(places, np.nan, np.float32, like=values)  # to each place's latest decision
    returns[last.places] = last.rewards
    end = len(values)
    for deciders, rewards, ended in reversed(rounds):
        rows = slice(end - len(deciders), end)
        known[rows] = ~np.isnan(returns[deciders])
        advantages[rows] = np.where(known[rows], returns[deciders] - values[rows], 0)
        from_here = values[rows] + settings.gae_lambda * advantages[rows]
        returns[deciders] = rewards + settings.discount * np.where(ended, 0, from_here)
        end = rows.start
    return advantages, known


def _sequences(rounds: Sequence[Round], rows: np.ndarray) -> np.ndarray:
    places, _, new_game = (np.concatenate(column)[rows] for column in zip(*rounds, strict=True))
    by_place, counter = np.argsort(places, kind="stable"), np.arange(len(rows))
    begins = new_game[by_place] | (np.diff(places[by_place], prepend=-1) != 0)
    position = (counter - np.maximum.accumulate(counter * begins)) % SEQUENCE_LENGTH
    sequences = np.full((np.count_nonzero(position == 0), SEQUENCE_LENGTH), PADDING)
    sequences[np.cumsum(position == 0) - 1, position] = rows[by_place]
    return sequences
