"""Whoever holds a seat."""

import asyncio
import hashlib
import itertools
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Protocol, Self

from gopoo_env import migrations
from gopoo_env.engine.record import SEATS
from gopoo_env.web.protocol import Refusal
from gopoo_env.web.roster import BUILT_IN


class Link(Protocol):
    """A person's open connection."""

    @property
    def watching(self) -> bool:
        """False while the person reads the rules, say, or the heartbeat has stopped."""

    def show_room(self) -> None: ...

    def show_table(self) -> None: ...

    def show_clock(self) -> None: ...

    def notify(self, label: str, **values: "Player | int") -> None: ...

    def dismiss(self, refusal: Refusal) -> None: ...


@dataclass(eq=False)
class Player:
    face: int  # which portrait; no two at a table share one
    rank: int  # the order of arrival, which decides who is host
    name: str | None = None  # None: the page names a bot in the reader's language
    agent: str | None = None  # None for a person
    token_hash: str | None = None  # the token itself is never stored

    link: Link | None = None
    away: bool = False  # a bot is standing in
    absence: asyncio.TimerHandle | None = None  # runs from a dropped connection until `away`

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> Self:
        player = cls(**saved)
        if player.agent in BUILT_IN:  # an alias, which later releases never store
            player.agent = migrations.name_from_0_1(player.agent)
        return player

    @property
    def has_left(self) -> bool:
        """A bot keeps the seat, under the person's name, until the next game."""
        return self.name is not None and self.agent is not None

    def issue_token(self, own: str | None = None) -> str:
        token = own or secrets.token_urlsafe(24)
        self.token_hash = hashed(token)
        return token

    def holds(self, token: str) -> bool:
        return secrets.compare_digest(self.token_hash or "", hashed(token))

    def cancel_absence(self) -> None:
        if self.absence is not None:
            self.absence.cancel()
            self.absence = None

    def saved(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("face", "rank", "name", "agent", "token_hash")}


Seats = list[Player | None]


def new_player(seats: Seats, name: str | None = None, agent: str | None = None) -> Player:
    others = [player for player in seats if player]
    face = min(set(range(SEATS)) - {player.face for player in others})
    return Player(face, 1 + max((player.rank for player in others), default=0), name, agent)


def restored_seats(saved: list[dict[str, Any] | None], num_players: int) -> Seats:
    stored = zip(range(num_players), saved, strict=True)
    seats = [Player.restored(player) if player else None for _, player in stored]
    taken: list[str] = []  # format 1 kept names as they were typed, so two may be the same
    for player in sorted(filter(None, seats), key=lambda player: player.rank):
        if player.name is not None:
            player.name = unique_name(player.name, taken)
            taken.append(player.name)
    return seats


def unique_name(wanted: str, taken: Collection[str | None]) -> str:
    """Whoever comes second with a name gets a number after it."""
    numbered = (f"{wanted} {number}" for number in itertools.count(2))
    return next(name for name in itertools.chain([wanted], numbered) if name not in taken)


def hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
