"""`method = "heads"`: a last stage that leaves the play alone, and fits what describes it.

The saved agent plays its own kind. The value head learns the chance of winning there, free of the
league and of `haste`. A Go Poo! agent also gains `foresight`: an oracle that learns every seat's
chance from all the hands, and a belief that learns to tell the true hands from those that
`view.sample` would deal, which makes its outputs log-weights for such samples.
"""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from gopoo_env.agents.networks import belief as foresight
from gopoo_env.agents.networks.on_states import StateNetwork, planner_of
from gopoo_env.agents.trained import trained_agent
from gopoo_env.engine.record import SEATS, words_of
from gopoo_env.training.envs import QuickTables, Results
from gopoo_env.training.league import League
from gopoo_env.training.model import Model
from gopoo_env.training.rewards import ENDED, WON
from gopoo_env.training.rollout import Round, estimate_advantages
from gopoo_env.training.settings import Settings

DECOYS = 15  # sampled deals beside each true one
BELIEF_SHARE = 24  # one position in this many teaches the belief, as decoys are dear
BELIEF_BATCH = 256
ONLOOKERS = 0.25  # the share of those that are seen from any seat, not just the mover's

Lesson = list[np.ndarray]  # columns, with a row for each position


class HeadFitter:
    def __init__(self, settings: Settings, league: League, luck: np.random.Generator) -> None:
        self.settings, self._luck = settings, luck
        has_clues = settings.setup().spec.features.BELIEF is not None
        self._tables = QuickTables(settings, league, np.arange(settings.tables), luck, has_clues)

    def fit(
        self, model: Model, past: Model, optimizers: list[torch.optim.Optimizer], progress: float
    ) -> tuple[int, Results, dict[str, float]]:
        """Plays for `rollout_steps`, and learns. Gives positions, results and figures to log."""
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = self.settings.learning_rate * (1 - progress)
        outcomes, deals = self._play(model)

        def learn(loss_of: Callable[..., Tensor], lesson: Lesson, batch: int) -> float:
            columns = [torch.from_numpy(column).to(model.value_scale.device) for column in lesson]
            losses = []
            for rows in torch.randperm(len(columns[0]), device=columns[0].device).split(batch):
                loss = loss_of(*(column.index_select(0, rows) for column in columns))
                model.zero_grad()
                loss.backward()
                for optimizer in optimizers:
                    optimizer.step()
                losses.append(loss.item())
            return float(np.mean(losses))

        def value_loss(won: Tensor, trunk: Tensor, all_seen: Tensor | None = None) -> Tensor:
            loss = binary_cross_entropy_with_logits(model.value[0](trunk)[:, 0], won[:, 0])
            if model.foresight and all_seen is not None:
                loss += binary_cross_entropy_with_logits(model.foresight.win_logits(all_seen), won)
            return loss

        figures = {"value_loss": learn(value_loss, outcomes, self.settings.minibatch)}
        if model.foresight and deals:
            loss = learn(model.foresight.belief_loss, deals, BELIEF_BATCH)
            figures["belief_gain"] = float(np.log(1 + DECOYS) - loss)
        return len(outcomes[0]), self._tables.take_results(), figures

    def _play(self, model: Model) -> tuple[Lesson, Lesson]:
        """For the values: the chances of winning, the trunk's outputs, and the oracle's inputs.
        And for the belief."""
        tables, setup, rounds = self._tables, self._tables.setup, []
        agent, oracle = planner_of(trained_agent("the agent", model.weights(), setup))
        # An oracle follows every seat from move to move; a value head, only the one that moves.
        followed = np.arange(setup.num_players if oracle else 1)
        met, deals = defaultdict(list), []
        for _ in range(self.settings.rollout_steps):
            places = tables.advance()
            which, seats = np.divmod(places, SEATS)
            judged = agent.judge(tables.records, which, seats)
            met["trunk"].append(judged.trunk)
            if oracle:
                all_seen = agent.oracle_inputs(tables.records, which, seats, judged)
                met["all_seen"].append(all_seen)
                met["chances"].append(oracle.win_probabilities(all_seen))
                few = self._luck.random(len(places)) < 1 / BELIEF_SHARE
                deals += [self._belief_lesson(agent, which[few], seats[few])] if few.any() else []
            else:
                met["chances"].append(judged.values[:, None])
            watched = SEATS * which[:, None] + (seats[:, None] + followed) % setup.num_players
            since = tables.take_outcomes(watched.ravel())
            rounds.append(Round(watched.ravel(), since[:, WON], since[:, ENDED] > 0))
            fractions = self._luck.random(len(places))
            tables.choose(places, agent.pick(tables.records, which, seats, fractions, judged))

        over = np.flatnonzero(tables.outcomes[:, ENDED])
        last = Round(over, tables.outcomes[over, WON], np.ones(len(over), bool))
        chances = np.concatenate(met.pop("chances"))
        # Where the rollout stops short there is no gain, and the estimate is its own target.
        gains, _ = estimate_advantages(self.settings, chances.ravel(), rounds, last, tables.places)
        outcomes = [chances + gains.reshape(chances.shape), *map(np.concatenate, met.values())]
        return outcomes, [np.concatenate(column) for column in zip(*deals, strict=True)]

    def _belief_lesson(self, agent: StateNetwork, which: np.ndarray, movers: np.ndarray) -> Lesson:
        """The positions' inputs and tokens, and the traits of 1 + DECOYS deals, the true first."""
        setup, records, luck = self._tables.setup, self._tables.records, self._luck
        anyone = luck.integers(setup.num_players, size=len(which))
        seats = np.where(luck.random(len(which)) < ONLOOKERS, anyone, movers)
        inputs, actions, *_ = agent.positions(records, which, seats)
        tokens = foresight.tokens_of(setup, *self._tables.history(which, seats), actions)
        true = foresight.traits_of(setup, records, which, seats, actions)
        positions = np.frombuffer(words_of(records)[which], records.dtype)
        no_belief, seed = np.zeros_like(true), int(luck.integers(2**63))
        decoys = foresight.dealt(setup, positions, seats, actions, no_belief, DECOYS, seed)
        viewers = seats.repeat(DECOYS), actions.repeat(DECOYS, axis=0)
        false = foresight.traits_of(setup, decoys, np.arange(len(decoys)), *viewers)
        traits = np.concatenate([true[:, None], false.reshape(len(which), DECOYS, -1)], axis=1)
        return [inputs, tokens.astype(np.int32), traits]
