"""Histories, worked out on demand by replaying a game's log, so that stepping pays nothing."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gopoo_env.engine.record import LIVE, NOBODY, State, actions_of
from gopoo_env.games.setup import Setup
from gopoo_env.games.spec import Event, hands_as_dealt

History = tuple[Event, ...]


class Step(NamedTuple):
    actions: tuple[int, ...]  # one for each seat that was to move
    quickest: int | None  # who won that step's race, if there was one


class Transcript(NamedTuple):
    """Enough to play a game again without its seed. It shows every card."""

    deal: Any  # in the form that `deal=` takes
    steps: tuple[Step, ...]


class Origin(NamedTuple):
    """Where a game's log starts."""

    table: bytes
    decks: tuple[bytes, ...] = ()  # chosen deals, by their number in the game
    sampled_by: int | None = None  # for a sampled game: the seat whose view it came from,
    earlier: History = ()  # and what that seat had seen


def advance(setup: Setup, tables: np.ndarray, move: int, decks: tuple[bytes, ...]) -> int:
    """One step of a single table, with the chosen deck if the step deals again."""
    if not decks:
        return setup.step_one(tables, move)
    dealt = int(tables["deals"][0])
    mover = setup.step_one(tables, move)
    if dealt < len(decks) and tables["deals"][0] > dealt:
        lay_out(setup, tables, decks[dealt])
    return mover


def lay_out(setup: Setup, tables: np.ndarray, deck: bytes) -> None:
    setup.spec.kernels.deal_one(tables, np.frombuffer(bytearray(deck), np.int8))


class Transcriber:
    """The deals and steps of a game so far. It follows the log on a table of its own."""

    def __init__(self, setup: Setup, origin: Origin) -> None:
        self._setup = setup
        self._decks = origin.decks
        self._tables = setup.new_states(1, origin.table)
        self._steps: list[Step] = []
        self._dealt = [self._deck()]

    def transcript(self, log: Sequence[int]) -> Transcript:
        setup, quickest, deals = self._setup, self._tables["quickest"], self._tables["deals"]
        for move in log[len(self._steps) :]:
            advance(setup, self._tables, move, self._decks)
            winner = quickest.item()
            self._steps.append(
                Step(actions_of(move, setup.movers), None if winner == NOBODY else winner)
            )
            if deals.item() > len(self._dealt):
                self._dealt.append(self._deck())
        return Transcript(setup.spec.write_deal(self._dealt), tuple(self._steps))

    def _deck(self) -> bytes:
        table = self._tables[0]
        return table["deck"][: table["deck_size"]].tobytes()


class HistoryBuilder:
    """The events of a game so far, which it follows likewise. None stands for the spectator."""

    def __init__(self, setup: Setup, origin: Origin) -> None:
        self._setup = setup
        self._decks = origin.decks
        self._table = origin.table
        self._followed = 0
        self.events: dict[int | None, list[Event]] = {
            seat: [] for seat in (None, *range(setup.num_players))
        }
        table = setup.new_states(1, origin.table)[0]
        if origin.sampled_by is None:
            self._note(setup.spec.deal_events(table))
        else:
            # The others have no past in a sample, so their histories open with the hands as dealt.
            self._note(hands_as_dealt(table, setup.spec.card_names))
            self.events[origin.sampled_by] = list(origin.earlier)

    def catch_up(self, log: Sequence[int]) -> None:
        setup = self._setup
        for move in log[self._followed :]:
            before, tables = setup.new_states(1, self._table)[0], setup.new_states(1, self._table)
            advance(setup, tables, move, self._decks)
            self._table, after = tables.tobytes(), tables[0]
            self._followed += 1
            self._note(setup.spec.step_events(before, actions_of(move, setup.movers), after))
            if after["deals"] != before["deals"]:
                self._note(setup.spec.deal_events(after))
            if after["status"] != LIVE:
                self._note_end(after)

    def _note_end(self, table: State) -> None:
        seats = range(self._setup.num_players)
        self._note([Event("forfeit", seat) for seat in seats if table["offenders"] >> seat & 1])
        self._note([Event("end", numbers=tuple(int(table["scores"][seat]) for seat in seats))])

    def _note(self, events: list[Event]) -> None:
        as_seen = self._setup.spec.as_seen
        for seat, history in self.events.items():
            seen = events if seat is None else (as_seen(event, seat) for event in events)
            history.extend(event for event in seen if event is not None)
