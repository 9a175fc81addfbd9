"""All that the page needs before it has a seat."""

from typing import Any

from gopoo_env.engine.record import SEATS
from gopoo_env.games import GAMES, set_up
from gopoo_env.games.text.wording import LANGUAGES, Words
from gopoo_env.web.labels import labels
from gopoo_env.web.pace import DEFAULT_PACE, PACES, beat_of
from gopoo_env.web.protocol import TABLE_SIZES
from gopoo_env.web.roster import Roster
from gopoo_env.web.settings import Settings


def everything(roster: Roster, settings: Settings) -> dict[str, Any]:
    """By language."""
    return {
        language: {
            "labels": labels("page", language),
            "games": {game: _about(game, language, roster, settings) for game in GAMES},
        }
        for language in LANGUAGES
    }


def _about(game: str, language: str, roster: Roster, settings: Settings) -> dict[str, Any]:
    by_size = {n: Words.for_setup(set_up(game, num_players=n), language) for n in TABLE_SIZES}
    words, column = by_size[SEATS], LANGUAGES.index(language)
    spec = words.setup.spec
    return {
        "phrases": {key: phrase[column] for key, phrase in words.phrases.items()},
        "cards": {card: words.card_name(card) for card in spec.card_names},
        "rules": {size: voice.rules() for size, voice in by_size.items()},
        "real_time": spec.simultaneous,
        "actions": spec.action_names,
        "agents": [*roster.offered(game)],
        "sizes": roster.offered(game),
        "built_in": [*filter(roster.is_built_in, roster.offered(game))],
        "paces": {pace: beat_of(settings, pace, spec.simultaneous) for pace in PACES},
        "default_pace": DEFAULT_PACE,
    }
