"""A server's times and limits."""

import dataclasses
import math
from typing import Annotated

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from gopoo_env._checks import brief


class Default(float):
    """Marks a time that the user did not set, so that a room's own pace overrides it."""


BOT_PAUSE, TICK = Default(1.2), Default(1.0)

# Even strict pydantic takes whatever has __float__, as np.True_ does, so the type is checked first.
_PLAIN = BeforeValidator(lambda value: value if type(value) in (int, float, Default) else None)
_POSITIVE: TypeAdapter[float] = TypeAdapter(
    Annotated[int | float, Field(gt=0, lt=math.inf), _PLAIN]
)


@dataclasses.dataclass(frozen=True)
class Settings:
    """Each is a finite number above 0. Times are in seconds. An address is a client's IP address.

    A `pace` or `tick` that is given holds in every room, whatever pace its creator picks.
    """

    pace: float = BOT_PAUSE
    """A bot's pause before it moves, in a turn-based game."""
    tick: float = TICK
    """The length of a tick, in a real-time game."""
    away_after: float = 20
    """How long a person may be disconnected before a bot stands in."""
    turn_limit: float = 90
    """How long a person may keep other people waiting for a move before a bot stands in."""
    agent_limit: float = 10
    """How long the user's own agent may take over a move before a bot makes it instead."""
    idle_limit: float = 6 * 3600
    """How long a room stays open without a request from any player."""
    hello_limit: float = 10
    """How long a new connection may take to ask for a seat."""

    message_bytes: int = 1024
    messages_a_second: int = 20  # on one connection
    failed_joins_a_minute: int = 10  # from one address
    connections_a_minute: int = 240  # from one address
    rooms_an_address: int = 50
    rooms: int = 500

    silence_limit: float = 6
    """How long a client that sends heartbeats may go without one before it counts as paused."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            try:
                _POSITIVE.validate_python(value)
            except ValidationError:
                raise ValueError(f"{name} must be a number above 0, not {brief(value)}") from None
