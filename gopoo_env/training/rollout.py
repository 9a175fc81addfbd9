"""Plays the learner in many envs, and estimates the advantage of each of its decisions."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from gopoo_env.agents.networks.on_states import sample_outputs
from gopoo_env.engine.record import SEATS
from gopoo_env.games.features.events import slot_inputs, slot_order, tally_events
from gopoo_env.training.devices import Map, in_turn
from gopoo_env.training.envs import Results, TrainingEnvs
from gopoo_env.training.gru import Sequences
from gopoo_env.training.league import EXPLOITER, LEARNER, League
from gopoo_env.training.model import Model
from gopoo_env.training.rewards import ENDED, RewardFunction, built_in_rewards
from gopoo_env.training.settings import Settings

SEQUENCE_LENGTH = 16  # a recurrent network's gradient goes back through this many decisions
PADDING = -1
TRAINING = 0x7EA1  # keeps these deals apart from those of any evaluation


class Decisions(NamedTuple):
    """One row for each choice that the learner or the exploiter made. The features are float16."""

    inputs: Tensor
    privileged: Tensor
    masks: Tensor
    choices: Tensor  # which of the network's outputs
    log_probs: Tensor  # of that choice, when it was made
    values: Tensor  # the critic's expected return at that time
    by_exploiter: Tensor
    # For a recurrent network; otherwise they have no columns.
    memory_inputs: Tensor  # what each slot of its recurrent state was fed
    memories: Tensor  # its recurrent state before that
    order: Tensor  # of the slots, in the canonical form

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
            zeros(dtype=torch.bool),
            zeros(slots, model.memory.input_size if slots else 0, dtype=torch.float32),
            zeros(slots, model.settings.memory_width, dtype=torch.float32),
            zeros(slots, dtype=torch.int64),
        )

    def rows(self, first: int, end: int) -> Self:
        return type(self)(*(column[first:end] for column in self))


class Rollout(NamedTuple):
    decisions: Decisions
    advantages: Tensor
    # The rows whose advantage is known: (N, 1), or for a recurrent network (N, SEQUENCE_LENGTH),
    # each a run of successive decisions of one seat in one game, followed by PADDING.
    sequences: Tensor
    results: Results

    @property
    def known(self) -> Tensor:
        return self.sequences[self.sequences != PADDING]

    @property
    def samples(self) -> int:
        return int((self.sequences != PADDING).sum())

    def split(self) -> tuple["Rollout", "Rollout"]:
        """The learner's part, and the exploiter's."""
        theirs = self.decisions.by_exploiter[self.sequences[:, 0]]
        learners, exploiters = self.sequences[~theirs], self.sequences[theirs]
        return self._replace(sequences=learners), self._replace(sequences=exploiters)

    def to(self, device: torch.device) -> "Rollout":
        *columns, advantages, sequences = (a.to(device) for a in (*self.decisions, *self[1:3]))
        return Rollout(Decisions(*columns), advantages, sequences, self.results)


class Round(NamedTuple):
    """Some rows of `TrainingEnvs`, with the reward and done flag since each one's last decision."""

    rows: np.ndarray
    rewards: np.ndarray
    ended: np.ndarray


class Collector:
    """Collects a rollout from some envs."""

    def __init__(self, settings: Settings, envs: TrainingEnvs) -> None:
        self.settings, self.envs = settings, envs
        # A round is one unforced decision per env: in a turn-based game, about every other step.
        self._rounds = settings.rollout_steps // (1 if envs.setup.spec.simultaneous else 2)
        self._learns = np.isin(envs.seating, (LEARNER, EXPLOITER))  # by row
        learning = self._learns.reshape(-1, SEATS).sum(axis=1)
        self.capacity = self._rounds * int(np.minimum(learning, envs.setup.movers).sum())
        own_reward = settings.reward not in ("win", "score")
        self._reward = RewardFunction(settings, envs.rows) if own_reward else None
        self._memories: np.ndarray | None = None  # by row

    @torch.no_grad()
    def collect(
        self, learner: Model, past: Model, exploiter: Model | None, into: Decisions
    ) -> Rollout:
        """Writes the decisions at the start of `into`, which has `capacity` rows."""
        envs, rounds, end = self.envs, [], 0

        def recorded_moves(rows: np.ndarray, model: Model = learner) -> np.ndarray:
            nonlocal end
            outcomes = envs.take_outcomes(rows)
            rounds.append(self._rewarded(rows, outcomes))
            end += len(rows)
            record = into.rows(end - len(rows), end)
            return self._act(model, rows, outcomes, record) if len(rows) else rows

        def other_moves(rows: np.ndarray) -> np.ndarray:
            actions, exploits = np.empty_like(rows), envs.seating[rows] == EXPLOITER
            if exploiter and exploits.any():
                actions[exploits] = recorded_moves(rows[exploits], exploiter)
            if len(pasts := rows[~exploits]):
                actions[~exploits] = self._act(past, pasts, envs.take_outcomes(pasts), None)
            return actions

        envs.play(self._rounds, recorded_moves, other_moves)
        over = np.flatnonzero(self._learns & (envs.outcomes[:, ENDED] > 0))
        last = self._rewarded(over, envs.outcomes[over])

        values = into.values[:end].numpy()
        advantages, known = estimate_advantages(self.settings, values, rounds, last, envs.rows)
        usable = np.flatnonzero(known)
        sequences = _sequences(rounds, usable) if learner.is_recurrent else usable[:, None]
        results = envs.take_results()
        return Rollout(into, torch.from_numpy(advantages), torch.from_numpy(sequences), results)

    def _act(
        self, model: Model, rows: np.ndarray, outcomes: np.ndarray, record: Decisions | None
    ) -> np.ndarray:
        envs, featurizer = self.envs, model.featurizer
        (games, seats), each = np.divmod(rows, SEATS), np.arange(len(rows))
        critic = record is not None and self.settings.critic_sees_all
        seen = featurizer.of_states(envs.states, games, seats, critic * model.privileged_size)
        if critic:
            seen.privileged[each, featurizer.privileged_size + envs.opponent[games]] = 1
        inputs, privileged = torch.from_numpy(seen.inputs), torch.from_numpy(seen.privileged)
        memories = None
        recurrent: list[Tensor] = []
        if model.is_recurrent:
            memories, *recurrent = self._remember(model, rows, seen.actions, outcomes[:, ENDED] > 0)

        logits, _, value = model(inputs, privileged if critic else None, memories)
        random = envs.rng.random(len(rows))
        choices, log_probs = sample_outputs(model.setup, logits.numpy(), seen.masks, random)
        actions = seen.actions[each, choices]
        if record is not None:
            chosen = map(torch.from_numpy, (seen.masks, choices, log_probs))
            exploits = torch.from_numpy(envs.seating[rows] == EXPLOITER)
            made = inputs, privileged, *chosen, model.expected_return(value), exploits, *recurrent
            for column, new in zip(record, made, strict=False):
                column.copy_(new)
            if self._reward:
                self._reward.note(rows, envs.observe(rows), actions)
        return actions

    def _remember(
        self, model: Model, rows: np.ndarray, actions: np.ndarray, new_game: np.ndarray
    ) -> list[Tensor]:
        """Feeds new events to these rows' recurrent states.

        Returns them as the trunk reads them, and then the last three columns of `Decisions`.
        """
        setup, envs = model.setup, self.envs
        if self._memories is None:
            shape = envs.rows, setup.spec.features.SLOTS.number, self.settings.memory_width
            self._memories = np.zeros(shape, np.float32)
        tallies = tally_events(setup, *envs.events(rows), setup.num_players)
        fed = np.concatenate([tallies, slot_inputs(setup, envs.observe(rows))], axis=2)
        self._memories[rows[new_game]] = 0
        before, order = (
            self._memories.take(rows, axis=0),
            slot_order(setup, actions).astype(np.int64),
        )
        sequences = Sequences(np.ones(len(rows), np.int64), fed, order, before.copy())
        memories = model.remember(sequences)
        self._memories[rows] = sequences.states
        return [memories, *map(torch.from_numpy, (fed, before, order))]

    def _rewarded(self, rows: np.ndarray, outcomes: np.ndarray) -> Round:
        ended = outcomes[:, ENDED] > 0
        if self._reward is None:
            return Round(rows, built_in_rewards(self.settings, outcomes), ended)
        after = self.envs.observe(rows)
        after[ended] = self.envs.observe_endings(rows[ended])
        return Round(rows, self._reward.rewards(rows, after, outcomes), ended)


class Collectors:
    """A collector for each of `parts`, which list envs by number. Threads can share them out."""

    def __init__(
        self,
        settings: Settings,
        league: League,
        parts: Iterable[np.ndarray],
        stream: tuple[int, ...],
        on_threads: Map = in_turn,
    ) -> None:
        self._collectors = [
            Collector(settings, TrainingEnvs(settings, league, part, rng_for(settings, *stream, n)))
            for n, part in enumerate(parts)
            if len(part)
        ]
        self._decisions: Decisions | None = None
        safe = all(each.envs.thread_safe for each in self._collectors)
        self._map = on_threads if safe and settings.reward in ("win", "score") else in_turn

    def collect(self, learner: Model, past: Model, exploiter: Model | None = None) -> Rollout:
        """The next call overwrites its decisions: allocating costs more than filling them."""
        bounds = [0, *itertools.accumulate(each.capacity for each in self._collectors)]
        decisions = self._decisions = self._decisions or Decisions.blank(learner, bounds[-1])
        spans = dict(zip(self._collectors, itertools.pairwise(bounds), strict=True))

        def play(collector: Collector) -> Rollout:
            return collector.collect(learner, past, exploiter, decisions.rows(*spans[collector]))

        return joined(self._map(play, self._collectors), decisions)


def rng_for(settings: Settings, *stream: int) -> np.random.Generator:
    """Each `stream` gives other random numbers, and so other games."""
    return np.random.default_rng(
        np.random.SeedSequence([TRAINING, settings.seed], spawn_key=stream)
    )


def joined(rollouts: Sequence[Rollout], decisions: Decisions) -> Rollout:
    """`decisions` are those of the rollouts, end to end."""
    advantages, sequences, first = torch.zeros(len(decisions.values)), [], 0
    for rollout in rollouts:
        advantages[first : first + len(rollout.advantages)] = rollout.advantages
        rows = rollout.sequences
        sequences.append(torch.where(rows == PADDING, rows, rows + first))
        first += len(rollout.decisions.values)
    totals = {name: np.sum([r.results[name] for r in rollouts], 0) for name in rollouts[0].results}
    results = {name: tuple(total.tolist()) for name, total in totals.items()}
    return Rollout(decisions, advantages, torch.cat(sequences), results)


def estimate_advantages(
    settings: Settings, values: np.ndarray, rounds: Sequence[Round], last: Round, rows: int
) -> tuple[np.ndarray, np.ndarray]:
    """Generalised advantage estimation along each seat's own decisions, and where it is known.

    What follows a decision is that seat's next one, or the end of its game, however many other
    seats move between. Where the rollout stops first, the decision only bootstraps the one
    before. `last` has the games that ended after their seat's last decision.
    """
    advantages, known = np.zeros_like(values), np.zeros(len(values), bool)
    returns = np.full(rows, np.nan, np.float32)  # to each row's latest decision
    returns[last.rows] = last.rewards
    end = len(values)
    for deciders, rewards, ended in reversed(rounds):
        made = slice(end - len(deciders), end)
        known[made] = ~np.isnan(returns[deciders])
        advantages[made] = np.where(known[made], returns[deciders] - values[made], 0)
        from_here = values[made] + settings.gae_lambda * advantages[made]
        returns[deciders] = rewards + settings.discount * np.where(ended, 0, from_here)
        end = made.start
    return advantages, known


def _sequences(rounds: Sequence[Round], usable: np.ndarray) -> np.ndarray:
    """Cuts each seat's decisions in each game into `Rollout.sequences`."""
    rows, _, new_game = (np.concatenate(column)[usable] for column in zip(*rounds, strict=True))
    by_row, counter = np.argsort(rows, kind="stable"), np.arange(len(usable))
    begins = new_game[by_row] | (np.diff(rows[by_row], prepend=-1) != 0)
    position = (counter - np.maximum.accumulate(counter * begins)) % SEQUENCE_LENGTH
    sequences = np.full((np.count_nonzero(position == 0), SEQUENCE_LENGTH), PADDING)
    sequences[np.cumsum(position == 0) - 1, position] = usable[by_row]
    return sequences
