"""Any kind of agent at one seat of one game. `envs/seated.py` does the same for many tables."""

from typing import Any

import numpy as np

from gopoo_env._checks import seed_or_entropy, whole_number
from gopoo_env.agents.copies import own_copy
from gopoo_env.agents.foreign import AgentError, blamed_on, keeps_state, name_of, reads_views
from gopoo_env.agents.loading import agent_for
from gopoo_env.agents.policy import Policy, Sampler, sample
from gopoo_env.agents.stateful import Events, States
from gopoo_env.engine.record import SEATS
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View


class SeatedAgent:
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
        agent: Any,
        setup: Setup,
        seat: int,
        seed: int | None = None,
        *,
        full_observation: bool = False,
    ) -> None:
        self.agent = agent = agent_for(agent, setup)
        self.name = name_of(agent)
        self.setup = setup
        self.seat = whole_number("seat", seat, 0, setup.num_players - 1)
        self._full = full_observation or isinstance(agent, Sampler)
        self._row = np.zeros(1, np.int64)
        self._streams = np.zeros((1, SEATS), np.uint64)
        seeds = np.array([seed_or_entropy(seed)], np.uint64)
        setup.spec.kernels.start_some(setup.new_states(1), self._row, seeds, self._streams, seeds)
        self._events_seen = 0
        if reads_views(agent):
            seen = setup.fully_observed() if self._full else setup
            self._copy = started_copy(agent, seen, self.seat, self._streams[0, self.seat])
        elif keeps_state(agent):
            self._states = States(agent, 1)

    def choose(self, view: View, *, allow_illegal: bool = False) -> int:
        """Its move. Whatever goes wrong in the agent is an `AgentError`, an illegal move too."""
        view = self._own(view)
        spec = self.setup.spec
        if isinstance(self.agent, Sampler):
            fraction = np.empty(1)
            spec.kernels.draw_fractions(self._streams, self._row, self._row + self.seat, fraction)
            return int(sample(self._probabilities(view), fraction)[0])
        legal = sum(1 << action for action in view.legal_actions)
        with blamed_on(self.agent):
            if reads_views(self.agent):
                action = spec.checked_action(self._copy.choose(view))
            elif keeps_state(self.agent):
                action = int(self._states.step(self._row, *_batched(view), self._news(view))[0])
            else:
                action = int(self.agent.act(*_batched(view))[0])
        if not (legal >> action & 1 or allow_illegal):
            raise AgentError(spec.illegal_message(f"agent {self.name!r}", action, legal))
        return action

    def probabilities(self, view: View) -> np.ndarray:
        """Each action's probability; an agent that gives none has 1 for the move that it chooses.

        Call this or `choose` for a decision, not both: each moves the agent's memory on.
        """
        if isinstance(self.agent, Sampler):
            return self._probabilities(self._own(view))[0]
        return np.eye(self.setup.num_actions)[self.choose(view)]

    def _own(self, view: View) -> View:
        if view.seat != self.seat:
            raise ValueError(f"this agent has seat {self.seat}, and the view is seat {view.seat}'s")
        if not view.action_mask.any():
            raise ValueError(f"seat {view.seat} is not to move")
        return view.fully_observed() if self._full else view

    def _probabilities(self, view: View) -> np.ndarray:
        if isinstance(self.agent, Policy):
            return self.agent.chances(*_batched(view))
        return self._states.probabilities(self._row, *_batched(view), self._news(view))

    def _news(self, view: View) -> Events | None:
        """What the seat has seen since it was last asked."""
        if not self._states.wants_events:
            return None
        events = view.events[self._events_seen :].copy()
        self._events_seen += len(events)
        return events, np.array([len(events)], np.int64)


def started_copy(agent: Any, setup: Setup, seat: int, stream: Any) -> Any:
    """A copy of an agent that reads views, started for the seat that has this random stream."""
    # Half of the bits: too few to work back to the game's seed, and so to the deal.
    seed = int(stream) >> 32
    with blamed_on(agent):
        own = own_copy(agent, seed)
        own.start(seat, setup.options.to_dict(), seed)
    return own


def _batched(view: View) -> tuple[np.ndarray, np.ndarray]:
    return view.observation[None].copy(), view.action_mask[None].copy()
