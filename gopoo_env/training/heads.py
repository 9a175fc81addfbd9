"""`method = "heads"`: a last stage that leaves the play alone, and fits what describes it.

The saved agent plays its own kind. The value head learns the chance of winning there, free of the
league and of `haste`. The belief head learns to tell the true hidden cards from those that
`view.sample` would deal, which makes its outputs log-weights for such samples.
"""

import itertools
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from gopoo_env.agents.table_network import TableNetwork
from gopoo_env.agents.trained import trained_agent
from gopoo_env.engine.record import SEATS
from gopoo_env.games.table_features import Featurizer
from gopoo_env.training.league import League
from gopoo_env.training.model import Model
from gopoo_env.training.rewards import ENDED, WON
from gopoo_env.training.rollout import Round, estimate_advantages
from gopoo_env.training.settings import Settings
from gopoo_env.training.tables import QuickTables, Results

DECOYS = 7  # sampled deals beside each true one
BELIEF_SHARE = 16  # one position in this many teaches the belief, as decoys are dear
BELIEF_BATCH = 256


class HeadFitter:
    def __init__(self, settings: Settings, league: League, luck: np.random.Generator) -> None:
        self.settings, self._luck = settings, luck
        self._tables = QuickTables(settings, league, np.arange(settings.tables), luck)
        self._featurizer = Featurizer(settings.setup(), SEATS)

    def fit(
        self, model: Model, past: Model, optimizers: list[torch.optim.Optimizer], progress: float
    ) -> tuple[int, Results, dict[str, float]]:
        """Plays for `rollout_steps`, and learns. Gives positions, results and figures to log."""
        adam = optimizers[-1]
        adam.param_groups[0]["lr"] = self.settings.learning_rate * (1 - progress)
        inputs, targets, lessons = self._play(model)
        for layer in model.trunk:
            inputs = layer(inputs).relu_().detach()

        def descend(loss: Tensor) -> float:
            model.zero_grad()
            loss.backward()
            adam.step()
            return loss.item()

        value_losses = [
            descend(
                binary_cross_entropy_with_logits(model.value[0](inputs[rows])[:, 0], targets[rows])
            )
            for rows in torch.randperm(len(inputs)).split(self.settings.minibatch)
        ]
        figures = {"value_loss": float(np.mean(value_losses))}
        if lessons:
            seen, hidden = (torch.from_numpy(np.concatenate(c)) for c in zip(*lessons, strict=True))
            batches = torch.randperm(len(seen)).split(BELIEF_BATCH)
            losses = [
                descend(_belief_loss(model.belief, seen[rows], hidden[rows])) for rows in batches
            ]
            figures["belief_gain"] = float(np.log(1 + DECOYS) - np.mean(losses))
        return len(inputs), self._tables.take_results(), figures

    def _play(self, model: Model) -> tuple[Tensor, Tensor, list[Any]]:
        tables, rounds, played, lessons = self._tables, [], [], []
        agent = TableNetwork(trained_agent("the agent", model.weights(), model.setup))
        for _ in range(self.settings.rollout_steps):
            places = tables.advance()
            outcomes, (which, seats) = tables.take_outcomes(places), np.divmod(places, SEATS)
            rounds.append(Round(places, outcomes[:, WON], outcomes[:, ENDED] > 0))
            judged = agent.judge(tables.records, which, seats)
            played.append((judged.positions.inputs, judged.values))
            few = self._luck.random(len(places)) < 1 / BELIEF_SHARE
            if len(model.belief) and few.any():
                lessons.append(self._belief_lesson(which[few], seats[few]))
            fractions = self._luck.random(len(places))
            tables.choose(places, agent.pick(tables.records, which, seats, fractions, judged))
        over = np.flatnonzero(tables.outcomes[:, ENDED])
        last = Round(over, tables.outcomes[over, WON], np.ones(len(over), bool))
        inputs, values = map(np.concatenate, zip(*played, strict=True))
        advantages, known = estimate_advantages(self.settings, values, rounds, last, tables.places)
        return *(torch.from_numpy(a[known]) for a in (inputs, values + advantages)), lessons  # type: ignore[return-value]

    def _belief_lesson(self, which: np.ndarray, seats: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The positions' inputs, and the features of (N, 1 + DECOYS) deals, the true one first."""
        setup, records = self._tables.setup, self._tables.records
        words = np.frombuffer(records, np.int64).reshape(len(records), -1)
        copies = np.repeat(words[which], 1 + DECOYS, axis=0)
        worlds = np.frombuffer(copies, records.dtype)
        seeds = self._luck.integers(2**64, size=len(which), dtype=np.uint64)
        for first, seat, seed in zip(itertools.count(1, 1 + DECOYS), seats.tolist(), seeds):
            setup.spec.kernels.conceal_one(worlds[first : first + 1], seat)
            copies[first : first + DECOYS] = copies[first]
            setup.spec.kernels.determinize_all(worlds[first : first + DECOYS], seat, seed)
        seen = self._featurizer.of_tables(records, which, seats)
        viewers, actions = (np.repeat(a, 1 + DECOYS, axis=0) for a in (seats, seen.actions))
        hidden = setup.spec.features.hidden_features(worlds, viewers, actions)
        return seen.inputs, hidden.reshape(len(which), 1 + DECOYS, -1)


def _belief_loss(layers: nn.ModuleList, inputs: Tensor, hidden: Tensor) -> Tensor:
    log_weights = (hidden @ layers[1](layers[0](inputs).relu())[:, :, None])[..., 0]
    return cross_entropy(log_weights, torch.zeros(len(inputs), dtype=torch.int64))
