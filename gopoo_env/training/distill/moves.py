"""The other way to learn: fit the network to what each move leads to, and take the best.

In Poopyhead a move changes the odds by a point or two, under the noise of a whole match, and PPO
sees only the move that it made. Here one of the `teachers` judges every legal move.
"""

from collections import deque
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from gopoo_env.agents import Bot
from gopoo_env.engine.record import SEATS, words_of
from gopoo_env.games.features.from_states import Positions
from gopoo_env.training.distill.targets import TEACHERS
from gopoo_env.training.envs import QuickTables, Results
from gopoo_env.training.league import LEARNER, League
from gopoo_env.training.model import Model
from gopoo_env.training.ppo import MASKED
from gopoo_env.training.settings import Settings

WORTH_OF_A_LOGIT = 0.03  # in chance of winning
MOVE_LOSS_WEIGHT = 300.0  # the differences are small beside the value's own loss
SLIPS = 0.03  # the share of random moves, which bring odd positions into the lessons
REMEMBERED = 600  # lessons kept, to be learned from again


class Lesson(NamedTuple):
    """By the network's outputs."""

    inputs: Tensor
    masks: Tensor
    moves: Tensor
    win_probabilities: Tensor


class Fitter:
    def __init__(self, settings: Settings, league: League, luck: np.random.Generator) -> None:
        bots_only = all(isinstance(agent, Bot) for agent in league.agents.values())
        if settings.method == "playouts" and not bots_only:
            raise ValueError(
                f"playouts need a league of bots: {', '.join(settings.setup().spec.bots)}"
            )
        if any(map(league.remembers, league.names)):
            raise ValueError('an opponent with a memory needs method "ppo"')
        self.settings, self._luck = settings, luck
        self._tables = QuickTables(settings, league, np.arange(settings.tables), luck)
        self._teacher = TEACHERS[settings.method](settings, luck)
        self._lessons: deque[Lesson] = deque(maxlen=REMEMBERED)

    def fit(
        self, model: Model, past: Model, optimizers: list[torch.optim.Optimizer], progress: float
    ) -> tuple[int, Results, dict[str, float]]:
        """Plays for `rollout_steps`, and learns. Gives positions, results and figures to log."""
        settings, luck = self.settings, self._luck
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - progress)
        taught, losses = self._taught(model, past), []
        count = len(taught.inputs)
        for rows in torch.randperm(count).chunk(settings.rollout_steps):
            self._lessons.append(Lesson(*(column[rows] for column in taught)))
            losses.append(_learn(model, optimizers, self._lessons[-1]))
            for _ in range(settings.epochs - 1):
                _learn(model, optimizers, self._lessons[luck.integers(len(self._lessons))])
        loss, regret = np.mean(losses, axis=0).tolist()
        return count, self._tables.take_results(), {"loss": loss, "regret": regret}

    def _taught(self, model: Model, past: Model) -> Lesson:
        tables, met = self._tables, []
        for _ in range(self.settings.rollout_steps):
            places = tables.advance()
            is_learners = tables.seating[places] == LEARNER
            self._play(past, places[~is_learners])
            mine = places[is_learners]
            seen = self._play(model, mine)
            words = words_of(tables.records)[mine // SEATS]
            records = np.frombuffer(words, tables.records.dtype)
            interest = self._teacher.interest(records, mine % SEATS, seen.masks)
            kept = self._luck.random(len(mine)) < interest
            met.append([column[kept] for column in (mine, words, *seen[:3])])
        columns = [np.concatenate(column) for column in zip(*met, strict=True)]
        by_table = np.argsort(columns[0] // SEATS, kind="stable")
        places, words, inputs, actions, masks = (column[by_table] for column in columns)
        records = np.frombuffer(words, tables.records.dtype)
        worths = self._teacher.judge(records, places % SEATS, tables.levels[places // SEATS])
        by_output = (np.take_along_axis(worth, actions, axis=1) for worth in worths)
        return Lesson(*map(torch.from_numpy, (inputs, masks, *by_output)))

    @torch.no_grad()
    def _play(self, model: Model, places: np.ndarray) -> Positions:
        tables = self._tables
        seen = model.featurizer.of_states(tables.records, *np.divmod(places, SEATS))
        logits = model(torch.from_numpy(seen.inputs).to(model.value_scale.device))[0].cpu().numpy()
        slips = self._luck.random(len(places)) < SLIPS
        logits[slips] = self._luck.random(logits[slips].shape)
        best = np.where(seen.masks, logits, MASKED).argmax(axis=1)
        tables.choose(places, seen.actions[np.arange(len(best)), best])
        return seen


def _learn(
    model: Model, optimizers: list[torch.optim.Optimizer], lesson: Lesson
) -> tuple[float, float]:
    """One gradient step. Gives the loss, and what the network's favourite moves gave away."""
    inputs, masks, moves, win_probabilities = (part.to(model.value_scale.device) for part in lesson)
    logits, value, _ = model(inputs)
    best = torch.where(masks, logits, MASKED).argmax(dim=1, keepdim=True)
    # Only the differences between a position's moves count, so each row is centred.
    errors = torch.where(masks, WORTH_OF_A_LOGIT * logits - moves, 0)
    errors = (errors - errors.sum(dim=1, keepdim=True) / masks.sum(dim=1, keepdim=True)) * masks
    loss = MOVE_LOSS_WEIGHT * errors.square().sum(dim=1).mean()
    won = win_probabilities.gather(1, best)[:, 0].clamp(0, 1)
    loss = loss + binary_cross_entropy_with_logits(value, won)
    model.zero_grad()
    loss.backward()
    for optimizer in optimizers:
        optimizer.step()
    return loss.item(), (moves.amax(dim=1) - moves.gather(1, best)[:, 0]).mean().item()
