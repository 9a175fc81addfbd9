"""Finds a player's seats in replays, by name."""

from gopoo_env._checks import brief
from gopoo_env.agents.spec import built_in_name
from gopoo_env.show.replays.replay import Replay

NAMES_LISTED = 8


class PlayerSearch:
    """`smart` also finds the permanent name that it stands for. None finds every seat."""

    def __init__(self, player: str | None) -> None:
        if player is not None and not isinstance(player, str):
            raise TypeError(f"a player is given by its name, not as {brief(player)}")
        self._player = player
        self._found = player is None
        self._others: dict[str, None] = {}

    def seats_in(self, replay: Replay) -> list[int]:
        if self._player is None:
            return list(range(replay.setup.num_players))
        names = replay.players or ()
        seats = [seat for seat, name in enumerate(names) if name == self._player]
        wanted = self._player.strip().lower(), built_in_name(self._player, replay.setup.spec.name)
        seats = seats or [seat for seat, name in enumerate(names) if name.lower() in wanted]
        self._found |= bool(seats)
        if len(self._others) < NAMES_LISTED:
            self._others |= dict.fromkeys(names)
        return seats

    def require_found(self) -> None:
        if not self._found:
            others = ", ".join(map(brief, self._others))
            raise ValueError(
                f"no player is named {brief(self._player)}: "
                + (f"these games have {others}" if others else "these games have no names")
            )
