"""Whoever holds a seat."""

import asyncio
import hashlib
import secrets
from dataclasses import dataclass
from typing import Any, Protocol

from gopoo_env.web.protocol import Refusal


class Link(Protocol):
    """A person's open connection."""

    def show_room(self) -> None: ...

    def show_table(self) -> None: ...

    def notify(self, label: str, seat: int) -> None: ...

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

    def issue_token(self) -> str:
        token = secrets.token_urlsafe(24)
        self.token_hash = _hashed(token)
        return token

    def holds(self, token: str) -> bool:
        return secrets.compare_digest(self.token_hash or "", _hashed(token))

    def cancel_absence(self) -> None:
        if self.absence is not None:
            self.absence.cancel()
            self.absence = None

    def saved(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("face", "rank", "name", "agent", "token_hash")}


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
