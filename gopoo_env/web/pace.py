"""How long each step of a game lasts."""

from typing import NamedTuple

from gopoo_env.web.settings import Default, Settings


class Pace(NamedTuple):
    """In seconds."""

    tick: float  # one step of a real-time game, in which all seats move at once
    pause: float  # before a bot's move, in a turn-based game


# At the steady tick, someone who reacts in 0.5 to 1.5 s is in time about as often as
# the `normal` bot.
PACES = {"relaxed": Pace(2, 2), "steady": Pace(1.33, 1.2), "fast": Pace(1, 0.7)}
DEFAULT_PACE = "steady"  # preselected on the page; a room with no pace follows the settings

REVEAL_FACTOR = 3  # a step lasts this many times as long after several cards were shown at once
LONGEST_RECAP = 5  # seconds
COUNTDOWN = 3  # seconds, or ticks if a tick is shorter


class Timing(NamedTuple):
    """The parts of one step, in order and in seconds. A move may be sent during any of them."""

    recap: float  # the end of the last round, or the game's last story, stays in view
    countdown: float
    beat: float  # the tick itself, or a bot's pause


def step_seconds(settings: Settings, pace: str | None, real_time: bool) -> float:
    """A tick's length, or a bot's pause. A time set on the server overrides the room's pace."""
    configured = settings.tick if real_time else settings.pace
    if pace is None or not isinstance(configured, Default):
        return float(configured)
    return PACES[pace].tick if real_time else PACES[pace].pause


def timing_of_turn(
    settings: Settings, pace: str | None, *, after_reveal: bool, game_over: bool
) -> Timing:
    pause = step_seconds(settings, pace, False) * (REVEAL_FACTOR if after_reveal else 1)
    if game_over and after_reveal:  # a story in the last move is shown before the scores
        return Timing(min(pause, LONGEST_RECAP), 0, 0)
    return Timing(0, 0, pause)


def timing_of_tick(
    settings: Settings, pace: str | None, *, round_ended: bool, dealt: bool, resumed: bool
) -> Timing:
    tick = step_seconds(settings, pace, True)
    if pace is None:  # scripted clients rely on a round's first step lasting three ticks
        lead = (REVEAL_FACTOR - 1) * tick
        return Timing(lead, 0, tick) if round_ended else Timing(0, lead * dealt, tick)
    recap = min(REVEAL_FACTOR * tick, LONGEST_RECAP) if round_ended and not resumed else 0
    return Timing(recap, COUNTDOWN * min(tick, 1) if dealt or resumed else 0, tick)
