"""The other way to learn, `method = "playouts"`: fit the network to what each move leads to.

In Poopyhead a move changes the odds by a point or two, under the noise of a whole match, and PPO
sees only the move that it made. Here every legal move is played out with the same luck, by the
compiled bots, and the network learns the differences. The agent takes the best.
"""

from collections import deque
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from gopoo_env.agents import Bot
from gopoo_env.agents.playout import play_on
from gopoo_env.engine.record import SEATS, SMART
from gopoo_env.games.features import framed
from gopoo_env.training.curve import Results
from gopoo_env.training.league import LEARNER
from gopoo_env.training.model import Model
from gopoo_env.training.rollout import Collector
from gopoo_env.training.settings import Settings

WORTH_OF_A_LOGIT = 0.03  # in chance of winning
MOVE_LOSS_WEIGHT = 300.0  # the differences are small beside the value's own loss
SLIPS = 0.03  # the share of random moves, which bring odd positions into the lessons
REMEMBERED = 600  # lessons kept, to be learned from again


class Lesson(NamedTuple):
    inputs: Tensor
    masks: Tensor
    chances: Tensor  # of winning, after each legal move


class PlayoutFitter(Collector):
    """It sits at the same league's tables as PPO's collector, but learns as it goes."""

    def __init__(self, settings: Settings, stream: tuple[int, ...]) -> None:
        super().__init__(settings, stream)
        bots = [self.league.agents.get(name) for name in self.league.names]
        if not all(isinstance(bot, Bot) for bot in bots):
            raise ValueError(f"playouts need a league of bots: {', '.join(self.setup.spec.bots)}")
        # In a playout the learner's seat is played by `smart`. LEARNER is the last index.
        levels = np.array([*(bot.level for bot in bots if bot), SMART], np.int8)
        self._levels = levels[self.league.seating]
        self._outlook: Any = self.setup.spec.outlook
        self._lessons: deque[Lesson] = deque(maxlen=REMEMBERED)

    def fit(
        self, model: Model, optimizers: list[torch.optim.Optimizer], progress: float
    ) -> tuple[int, Results, dict[str, float]]:
        """Plays and learns for `rollout_steps`. Gives positions, results and figures to log."""
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = self.settings.learning_rate * (1 - progress)
        league, chance = self.league, self.generator
        positions, losses = 0, []
        results = np.zeros((len(league.names), 3), np.int64)
        for _ in range(self.settings.rollout_steps):
            players = self._seating[(self._first_places + self.step.seat).ravel()]
            masks = self.step.action_mask.reshape(len(players), -1).view(bool)
            actions = self.batch.bot_actions("smart").ravel()
            for number, name in enumerate(league.names):
                theirs = players == number
                actions[theirs] = self._opponent_moves(name, model, theirs, masks)

            rows = np.flatnonzero((players == LEARNER) & (masks.sum(axis=1) > 1))
            rows = rows[chance.random(len(rows)) < self._outlook.interest(masks[rows])]
            if len(rows):
                lesson, outputs = self._lesson(rows, masks[rows])
                self._lessons.append(lesson)
                best, loss = _learn(model, optimizers, lesson)
                actions[rows] = outputs[np.arange(len(rows)), best]
                for _ in range(self.settings.epochs - 1):
                    _learn(model, optimizers, self._lessons[chance.integers(len(self._lessons))])
                positions += len(rows)
                losses.append(loss)

            slips = chance.random(len(actions)) < SLIPS
            actions[slips] = self.batch.bot_actions("random").ravel()[slips]
            self.step = self.batch.step(actions.reshape(self.step.seat.shape))
            self._note_endings(self.step, results)
        return positions, self._by_opponent(results), {"loss": float(np.mean(losses))}

    def _lesson(self, rows: np.ndarray, masks: np.ndarray) -> tuple[Lesson, np.ndarray]:
        """Plays out every legal move of these movers. Also gives each output's action."""
        setup, playouts = self.setup, self.settings.playouts
        vectors = self.step.observation.reshape(-1, setup.full.size)[rows]
        frame = framed(setup, setup.full, vectors)
        legal = np.take_along_axis(masks, frame.actions, axis=1)
        positions, outputs = np.nonzero(legal)

        # The true cards are a fair sample of what this seat cannot see. Only the luck is new.
        which, movers = np.divmod(np.repeat(rows[positions], playouts), setup.movers)
        tables = self.batch.records(which)
        luck = self.generator.integers(
            2**64, size=(len(rows), playouts, 1 + SEATS), dtype=np.uint64
        )
        luck = luck[positions].reshape(len(tables), -1)
        tables["seed"], streams = luck[:, 0], luck[:, 1:].copy()
        moves = np.repeat(frame.actions[positions, outputs], playouts)
        tables["choices"][np.arange(len(tables)), movers] = moves
        won = self._outlook.win_chances(
            tables,
            tables["mover"] + movers,
            lambda: play_on(setup, tables, self._levels[which], streams),
        )
        chances = np.zeros(legal.shape, np.float32)
        chances[positions, outputs] = won.reshape(-1, playouts).mean(axis=1)
        return Lesson(*map(torch.from_numpy, (frame.inputs, legal, chances))), frame.actions


def _learn(
    model: Model, optimizers: list[torch.optim.Optimizer], lesson: Lesson
) -> tuple[np.ndarray, float]:
    """One gradient step. Gives the output that the network liked best before it, and the loss."""
    inputs, masks, chances = (part.to(next(model.parameters()).device) for part in lesson)
    logits, value, _ = model(inputs, masks)
    best = logits.argmax(dim=1, keepdim=True)
    # Only the differences between a position's moves count, so each row is centred.
    errors = torch.where(masks, WORTH_OF_A_LOGIT * logits - chances, 0)
    errors = (errors - errors.sum(dim=1, keepdim=True) / masks.sum(dim=1, keepdim=True)) * masks
    loss = MOVE_LOSS_WEIGHT * errors.square().sum(dim=1).mean()
    loss = loss + binary_cross_entropy_with_logits(value, chances.gather(1, best)[:, 0].clamp(0, 1))
    model.zero_grad()
    loss.backward()
    for optimizer in optimizers:
        optimizer.step()
    return best[:, 0].cpu().numpy(), loss.item()
