"""A server's times and limits."""

import dataclasses
import math

from gopoo_env._checks import brief


class Default(float):
    """Marks a time that the user did not set, so that a room's own pace overrides it."""


BOT_PAUSE, TICK = Default(1.2), Default(1.0)


@dataclasses.dataclass(frozen=True)
class Settings:
    """Each is a finite number above 0. Times are in seconds. An address is a client's IP address.

    A `pace` or `tick` that is given holds in every room, whatever pace its creator picks.
    """

    pace: float = BOT_PAUSE  # a bot's pause before it moves, in a turn-based game
    tick: float = TICK  # the length of one step, in a real-time game
    away_after: float = 20  # a bot stands in for a person who is disconnected for this long
    turn_limit: float = 90  # a bot stands in for a person who keeps others waiting this long
    agent_limit: float = 10  # a bot makes a custom agent's move if it takes longer than this
    idle_limit: float = 6 * 3600  # a room closes after this long without a request
    hello_limit: float = 10  # a new connection must ask for a seat within this

    message_bytes: int = 1024
    messages_a_second: int = 20  # on one connection
    failed_joins_a_minute: int = 10  # from one address
    connections_a_minute: int = 240  # from one address
    rooms_an_address: int = 50
    rooms: int = 500

    silence_limit: float = 6  # a client counts as paused if its heartbeats stop for this long

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if type(value) not in (int, float, Default) or not 0 < value < math.inf:
                raise ValueError(f"{name} must be a number above 0, not {brief(value)}")
