"""How long each step of a game lasts."""

from typing import NamedTuple

from gopoo_env.web.settings import Default, Settings


class Pace(NamedTuple):
    """In seconds."""

    tick: float  # in a real-time game
    pause: float  # before a bot's move, in a game of turns


# At the steady tick, someone who reacts in 0.5 to 1.5 s is in time about as often as `normal`.
PACES = {"relaxed": Pace(2, 2), "steady": Pace(1.33, 1.2), "fast": Pace(1, 0.7)}
DEFAULT_PACE = "steady"  # the page's; a room that names no pace follows the settings

SPECTACLE = 3  # beats, for a step that showed several cards at once
LONGEST_RECAP = 5  # seconds
COUNTDOWN = 3  # counts of a second, or of a tick if that is shorter


class Timing(NamedTuple):
    """The parts of one step, in order and in seconds. A move may be sent during any of them."""

    recap: float  # the end of the last round stays in view
    countdown: float
    beat: float  # the tick itself, or a bot's pause


def beat_of(settings: Settings, pace: str | None, real_time: bool) -> float:
    """A time that the server was given holds in every room."""
    servers = settings.tick if real_time else settings.pace
    if pace is None or not isinstance(servers, Default):
        return float(servers)
    return PACES[pace].tick if real_time else PACES[pace].pause


def timing_of_turn(settings: Settings, pace: str | None, spectacle: bool) -> Timing:
    return Timing(0, 0, beat_of(settings, pace, False) * (SPECTACLE if spectacle else 1))


def timing_of_tick(
    settings: Settings, pace: str | None, *, round_ended: bool, dealt: bool, resumed: bool
) -> Timing:
    tick = beat_of(settings, pace, True)
    if pace is None:  # programs count on a round's first step lasting three ticks in all
        lead = (SPECTACLE - 1) * tick
        return Timing(lead, 0, tick) if round_ended else Timing(0, lead * dealt, tick)
    recap = min(SPECTACLE * tick, LONGEST_RECAP) if round_ended and not resumed else 0
    return Timing(recap, COUNTDOWN * min(tick, 1) if dealt or resumed else 0, tick)
