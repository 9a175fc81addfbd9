"""A server's pace and limits."""

import dataclasses
import math

from gopoo_env._checks import brief


class Default(float):
    """A time that nobody asked for, which gives way to a room's own pace."""


BOT_PAUSE, TICK = Default(1.2), Default(1.0)


@dataclasses.dataclass(frozen=True)
class Settings:
    """Times are in seconds. An address is a client's IP address.

    A `pace` or `tick` that is given holds in every room, whatever pace its creator picks.
    """

    pace: float = BOT_PAUSE  # a bot's pause before it moves, in a game of turns
    tick: float = TICK  # the length of a tick, in a real-time game
    away_after: float = 20  # without a connection, until a bot stands in
    turn_limit: float = 90  # on turn while other people wait, until a bot stands in
    agent_limit: float = 10  # for a named agent's move, until a bot makes it instead
    idle_limit: float = 6 * 3600  # without a word from any player, until a room closes
    hello_limit: float = 10  # for a new connection to take a seat

    message_bytes: int = 1024
    messages_a_second: int = 20  # on one connection
    failed_joins_a_minute: int = 10  # from one address
    connections_a_minute: int = 240  # from one address
    rooms_an_address: int = 50
    rooms: int = 500

    silence_limit: float = 6  # from a client that sends a heartbeat, until it counts as paused

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if type(value) not in (int, float, Default) or not 0 < value < math.inf:
                raise ValueError(f"{name} must be a number above 0, not {brief(value)}")
