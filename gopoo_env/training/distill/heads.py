"""`heads`, or `method = "heads"`: a last stage that freezes the policy, and trains the other heads.

The saved agent plays against itself. The value head learns the probability of winning there, free
of the league and of the step penalty. A Go Poo! agent also gains two heads. The oracle learns every
seat's probability of winning from all the hands. The belief learns to tell the true hands from
those that `view.sample` would deal, which makes its outputs log-weights for such samples.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from gopoo_env.agents.networks import belief
from gopoo_env.agents.networks.mlp import Network
from gopoo_env.agents.networks.on_states import StateNetwork, planner_of
from gopoo_env.engine.record import SEATS, words_of
from gopoo_env.training.envs import Results, TrainingEnvs
from gopoo_env.training.league import League
from gopoo_env.training.model import Model
from gopoo_env.training.rewards import ENDED, WON
from gopoo_env.training.rollout import Round, estimate_advantages
from gopoo_env.training.settings import SELF, USUAL_MINIBATCH, Settings

NEGATIVES = 15  # sampled deals beside each true one
BELIEF_SHARE = 24  # one position in this many trains the belief, as negatives are slow to deal
BELIEF_BATCH = 256
MOST_TABLES = 2048
ANY_SEAT = 0.25  # the share of those that are seen from any seat, not just the mover's

Columns = list[np.ndarray]  # with a row for each position


class HeadDistiller:
    def __init__(self, settings: Settings, rng: np.random.Generator) -> None:
        self.settings, self._rng = settings, rng
        assert settings.minibatch is not None
        # A long run's large batches would leave its short last stage too few updates.
        capped = min(settings.minibatch, USUAL_MINIBATCH)
        self._minibatch = capped if settings.heads else settings.minibatch
        has_belief = settings.setup().spec.features.BELIEF is not None
        league = League(dataclasses.replace(settings, league={SELF: 1}, exploiter=0.0))
        envs = np.arange(min(settings.tables, MOST_TABLES) if settings.heads else settings.tables)
        self._envs = TrainingEnvs(settings, league, envs, rng, has_belief)

    def fit(
        self, model: Model, optimizers: list[torch.optim.Optimizer], progress: float
    ) -> tuple[int, Results, dict[str, float]]:
        """Plays for `rollout_steps`, and learns. Gives positions, results and figures to log."""
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = self.settings.learning_rate * (1 - progress)
        outcomes, deals = self._play(model)
        device = model.value_scale.device

        def learn(loss_of: Callable[..., Tensor], data: Columns, batch: int) -> float:
            columns = [torch.from_numpy(column).to(device) for column in data]
            losses = []
            for rows in torch.randperm(len(columns[0])).to(device).split(batch):
                loss = loss_of(*(column.index_select(0, rows) for column in columns))
                model.zero_grad()
                loss.backward()
                for optimizer in optimizers:
                    optimizer.step()
                losses.append(loss.item())
            return float(np.mean(losses))

        def value_loss(won: Tensor, trunk: Tensor, oracle_inputs: Tensor | None = None) -> Tensor:
            loss = binary_cross_entropy_with_logits(model.value[0](trunk)[:, 0], won[:, 0])
            if model.belief_heads and oracle_inputs is not None:
                loss += binary_cross_entropy_with_logits(
                    model.belief_heads.win_logits(oracle_inputs), won
                )
            return loss

        figures = {"value_loss": learn(value_loss, outcomes, self._minibatch)}
        if model.belief_heads and deals:
            loss = learn(model.belief_heads.belief_loss, deals, BELIEF_BATCH)
            figures["belief_gain"] = float(np.log(1 + NEGATIVES) - loss)
        return len(outcomes[0]), self._envs.take_results(), figures

    def _play(self, model: Model) -> tuple[Columns, Columns]:
        """The data for the values (targets, trunk outputs, oracle inputs), and for the belief."""
        envs, setup, rounds = self._envs, self._envs.setup, []
        agent, oracle = planner_of(Network("the agent", model.weights(), setup))
        # An oracle follows every seat from move to move; a value head, only the one that moves.
        followed = np.arange(setup.num_players if oracle else 1)
        seen, deals = defaultdict(list), []

        def moves(rows: np.ndarray) -> np.ndarray:
            games, seats = np.divmod(rows, SEATS)
            outputs = agent.evaluate(envs.states, games, seats)
            seen["trunk"].append(outputs.trunk)
            if oracle:
                oracle_inputs = agent.oracle_inputs(envs.states, games, seats, outputs)
                seen["all_seen"].append(oracle_inputs)
                seen["values"].append(oracle.win_probabilities(oracle_inputs))
                if (few := self._rng.random(len(rows)) < 1 / BELIEF_SHARE).any():
                    deals.append(self._belief_targets(agent, games[few], seats[few]))
            else:
                seen["values"].append(outputs.values[:, None])
            watched = SEATS * games[:, None] + (seats[:, None] + followed) % setup.num_players
            since = envs.take_outcomes(watched.ravel())
            rounds.append(Round(watched.ravel(), since[:, WON], since[:, ENDED] > 0))
            return agent.pick(envs.states, games, seats, self._rng.random(len(rows)), outputs)

        envs.play(self.settings.rollout_steps, moves)
        over = np.flatnonzero(envs.outcomes[:, ENDED])
        last = Round(over, envs.outcomes[over, WON], np.ones(len(over), bool))
        values = np.concatenate(seen.pop("values"))
        # Where the rollout stops short the advantage is 0, and the estimate is its own target.
        advantages, _ = estimate_advantages(self.settings, values.ravel(), rounds, last, envs.rows)
        outcomes = [values + advantages.reshape(values.shape), *map(np.concatenate, seen.values())]
        return outcomes, [np.concatenate(column) for column in zip(*deals, strict=True)]

    def _belief_targets(
        self, agent: StateNetwork, games: np.ndarray, movers: np.ndarray
    ) -> Columns:
        """Inputs, tokens, and the traits of 1 + NEGATIVES deals, the true first."""
        setup, states, rng = self._envs.setup, self._envs.states, self._rng
        anyone = rng.integers(setup.num_players, size=len(games))
        seats = np.where(rng.random(len(games)) < ANY_SEAT, anyone, movers)
        inputs, actions, *_ = agent.positions(states, games, seats)
        history = self._envs.events(SEATS * games + seats, consume=False)
        tokens = belief.tokens_of(setup, *history, actions)
        true = belief.traits_of(setup, states, games, seats, actions)
        positions = np.frombuffer(words_of(states)[games], states.dtype)
        no_belief, seed = np.zeros_like(true), int(rng.integers(2**63))
        negatives = belief.dealt(setup, positions, seats, actions, no_belief, NEGATIVES, seed)
        viewers = seats.repeat(NEGATIVES), actions.repeat(NEGATIVES, axis=0)
        false = belief.traits_of(setup, negatives, np.arange(len(negatives)), *viewers)
        traits = np.concatenate([true[:, None], false.reshape(len(games), NEGATIVES, -1)], axis=1)
        return [inputs, tokens.astype(np.int32), traits]
