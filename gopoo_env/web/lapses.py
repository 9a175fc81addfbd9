"""What the terminal says when a bot moves for a named agent. Its process reports its own errors."""

import logging

from gopoo_env.games.setup import Setup
from gopoo_env.web.match import Lapse, Match, Venue
from gopoo_env.web.pace import beat_of
from gopoo_env.web.roster import STAND_IN

log = logging.getLogger(__name__)


def warn_if_missing(room: Venue, agent: str, setup: Setup) -> None:
    if not room.roster.plays(agent, setup):
        log.warning(
            "room %s seats the agent %s, but this server has none of that name for %s with %d "
            "players, so %s plays in its place. To bring it back, restart with --agent %s=PATH",
            *(room.code, agent, setup.spec.title, setup.num_players, STAND_IN, agent),
        )


def warn_if_late(room: Venue, match: Match, seat: int, lapse: Lapse) -> None:
    if lapse == "late":
        real_time = match.game.spec.simultaneous
        limit = beat_of(room.settings, room.pace, True) if real_time else room.settings.agent_limit
        log.warning(
            "room %s: %s took over %g s, so %s moves for it whenever it is late%s",
            *(room.code, room.agent_at(seat), limit, STAND_IN),
            ". A longer --tick gives it more time" if real_time else "",
        )


def sum_up(room: Venue, match: Match) -> None:
    for seat, count in enumerate(match.bot_move_counts):
        if count and not room.stands_in_at(seat):
            agent = room.agent_at(seat)
            log.warning("room %s: %s made %d of the moves of %s", room.code, STAND_IN, count, agent)
