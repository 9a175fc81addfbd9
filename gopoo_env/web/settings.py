"""A server's times and limits."""

import dataclasses
import math

from gopoo_env._checks import brief


class Default(float):
    """Marks a time that the user did not set, so that a room's own pace overrides it."""


BOT_PAUSE, TICK = Default(1.2), Default(1.0)


@dataclasses.dataclass(frozen=True)
class Settings:
    """A server's times, in seconds, and its limits.

    Args:
        pace: A bot's pause before it moves in Go Poo!. If you give it, it holds in every room,
            whatever pace the room's creator picks.
        tick: The length of a tick in Poopyhead. If you give it, it too holds in every room.
        away_after: How long a person may be disconnected before a bot stands in.
        turn_limit: How long a person may keep the others waiting before a bot stands in.
        agent_limit: How long your own agent may take for a move in Go Poo! before a bot makes it.
        idle_limit: How long a room stays open without a request.
        hello_limit: How long a new connection may take to ask for a seat.
        message_bytes: The size of the longest request.
        messages_a_second: The most requests a second on one connection.
        failed_joins_a_minute: The most failed attempts to join from one IP address in a minute.
        connections_a_minute: The most new connections from one IP address in a minute.
        rooms_an_address: The most open rooms that one IP address may have created.
        rooms: The most open rooms in all.
        silence_limit: How long a client's pings may stop before it counts as paused.

    Raises:
        ValueError: If any of them is not a finite number above 0.
    """

    pace: float = BOT_PAUSE
    tick: float = TICK
    away_after: float = 20
    turn_limit: float = 90
    agent_limit: float = 10
    idle_limit: float = 6 * 3600
    hello_limit: float = 10

    message_bytes: int = 1024
    messages_a_second: int = 20
    failed_joins_a_minute: int = 10
    connections_a_minute: int = 240
    rooms_an_address: int = 50
    rooms: int = 500

    silence_limit: float = 6

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if type(value) not in (int, float, Default) or not 0 < value < math.inf:
                raise ValueError(f"{name} must be a number above 0, not {brief(value)}")
