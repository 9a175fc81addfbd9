"""An agent at one seat of a game that is played elsewhere: in a room, a terminal or OpenSpiel."""

import numpy as np

from gopoo_env._checks import seed_or_entropy, whole_number
from gopoo_env._pickling import VersionedPickle
from gopoo_env.agents.interface import Agent, Events, StochasticAgent, Turns, blamed_on
from gopoo_env.agents.runner import CALLER, Runner, ask
from gopoo_env.agents.spec import AgentLike, load
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View


class SeatedAgent(VersionedPickle):
    """An agent in one game, with a memory of its own. Show it each of its decisions, in order.

    It plays as it would in an evaluation whose agents have this `seed`. With `memory=False`,
    `full_observation` gives a user's agent the fields left out, as opponents get them.

    >>> from gopoo_env import gopoo_v0
    >>> game = gopoo_v0.Game(seed=0)
    >>> SeatedAgent("smart", game.setup, seat=0).choose(game.view(0)) in game.legal_actions(0)
    True
    """

    def __init__(
        self,
        agent: AgentLike,
        setup: Setup,
        seat: int,
        seed: int | None = None,
        *,
        full_observation: bool = False,
    ) -> None:
        self.agent: Agent = load(agent, setup)
        self.name, self.setup = self.agent.name, setup
        self.seat = whole_number("seat", seat, 0, setup.num_players - 1)
        self._strict = setup.changed(illegal_action="raise") if setup.forfeits else setup
        self._runner = runner = _ViewRunner(setup, 1)
        seeds = np.array([seed_or_entropy(seed)], np.uint64)
        setup.spec.kernels.start_some(runner.states, runner.everyone, seeds, runner.streams, seeds)
        lineup = np.full((1, setup.num_players), CALLER)
        lineup[0, self.seat] = number = runner.add(self.agent, full=full_observation)
        runner.seat(runner.everyone, lineup)
        self._player = runner.players[number]

    def choose(self, view: View, *, allow_illegal: bool = False) -> int:
        """Its move. Whatever goes wrong in the agent is an `AgentError`, an illegal move too."""
        turns = self._turns(view)
        legal = -1 if allow_illegal else sum(1 << action for action in view.legal_actions)
        return int(ask(self._player.spawned, turns, self._strict, np.array([legal]))[0])

    def probabilities(self, view: View) -> np.ndarray:
        """Each action's probability; an agent that gives none has 1 for the move that it chooses.

        Call this or `choose` for a decision, not both: each advances the agent's state.
        """
        if not isinstance(spawned := self._player.spawned, StochasticAgent):
            return np.eye(self.setup.num_actions)[self.choose(view)]
        turns = self._turns(view)
        with blamed_on(self.name, self.agent):
            return spawned.probabilities(turns)[0]

    def _turns(self, view: View) -> Turns:
        if view.setup.spec is not self.setup.spec:
            games = self.setup.spec.title, view.setup.spec.title
            raise ValueError("this agent plays {}, and the view is of {}".format(*games))
        if view.seat != self.seat:
            raise ValueError(f"this agent has seat {self.seat}, and the view is seat {view.seat}'s")
        if not view.action_mask.any():
            raise ValueError(f"seat {view.seat} is not to move")
        runner, seats = self._runner, np.array([self.seat], np.int64)
        runner.view, runner.states = view, view.concealed_state()
        return runner.turns(self._player, seats, runner.everyone, seats)


class _ViewRunner(Runner):
    """Knows its one game only through a seat's latest view, so it holds no hidden card."""

    view: View
    _events_seen = 0

    def events(self, envs: np.ndarray, seats: np.ndarray, consume: bool = True) -> Events:
        rows = self.view.events[self._events_seen :].copy()
        self._events_seen += len(rows) * consume
        return rows, np.array([len(rows)], np.int64)

    def _view(self, env: int, seat: int) -> View:
        return self.view
