"""The rollout with the envs on a GPU.

It has a loop of its own, as the runner's compiled kernels cannot reach states on a device. The
networks are small, so a step is written to make few launches and waits.
"""

import numpy as np
import torch
from torch import Tensor

from gopoo_env.agents.interface import Agent, Turns
from gopoo_env.agents.runner import ask
from gopoo_env.engine.record import RANDOM
from gopoo_env.training.envs import by_opponent
from gopoo_env.training.league import EXPLOITER, LEARNER, League
from gopoo_env.training.model import Model
from gopoo_env.training.ppo import MASKED
from gopoo_env.training.rollout import Decisions, Rollout, Round, estimate_advantages
from gopoo_env.training.settings import PAST, Settings

NOBODY = -100  # in place of whoever has a forced move


class DeviceCollector:
    """A *row* is one seat of one env, and a *mover* is an index into a step's flattened seats."""

    def __init__(self, settings: Settings, league: League, rng: np.random.Generator) -> None:
        from gopoo_env.envs.cuda.batch import CudaBatchEnv  # needs the [cuda] extra

        if any(agent.needs.memory for agent in league.agents.values()):
            raise ValueError('an opponent with a memory needs its envs on the CPU: use "cpu"')
        self.settings, self.setup, self.league, self.rng = settings, settings.setup(), league, rng
        self.batch = CudaBatchEnv(self.setup, settings.tables, None, "cuda")
        self.step = self.batch.reset(seed=int(rng.integers(2**63)))
        self._generator = torch.Generator(self.batch.device).manual_seed(int(rng.integers(2**63)))

        seating = league.seating[:, : self.setup.num_players]
        levels = np.full(seating.shape, RANDOM)  # that bot plays everyone's forced moves
        self._on_host: dict[int, Agent] = {}
        for (name, _), agent in league.agents.items():
            if agent.bot_level is None:
                self._on_host[league.names.index(name)] = agent
            else:
                levels[seating == league.names.index(name)] = agent.bot_level
        self._seating, self._levels = self._upload(seating), self._upload(levels)
        self._rows = self._upload(np.arange(seating.size).reshape(seating.shape))
        self._learner_seats = self._upload(league.learner_seat[:, None])
        self._opponents = self._upload(np.eye(len(league.names), dtype=np.float32)[league.opponent])
        # By env and seat: whether its game has ended since its last decision, and in a win.
        self._ended = self._upload(np.ones(seating.shape, bool))
        self._won = torch.zeros_like(self._ended)

    @torch.no_grad()
    def collect(self, learner: Model, past: Model, exploiter: Model | None = None) -> Rollout:
        league, decisions, outcomes = self.league, [], []
        networks = {LEARNER: learner} | ({EXPLOITER: exploiter} if exploiter else {})
        networks |= {league.names.index(PAST): past} if PAST in league.names else {}
        tallies = self._upload(np.zeros((self.settings.tables, 3), np.int64))
        for _ in range(self.settings.rollout_steps):
            seats = self.step.seat
            actions = self.batch.actions_at(self._levels.gather(1, seats)).ravel()
            is_forced = self.step.action_mask.sum(dim=2) == 1
            players = self._seating.gather(1, seats).masked_fill_(is_forced, NOBODY).ravel()
            rows = self._rows.gather(1, seats).ravel()
            for player, model in networks.items():
                if len(movers := (players == player).nonzero().ravel()):
                    actions[movers], made = self._network_moves(model, movers, player == EXPLOITER)
                    if player in (LEARNER, EXPLOITER):
                        decisions.append(made)
                        outcomes.append(self._take_outcomes(rows[movers]))
            for player, agent in self._on_host.items():
                if len(movers := (players == player).nonzero().ravel()):
                    actions[movers] = self._host_moves(agent, movers)
            self.step = self.batch.step(actions.view_as(seats))
            tallies += self._note_endings()

        made = Decisions(*map(torch.cat, zip(*decisions, strict=True)))
        advantages, known = self._advantages(made.values, outcomes)
        results = by_opponent(tallies.numpy(force=True), league.opponent, league.names)
        return Rollout(made, advantages, known.nonzero(), results)

    def _upload(self, array: np.ndarray) -> Tensor:
        return torch.tensor(np.ascontiguousarray(array), device=self.batch.device)

    def _network_moves(
        self, model: Model, movers: Tensor, exploits: bool
    ) -> tuple[Tensor, Decisions]:
        featurizer, critic = model.featurizer, self.settings.critic_sees_all
        seen = self.batch.features_of(featurizer, movers, critic * model.privileged_size)
        inputs, actions, masks, privileged = seen
        if critic:
            envs = movers // self.setup.movers
            privileged[:, featurizer.privileged_size :] = self._opponents[envs]
        logits, _, value = model(inputs, privileged)
        log_probs = torch.where(masks, logits, MASKED).log_softmax(dim=1)
        choices = log_probs.exp().multinomial(1, generator=self._generator)
        chosen = choices.ravel(), log_probs.gather(1, choices).ravel(), value.sigmoid()
        by_exploiter = masks.new_full(movers.shape, exploits)
        no_memory = [inputs.new_empty(len(movers), 0)] * 3
        made = Decisions(inputs.half(), privileged.half(), masks, *chosen, by_exploiter, *no_memory)
        return actions.gather(1, choices).ravel().long(), made

    def _host_moves(self, agent: Agent, movers: Tensor) -> Tensor:
        setup, count = self.setup, len(movers)
        # The state begins with the full observation.
        observations, masks = (
            array.contiguous().numpy(force=True)
            for array in (
                self.batch.state_of(movers)[:, : setup.full.size],
                self.step.action_mask.flatten(0, 1)[movers],
            )
        )
        turns = Turns(np.arange(count), self.rng.random(count), observations, masks)
        actions = ask(agent, turns, setup, masks @ (1 << np.arange(setup.num_actions)))
        return self._upload(actions).long()

    def _take_outcomes(self, rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        taken = rows, self._won.take(rows), self._ended.take(rows)
        for flags in (self._won, self._ended):
            flags.view(-1).index_fill_(0, rows, False)
        return taken

    def _note_endings(self) -> Tensor:
        """Gives each env's `Results` for this step."""
        step = self.step
        over = (step.terminated | step.truncated)[:, None]
        won = step.winners & step.terminated[:, None]
        self._won |= won & ~self._ended  # else the seat has made no decision in this game
        self._ended |= over
        return torch.cat([over, won.gather(1, self._learner_seats), step.truncated[:, None]], dim=1)

    def _advantages(
        self, values: Tensor, outcomes: list[tuple[Tensor, Tensor, Tensor]]
    ) -> tuple[Tensor, Tensor]:
        """By the CPU's code, on the host, which saves a launch for each of its operations."""
        over = self._ended.ravel().nonzero().ravel()
        outcomes = [*outcomes, (over, self._won.take(over), self._ended.take(over))]
        rows, won, ended = (torch.cat(c).numpy(force=True) for c in zip(*outcomes, strict=True))
        ends = np.cumsum([len(each[0]) for each in outcomes])[:-1]
        columns = rows, won * np.float32(1 + self.settings.haste), ended
        *rounds, last = map(Round, *(np.split(column, ends) for column in columns))
        advantages, known = estimate_advantages(
            self.settings, values.numpy(force=True), rounds, last, self._ended.numel()
        )
        return self._upload(advantages), self._upload(known)
