"""The rollout with the tables on a GPU, where the compiled CPU kernels cannot reach them.

It is written for NumPy, and runs on the arrays of `on_device`: hence `like=`. With any other
device it runs on the CPU's batch, which is how it is checked.
"""

from typing import Any

import numpy as np
import torch

from gopoo_env.agents import AgentError, Bot, Policy
from gopoo_env.engine.record import SEATS
from gopoo_env.envs.batch import BatchEnv, BatchStep
from gopoo_env.training.backends.device_array import DeviceBatch, as_array, as_tensor
from gopoo_env.training.league import LEARNER, League
from gopoo_env.training.model import Model
from gopoo_env.training.ppo import MASKED
from gopoo_env.training.rollout import Decisions, Rollout, Round, estimate_advantages
from gopoo_env.training.settings import PAST, SELF, Settings


class DeviceCollector:
    def __init__(self, settings: Settings, league: League, luck: np.random.Generator) -> None:
        if any(map(league.remembers, league.names)):
            raise ValueError('an opponent with a memory needs its tables on the CPU: use "auto"')
        self.settings, self.setup, self.league, self.luck = settings, settings.setup(), league, luck
        self.batch: Any = (
            DeviceBatch(self.setup, settings.tables)
            if settings.device == "cuda"
            else BatchEnv(self.setup, settings.tables, copy=False)
        )
        self.step = self.batch.reset(seed=int(luck.integers(2**63)))
        like, places = self.step.seat, league.seating.size
        self._first_places = np.asarray(SEATS * np.arange(settings.tables)[:, None], like=like)
        self._seating = np.asarray(league.seating.ravel(), like=like)
        opponents = np.eye(len(league.names), dtype=np.float32)[league.opponent]
        self._opponents = np.asarray(opponents, like=like)
        # By place: what has come of its last decision.
        self._rewards = np.full(places, 0, np.float32, like=like)
        self._ended = np.full(places, True, bool, like=like)

    @torch.no_grad()
    def collect(self, learner: Model, past: Model) -> Rollout:
        league, setup, decisions, rounds = self.league, self.setup, [], []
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
                actions[rows], made = self._network_moves(learner, rows, places, masks)
                decisions.append(made)
                mine = places[rows]
                rounds.append(Round(mine, self._rewards[mine], self._ended[mine]))
                self._rewards[mine], self._ended[mine] = 0, False
            for number, name in enumerate(league.names):
                if name == PAST and len(rows := np.flatnonzero(free & (players == number))):
                    actions[rows] = self._network_moves(past, rows, places, masks)[0]
                elif name not in (SELF, PAST) and (theirs := free & (players == number)).any():
                    actions[theirs] = self._opponent_moves(name, theirs, masks)
            self.step = self.batch.step(actions.reshape(self.step.seat.shape))
            self._note_endings(self.step, results)

        made = Decisions(*map(torch.cat, zip(*decisions, strict=True)))
        values, device = as_array(made.values, like=self._seating), made.values.device
        over = np.flatnonzero(self._ended)
        last = Round(over, self._rewards[over], self._ended[over])
        advantages, known = estimate_advantages(
            self.settings, values, rounds, last, len(self._ended)
        )
        sequences = as_tensor(np.flatnonzero(known), device)[:, None]
        by_name: Any = dict(zip(league.names, map(tuple, results.tolist()), strict=True))
        return Rollout(made, as_tensor(advantages, device), sequences, by_name)

    def _network_moves(
        self, model: Model, rows: np.ndarray, places: np.ndarray, masks: np.ndarray
    ) -> tuple[np.ndarray, Decisions]:
        seen = model.featurizer.of_state_vectors(self.batch.state_of(rows), masks[rows])
        hidden = np.concatenate([seen.privileged, self._opponents[places[rows] // SEATS]], axis=1)
        fractions, device = self.luck.random((len(rows), 1), np.float32), model.value_scale.device
        inputs, privileged, legal, lots = (
            as_tensor(array, device) for array in (seen.inputs, hidden, seen.masks, fractions)
        )
        logits, _, value = model(inputs, privileged)
        log_probs = torch.where(legal, logits, MASKED).log_softmax(dim=1)
        totals = log_probs.softmax(dim=1).cumsum(dim=1)
        choices = (totals <= lots * totals[:, -1:] * (1 - 1e-6)).sum(dim=1)
        chosen = log_probs.gather(1, choices[:, None]).squeeze(1)
        actions = seen.actions[np.arange(len(rows), like=rows), as_array(choices, rows)]
        no_memory = [inputs.new_empty(len(rows), 0)] * 3
        return actions, Decisions(
            inputs, privileged, legal, choices, chosen, value.sigmoid(), *no_memory
        )

    def _opponent_moves(self, name: str, theirs: np.ndarray, masks: np.ndarray) -> np.ndarray:
        agent = self.league.agents[name, self.setup.num_players]
        if type(agent) is Bot:
            where = theirs.reshape(self.step.seat.shape)
            return self.batch.bot_actions(agent.name, where).ravel()[theirs]
        # Any other agent plays on the host. The state begins with the full observation.
        states = np.asarray(self.batch.state_of(np.flatnonzero(theirs)))
        observations, legal = states[:, : self.setup.full.size].copy(), np.asarray(masks[theirs])
        if isinstance(agent, Policy):
            return agent.pick(observations, legal, self.luck.random(len(legal)))
        actions = agent.act(observations, legal.astype(np.int8))
        if not legal[np.arange(len(legal)), actions].all():
            raise AgentError(f"agent {name!r} chose an illegal action")
        return actions

    def _note_endings(self, step: BatchStep, results: np.ndarray) -> None:
        league, tables = self.league, np.flatnonzero(step.terminated | step.truncated)
        won = step.winners[tables] & step.terminated[tables, None]
        ended, winners, cut_short = map(np.asarray, (tables, won, step.truncated[tables]))
        learner_won = winners[np.arange(len(ended)), league.learner_seat[ended]]
        tallies = np.column_stack([np.ones_like(ended), learner_won, cut_short])
        np.add.at(results, league.opponent[ended], tallies)
        places = (self._first_places[tables] + np.arange(self.setup.num_players)).ravel()
        paid = (won.ravel() & ~self._ended[places]) * np.float32(1 + self.settings.haste)
        self._rewards[places], self._ended[places] = self._rewards[places] + paid, True
