"""A room's lasting state, and the JSON that the store keeps of it."""

from typing import Any, NamedTuple, Self

from gopoo_env._checks import one_of
from gopoo_env.games import set_up
from gopoo_env.games.setup import Setup
from gopoo_env.web.match import Match, Venue
from gopoo_env.web.pace import PACES
from gopoo_env.web.player import Player, Seats
from gopoo_env.web.store import SavedStep

Json = dict[str, Any]


class Finished(NamedTuple):
    """A game that is over, and who sat where."""

    match: Match
    seats: Seats


class SavedRoom(NamedTuple):
    seats: Seats
    match: Match | None  # its steps are stored one by one, apart from this
    previous: Finished | None

    def to_json(self, setup: Setup, pace: str | None) -> Json:
        before = self.previous
        return {
            "game": setup.spec.name,
            "rules": setup.spec.version,
            "options": setup.options.to_dict(),
            "pace": pace,
            "match": self.match.number if self.match else 0,
            **_table(self.match, self.seats),
            "previous": before and _table(*before) | {"steps": before.match.played},
        }

    @classmethod
    def from_json(cls, saved: Json, steps: list[SavedStep], setup: Setup, venue: Venue) -> Self:
        def seats_in(table: Json) -> Seats:
            seats = zip(range(setup.num_players), table["seats"], strict=True)
            return [player and Player.restored(player) for _, player in seats]

        number, match, previous = saved["match"], None, None
        if number:
            match = Match(venue, number, setup.new_game(int(saved["seed"])), steps)
        if before := saved.get("previous"):
            game = setup.new_game(int(before["seed"]))
            finished = Match(venue, number - 1, game, [SavedStep(*s) for s in before["steps"]])
            previous = Finished(finished, seats_in(before))
        return cls(seats_in(saved), match, previous)


def setup_and_pace(saved: Json) -> tuple[Setup, str | None]:
    setup = set_up(saved["game"], **saved["options"])
    if saved["rules"] != setup.spec.version:
        raise ValueError(f"it follows version {saved['rules']} of the rules")
    return setup, saved.get("pace") and one_of("pace", saved["pace"], PACES)


def _table(match: Match | None, seats: Seats) -> Json:
    return {
        "seats": [player and player.saved() for player in seats],
        "seed": match and str(match.game.seed),  # as text: 64 bits overflow SQLite's JSON
    }
