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
    """Any kind of agent, at one seat of one game that you run yourself.

    It keeps the agent's memory, so show it each of its decisions, in order.

    Args:
        agent: Anything that `load_agent` takes.
        setup: The `setup` attribute of the `Game`.
        seat: The seat that it plays.
        seed: The seed of its random choices.
        full_observation: If true, under `memory=False` your own agent still gets the fields that
            the option leaves out, as an opponent does.

    Raises:
        ValueError: If the agent cannot be loaded for this game.

    Example:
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
        """Asks the agent for its move.

        Args:
            view: Its seat's view of the position.
            allow_illegal: If true, an illegal action is returned, and is not an error.

        Returns:
            The action's number.

        Raises:
            AgentError: If the agent fails, or chooses an illegal action.
            ValueError: If the view is of another game or seat, or the seat is not to move.
        """
        turns = self._turns(view)
        legal = -1 if allow_illegal else sum(1 << action for action in view.legal_actions)
        return int(ask(self._player.spawned, turns, self._strict, np.array([legal]))[0])

    def probabilities(self, view: View) -> np.ndarray:
        """Asks the agent how likely it is to take each action.

        Call either this or `choose` for a decision, since each advances the agent's memory.

        Args:
            view: Its seat's view of the position.

        Returns:
            A probability for each action. An agent that gives none has 1 for the move that it
            chooses.

        Raises:
            AgentError: If the agent fails.
            ValueError: If the view is of another game or seat, or the seat is not to move.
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
