"""Distils action values: the logits are regressed on the value of each legal move.

In Poopyhead a move changes the probability of winning by a point or two, which is below the noise
of PPO's advantage estimates, and PPO sees only the move that it made. Here `targets` evaluates all.
"""

from collections import deque
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from gopoo_env.engine.record import SEATS, words_of
from gopoo_env.games.features.from_states import Positions
from gopoo_env.training.distill.targets import TARGETS
from gopoo_env.training.envs import Results, TrainingEnvs
from gopoo_env.training.league import League
from gopoo_env.training.model import Model
from gopoo_env.training.ppo import MASKED
from gopoo_env.training.settings import Settings

VALUE_OF_A_LOGIT = 0.03  # in probability of winning
MOVE_LOSS_WEIGHT = 300.0  # the differences are small beside the value's own loss
EPSILON = 0.03  # the share of random moves, which bring odd positions into the data
REPLAY_BATCHES = 600  # the size of the replay buffer


class Batch(NamedTuple):
    """Actions are in the order of the network's outputs. `moves` has the target action values."""

    inputs: Tensor
    masks: Tensor
    moves: Tensor
    win_probabilities: Tensor


class MoveDistiller:
    def __init__(self, settings: Settings, league: League, rng: np.random.Generator) -> None:
        bots_only = all(agent.bot_level is not None for agent in league.agents.values())
        if settings.method == "playouts" and not bots_only:
            raise ValueError(
                f"playouts need a league of bots: {', '.join(settings.setup().spec.bots)}"
            )
        self.settings, self._rng = settings, rng
        self._envs = TrainingEnvs(settings, league, np.arange(settings.tables), rng)
        self._targets = TARGETS[settings.method](settings, league, rng)
        self._replay: deque[Batch] = deque(maxlen=REPLAY_BATCHES)

    def fit(
        self, model: Model, past: Model, optimizers: list[torch.optim.Optimizer], progress: float
    ) -> tuple[int, Results, dict[str, float]]:
        """Plays for `rollout_steps`, and learns. Gives positions, results and figures to log."""
        settings, rng = self.settings, self._rng
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - progress)
        data, losses = self._collect(model, past), []
        count = len(data.inputs)
        for rows in torch.randperm(count).chunk(settings.rollout_steps):
            self._replay.append(Batch(*(column[rows] for column in data)))
            losses.append(_learn(model, optimizers, self._replay[-1]))
            for _ in range(settings.epochs - 1):
                _learn(model, optimizers, self._replay[rng.integers(len(self._replay))])
        loss, regret = np.mean(losses, axis=0).tolist()
        return count, self._envs.take_results(), {"loss": loss, "regret": regret}

    @torch.no_grad()
    def _collect(self, model: Model, past: Model) -> Batch:
        envs, visited = self._envs, []

        def learner_moves(rows: np.ndarray) -> np.ndarray:
            seen, actions = self._act(model, rows)
            words = words_of(envs.states)[rows // SEATS]
            states = np.frombuffer(words, envs.states.dtype)
            wanted = self._targets.sampling_rates(states, rows % SEATS, seen.masks)
            kept = self._rng.random(len(rows)) < wanted
            visited.append([column[kept] for column in (rows, words, *seen[:3])])
            return actions

        envs.play(self.settings.rollout_steps, learner_moves, lambda rows: self._act(past, rows)[1])
        columns = [np.concatenate(column) for column in zip(*visited, strict=True)]
        by_env = np.argsort(columns[0] // SEATS, kind="stable")
        rows, words, inputs, actions, masks = (column[by_env] for column in columns)
        states, seating = np.frombuffer(words, envs.states.dtype), envs.seating.reshape(-1, SEATS)
        targets = self._targets.evaluate(states, rows % SEATS, seating[rows // SEATS])
        by_output = (np.take_along_axis(target, actions, axis=1) for target in targets)
        return Batch(*map(torch.from_numpy, (inputs, masks, *by_output)))

    def _act(self, model: Model, rows: np.ndarray) -> tuple[Positions, np.ndarray]:
        """Epsilon-greedy."""
        seen = model.featurizer.of_states(self._envs.states, *np.divmod(rows, SEATS))
        logits = model(torch.from_numpy(seen.inputs))[0].numpy()
        exploring = self._rng.random(len(rows)) < EPSILON
        logits[exploring] = self._rng.random(logits[exploring].shape)
        best = np.where(seen.masks, logits, MASKED).argmax(axis=1)
        return seen, seen.actions[np.arange(len(best)), best]


def _learn(
    model: Model, optimizers: list[torch.optim.Optimizer], batch: Batch
) -> tuple[float, float]:
    """One gradient step. Gives the loss, and the regret of the network's likeliest moves."""
    inputs, masks, moves, win_probabilities = batch
    logits, value, _ = model(inputs)
    best = torch.where(masks, logits, MASKED).argmax(dim=1, keepdim=True)
    # Only the differences between a position's moves count, so each row is centred.
    errors = torch.where(masks, VALUE_OF_A_LOGIT * logits - moves, 0)
    errors = (errors - errors.sum(dim=1, keepdim=True) / masks.sum(dim=1, keepdim=True)) * masks
    loss = MOVE_LOSS_WEIGHT * errors.square().sum(dim=1).mean()
    won = win_probabilities.gather(1, best)[:, 0].clamp(0, 1)
    loss = loss + binary_cross_entropy_with_logits(value, won)
    model.zero_grad()
    loss.backward()
    for optimizer in optimizers:
        optimizer.step()
    return loss.item(), (moves.amax(dim=1) - moves.gather(1, best)[:, 0]).mean().item()
