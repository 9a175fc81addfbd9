"""The rollout with the envs on a GPU.

It has a loop of its own, as the runner's compiled kernels cannot reach states on a device, and
copying them to the host at each step would cost more than the GPU saves. It is written for NumPy,
and runs on the arrays of `device_array`: hence `like=`. With any other device it runs on the CPU's
batch, which is how it is checked.
"""

from typing import Any

import numpy as np
import torch

from gopoo_env.agents.interface import Turns
from gopoo_env.agents.runner import ask
from gopoo_env.engine.record import SEATS
from gopoo_env.envs.batch import BatchEnv, BatchStep
from gopoo_env.training.backends.device_array import DeviceBatch, as_array, as_tensor
from gopoo_env.training.league import LEARNER, League
from gopoo_env.training.model import Model
from gopoo_env.training.ppo import MASKED
from gopoo_env.training.rollout import Decisions, Rollout, Round, estimate_advantages
from gopoo_env.training.settings import PAST, SELF, Settings


class DeviceCollector:
    def __init__(self, settings: Settings, league: League, rng: np.random.Generator) -> None:
        if any(agent.needs.memory for agent in league.agents.values()):
            raise ValueError('an opponent with a memory needs its envs on the CPU: use "cpu"')
        self.settings, self.setup, self.league, self.rng = settings, settings.setup(), league, rng
        self.batch: Any = (
            DeviceBatch(self.setup, settings.tables)
            if settings.device == "cuda"
            else BatchEnv(self.setup, settings.tables, copy=False)
        )
        self.step = self.batch.reset(seed=int(rng.integers(2**63)))
        like, rows = self.step.seat, league.seating.size
        self._first_rows = np.asarray(SEATS * np.arange(settings.tables)[:, None], like=like)
        self._seating = np.asarray(league.seating.ravel(), like=like)
        opponents = np.eye(len(league.names), dtype=np.float32)[league.opponent]
        self._opponents = np.asarray(opponents, like=like)
        # By row: the reward and the done flag since its last decision.
        self._rewards = np.full(rows, 0, np.float32, like=like)
        self._ended = np.full(rows, True, bool, like=like)

    @torch.no_grad()
    def collect(self, learner: Model, past: Model, exploiter: Model | None = None) -> Rollout:
        league, setup, decisions, rounds = self.league, self.setup, [], []
        results = np.zeros((len(league.names), 3), np.int64)
        for _ in range(self.settings.rollout_steps):
            # Movers are flattened: index = env * movers + mover.
            rows = (self._first_rows + self.step.seat).ravel()
            masks = self.step.action_mask.reshape(len(rows), -1).view(bool)
            players = self._seating[rows]
            actions = self.batch.bot_actions("random").ravel()  # this plays the forced moves
            unforced = masks.view(np.uint8) @ np.ones(setup.num_actions, np.uint8) > 1
            indices = np.flatnonzero(unforced & (players == LEARNER))
            if len(indices):
                actions[indices], made = self._network_moves(learner, indices, rows, masks)
                decisions.append(made)
                mine = rows[indices]
                rounds.append(Round(mine, self._rewards[mine], self._ended[mine]))
                self._rewards[mine], self._ended[mine] = 0, False
            for number, name in enumerate(league.names):
                if name == PAST and len(indices := np.flatnonzero(unforced & (players == number))):
                    actions[indices] = self._network_moves(past, indices, rows, masks)[0]
                elif name not in (SELF, PAST) and (theirs := unforced & (players == number)).any():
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
        self, model: Model, indices: np.ndarray, rows: np.ndarray, masks: np.ndarray
    ) -> tuple[np.ndarray, Decisions]:
        seen = model.featurizer.of_state_vectors(self.batch.state_of(indices), masks[indices])
        hidden = np.concatenate([seen.privileged, self._opponents[rows[indices] // SEATS]], axis=1)
        numbers, device = self.rng.random((len(indices), 1), np.float32), model.value_scale.device
        inputs, privileged, legal, random = (
            as_tensor(array, device) for array in (seen.inputs, hidden, seen.masks, numbers)
        )
        logits, _, value = model(inputs, privileged)
        log_probs = torch.where(legal, logits, MASKED).log_softmax(dim=1)
        totals = log_probs.softmax(dim=1).cumsum(dim=1)
        choices = (totals <= random * totals[:, -1:] * (1 - 1e-6)).sum(dim=1)
        chosen = log_probs.gather(1, choices[:, None]).squeeze(1)
        actions = seen.actions[np.arange(len(indices), like=indices), as_array(choices, indices)]
        no_memory = [inputs.new_empty(len(indices), 0)] * 3
        by_exploiter = legal.new_zeros(len(indices))
        return actions, Decisions(
            inputs, privileged, legal, choices, chosen, value.sigmoid(), by_exploiter, *no_memory
        )

    def _opponent_moves(self, name: str, theirs: np.ndarray, masks: np.ndarray) -> np.ndarray:
        agent = self.league.agents[name, self.setup.num_players]
        if agent.bot_level is not None:
            where = theirs.reshape(self.step.seat.shape)
            return self.batch.bot_actions(agent.name, where).ravel()[theirs]
        # Any other agent plays on the host. The state begins with the full observation.
        indices = np.flatnonzero(theirs)
        observations = np.asarray(self.batch.state_of(indices))[:, : self.setup.full.size].copy()
        legal = np.asarray(masks[theirs]).astype(np.int8)
        turns = Turns(np.arange(len(legal)), self.rng.random(len(legal)), observations, legal)
        return ask(agent, turns, self.setup, legal @ (1 << np.arange(self.setup.num_actions)))

    def _note_endings(self, step: BatchStep, results: np.ndarray) -> None:
        league, envs = self.league, np.flatnonzero(step.terminated | step.truncated)
        won = step.winners[envs] & step.terminated[envs, None]
        ended, winners, cut_short = map(np.asarray, (envs, won, step.truncated[envs]))
        learner_won = winners[np.arange(len(ended)), league.learner_seat[ended]]
        tallies = np.column_stack([np.ones_like(ended), learner_won, cut_short])
        np.add.at(results, league.opponent[ended], tallies)
        rows = (self._first_rows[envs] + np.arange(self.setup.num_players)).ravel()
        paid = (won.ravel() & ~self._ended[rows]) * np.float32(1 + self.settings.haste)
        self._rewards[rows], self._ended[rows] = self._rewards[rows] + paid, True
