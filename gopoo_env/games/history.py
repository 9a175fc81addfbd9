"""Histories and transcripts, built on demand by replaying a game's moves, to keep steps fast."""

from typing import Any, NamedTuple

import numpy as np

from gopoo_env.engine.game_kernels import NEXT_BITS
from gopoo_env.engine.record import LIVE, NOBODY, State, actions_of
from gopoo_env.games.setup import Setup
from gopoo_env.games.spec import Event, hands_as_dealt

History = tuple[Event, ...]
# A game's packed moves as a linked list, so that its copies share them: what `step_one` returned
# for the latest, and the list of all earlier ones.
MoveLog = tuple[int, Any] | None


class Step(NamedTuple):
    actions: tuple[int, ...]  # one for each seat that was to move
    quickest: int | None  # who won that step's race, if there was one


class Transcript(NamedTuple):
    """Enough to play a game again without its seed. It shows every card."""

    deal: Any  # in the form that `deal=` takes
    steps: tuple[Step, ...]


class Origin(NamedTuple):
    """The state from which a game's moves are replayed."""

    state: bytes
    decks: tuple[bytes, ...] = ()  # chosen deals, by their number in the game
    sampled_by: int | None = None  # for a sampled game: the seat whose view it came from,
    earlier: History = ()  # and what that seat had seen


def moves_since(earlier: MoveLog, log: MoveLog) -> list[int]:
    """The moves that `log` has added to `earlier`, in the order of play."""
    moves = []
    while log is not earlier and log is not None:
        played, log = log
        moves.append(played >> NEXT_BITS)
    return moves[::-1]


def advance(setup: Setup, record: bytearray, move: int, decks: tuple[bytes, ...]) -> int:
    """Steps a single state. If that starts a new round, deals its deck from `decks`."""
    dealt = record[setup.deals_at]
    played = setup.step_one(record, move)
    if dealt < len(decks) and record[setup.deals_at] > dealt:
        apply_deal(setup, record, decks[dealt])
    return played


def apply_deal(setup: Setup, record: bytearray, deck: bytes) -> None:
    setup.spec.kernels.deal_one(record, np.frombuffer(bytearray(deck), np.int8))


class Transcriber:
    """Builds a `Transcript` incrementally, by replaying the moves on its own copy of the state."""

    def __init__(self, setup: Setup, origin: Origin) -> None:
        self._setup = setup
        self._decks = origin.decks
        self._record = bytearray(origin.state)
        self._replayed: MoveLog = None
        self._steps: list[Step] = []
        self._dealt = [self._deck()]

    def transcript(self, log: MoveLog) -> Transcript:
        setup, state = self._setup, self._setup.state_in(self._record)
        for move in moves_since(self._replayed, log):
            advance(setup, self._record, move, self._decks)
            winner = int(state["quickest"])
            self._steps.append(
                Step(actions_of(move, setup.movers), None if winner == NOBODY else winner)
            )
            if state["deals"] > len(self._dealt):
                self._dealt.append(self._deck())
        self._replayed = log
        return Transcript(setup.spec.write_deal(self._dealt), tuple(self._steps))

    def _deck(self) -> bytes:
        state = self._setup.state_in(self._record)
        return state["deck"][: state["deck_size"]].tobytes()


class HistoryBuilder:
    """Builds each seat's history incrementally, by replay. The key None is the spectator."""

    def __init__(self, setup: Setup, origin: Origin) -> None:
        self._setup = setup
        self._decks = origin.decks
        self._record = bytearray(origin.state)
        self._replayed: MoveLog = None
        self.events: dict[int | None, list[Event]] = {
            seat: [] for seat in (None, *range(setup.num_players))
        }
        state = setup.state_in(self._record)
        if origin.sampled_by is None:
            self._add(setup.spec.deal_events(state))
        else:
            # A sample has no past for the other seats, so their histories start with a deal.
            self._add(hands_as_dealt(state, setup.spec.card_names))
            self.events[origin.sampled_by] = list(origin.earlier)

    def catch_up(self, log: MoveLog) -> None:
        setup, moves = self._setup, moves_since(self._replayed, log)
        self._replayed, after = log, setup.state_in(self._record)
        for move in moves:
            before = setup.state_in(self._record.copy())
            advance(setup, self._record, move, self._decks)
            self._add(setup.spec.step_events(before, actions_of(move, setup.movers), after))
            if after["deals"] != before["deals"]:
                self._add(setup.spec.deal_events(after))
            if after["status"] != LIVE:
                self._add_ending(after)

    def _add_ending(self, state: State) -> None:
        seats = range(self._setup.num_players)
        self._add([Event("forfeit", seat) for seat in seats if state["offenders"] >> seat & 1])
        self._add([Event("end", numbers=tuple(int(state["scores"][seat]) for seat in seats))])

    def _add(self, events: list[Event]) -> None:
        as_seen = self._setup.spec.as_seen
        for seat, history in self.events.items():
            seen = events if seat is None else (as_seen(event, seat) for event in events)
            history.extend(event for event in seen if event is not None)
