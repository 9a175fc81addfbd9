"""A game as a tree with chance nodes. Nodes never change, so clones of a state share theirs."""

from typing import Any, Self

import numpy as np

from gopoo_env.engine.record import LIVE, NOBODY
from gopoo_env.engine.referee import reward
from gopoo_env.games.game import Game
from gopoo_env.games.history import History
from gopoo_env.games.result import Result
from gopoo_env.games.setup import Setup
from gopoo_env.games.spec import Event
from gopoo_env.openspiel import gopoo, poopyhead
from gopoo_env.openspiel.adapter import Adapter, Numbers, Weights

ADAPTERS: dict[str, Adapter] = {"gopoo": gopoo, "poopyhead": poopyhead}
PICKLE_FORMAT = 1


class Node:
    """One step of the engine is the seats' `actions`, then any chance `outcomes` that follow.

    Once the step is complete, the node has a state `record`. Until then it is a chance node with
    `weights`, and the seats see what they saw at its `parent`, the last complete node.
    """

    __slots__ = ("_events", "actions", "outcomes", "parent", "record", "setup", "weights")

    def __init__(
        self,
        setup: Setup,
        parent: Self | None = None,
        actions: Numbers = (),
        outcomes: Numbers = (),
    ) -> None:
        self.setup, self.parent, self.actions, self.outcomes = setup, parent, actions, outcomes
        before = parent.record if parent else None
        resolved = ADAPTERS[setup.spec.name].resolve(setup, before, actions, outcomes)
        self.record: bytes = resolved if isinstance(resolved, bytes) else b""
        self.weights: Weights = {} if isinstance(resolved, bytes) else resolved
        self._events: list[Event] | None = None

    @property
    def last_complete(self) -> Self | None:
        """The last node with a record; None during the first deal."""
        return self if self.record else self.parent

    @property
    def states(self) -> np.ndarray:
        return self.setup.new_states(1, self.record)

    @property
    def to_move(self) -> Numbers:
        setup, record = self.setup, self.record
        live = record and record[setup.status_at] == LIVE
        return setup.to_move[record[setup.mover_at]] if live else ()

    def legal_bits(self, seat: int) -> int:
        to_move = self.to_move
        if seat not in to_move:
            return 0
        return self.setup.read_legal(self.record)[seat - to_move[0]]

    def after_actions(self, actions: Numbers) -> Self:
        to_move = self.to_move
        if len(actions) != len(to_move):
            raise ValueError(f"{len(to_move)} seats are to move here, not {len(actions)}")
        for seat, action in zip(to_move, actions, strict=True):
            legal, spec = self.legal_bits(seat), self.setup.spec
            if action < 0 or not legal >> action & 1:
                action = spec.checked_action(action)
                raise ValueError(spec.illegal_message(f"seat {seat}", action, legal))
        return type(self)(self.setup, self, actions)

    def after_outcome(self, outcome: int) -> Self:
        if outcome not in self.weights:
            raise ValueError(f"chance outcome {outcome} is not among {sorted(self.weights)}")
        return type(self)(self.setup, self.parent, self.actions, (*self.outcomes, outcome))

    def rewards(self) -> list[float]:
        seats = range(self.setup.num_players)
        if not self.record or (self.to_move and not self.setup.dense):
            return [0.0 for _ in seats]
        state = self.states[0]
        return [float(reward(state, seat)) for seat in seats]

    def returns(self) -> list[float]:
        if self.setup.dense and (last_complete := self.last_complete):
            return [*map(float, self.setup.read_paid(last_complete.record))]
        return self.rewards()

    def path(self) -> list[Self]:
        """The complete steps so far, from the first deal on."""
        nodes, node = [], self.last_complete
        while node:
            nodes.append(node)
            node = node.parent
        return nodes[::-1]

    def history(self, seat: int | None) -> History:
        """As `Game.history`, or for None as `Game.spectator_history`."""
        events = [event for node in self.path() for event in node.events()]
        if seat is None:
            return tuple(events)
        as_seen = self.setup.spec.as_seen
        return tuple(seen for event in events if (seen := as_seen(event, seat)))

    def events(self) -> list[Event]:
        """The events of this step, which must be complete."""
        if self._events is None:
            spec, after = self.setup.spec, self.states[0]
            self._events, deals = [], 0
            if self.parent:
                before = self.parent.states[0]
                before["deck"] = after["deck"]  # chance has only now put the drawn card on top
                self._events, deals = spec.step_events(before, self.actions, after), before["deals"]
            if after["deals"] != deals:
                self._events += spec.deal_events(after)
            if not self.to_move:
                self._events.append(Event("end", numbers=Result.of(after).scores))
        return self._events

    def game(self) -> Game:
        """The same game as a `Game`. Its undrawn cards are sorted, not shuffled."""
        path = self.path()
        states = [node.states[0] for node in path]
        decks = {int(s["deals"]): s["deck"][: s["deck_size"]].tobytes() for s in states}
        game = self.setup.new_game(0, self.setup.spec.write_deal([*decks.values()]))
        for node, state in zip(path[1:], states[1:], strict=True):
            quickest = int(state["quickest"])
            game.step(*node.actions, quickest=None if quickest == NOBODY else quickest)
        return game

    def steps(self) -> list[tuple[Numbers, Numbers]]:
        """The actions and outcomes of every step, the unfinished one included."""
        return [(n.actions, n.outcomes) for n in (*self.path(), *[self][: not self.record])]

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (PICKLE_FORMAT, self.setup, self.steps())


def _restore(pickle_format: int, setup: Setup, steps: list[tuple[Numbers, Numbers]]) -> Node:
    if pickle_format != PICKLE_FORMAT:
        raise ValueError(f"this was pickled in format {pickle_format}, by a newer gopoo-env")
    node = Node(setup, None, *steps[0])
    for actions, outcomes in steps[1:]:
        node = Node(setup, node, actions, outcomes)
    return node
