"""What the server says. Until a game is over, all word of it is made from one seat's `View`."""

from collections.abc import Sequence
from typing import Any

from gopoo_env.engine.record import SEATS
from gopoo_env.games import GAMES, set_up
from gopoo_env.games.scene import Scene
from gopoo_env.games.text.wording import LANGUAGES, Words
from gopoo_env.games.view import View
from gopoo_env.show import Replay
from gopoo_env.web.labels import labels
from gopoo_env.web.player import Player
from gopoo_env.web.protocol import Message, Refusal
from gopoo_env.web.room import Room
from gopoo_env.web.roster import BUILT_IN, Roster


def table(view: View, names: Sequence[str], language: str, since: int) -> Message:
    """The table from one seat, with the events from number `since` of its history on."""
    scene = Scene.of_view(view)
    words = Words.for_scene(scene, language, names)
    result = scene.result and scene.result._asdict() | {
        "sums": [words.score_sum(scene, seat) for seat in range(len(names))]
    }
    return {
        "type": "table",
        "seat": view.seat,
        "real_time": view.setup.spec.simultaneous,
        "hand": scene.hands[view.seat],
        "fields": {name: value.tolist() for name, value in scene.fields.items()},
        "legal": [
            {"action": action, "label": words.action_label(scene, action)}
            for action in scene.legal_actions
        ],
        "status": words.status(scene),
        "fresh": since == 0,
        "events": [
            event._asdict() | {"text": words.event(event)}
            for event in words.worth_telling(view.history[since:])
        ],
        "result": result,
    }


def seating(room: Room, person: Player, language: str) -> Message:
    return {
        "type": "room",
        "code": room.code,
        "game": room.setup.spec.name,
        "options": room.setup.options.to_dict(),
        "match": room.match.number if room.match else 0,
        "you": room.seats.index(person),
        "host": room.seats.index(room.host),
        "seats": [
            player
            and {
                "name": name,
                "face": player.face,
                "agent": player.agent,
                "online": player.link is not None,
                "away": player.away,
            }
            for player, name in zip(room.seats, names_at(room, language), strict=True)
        ],
    }


def replay(room: Room, language: str) -> Message:
    """The one message that shows every card, so it is refused until the game is over."""
    match = room.finished_match()
    return {
        "type": "replay",
        "file": f"{room.setup.spec.name}-{room.code}-{match.number}.jsonl",
        "text": Replay.of(match.game, names_at(room, language)).to_line(),
    }


def refused(refusal: Refusal, language: str, final: bool) -> Message:
    text = labels("refusals", language)[refusal.reason].format(**refusal.details)
    return {"type": "refused", "reason": refusal.reason, "text": text, "final": final}


def notice(label: str, name: str, language: str) -> Message:
    return {"type": "notice", "text": labels("page", language)[label].format(name=name)}


def names_at(room: Room, language: str) -> list[str]:
    """By seat. Whoever arrives second with a name gets a number after it."""
    names: dict[Player | None, str] = {None: ""}
    for player in sorted(filter(None, room.seats), key=lambda player: player.rank):
        bot = labels("page", language)[f"bot {player.face}"]
        name = wanted = player.name or (bot if player.agent in BUILT_IN else str(player.agent))
        for number in range(2, SEATS + 1):
            if name in names.values():
                name = f"{wanted} {number}"
        names[player] = name
    return [names[player] for player in room.seats]


def catalogue(roster: Roster) -> dict[str, Any]:
    """All that the page needs before it has a seat, by language."""
    return {
        language: {
            "labels": labels("page", language),
            "games": {game: _about(game, language, roster) for game in GAMES},
        }
        for language in LANGUAGES
    }


def _about(game: str, language: str, roster: Roster) -> dict[str, Any]:
    sizes = range(2, SEATS + 1)
    by_size = {n: Words.for_setup(set_up(game, num_players=n), language) for n in sizes}
    words, column = by_size[SEATS], LANGUAGES.index(language)
    return {
        "phrases": {key: phrase[column] for key, phrase in words.phrases.items()},
        "cards": {card: words.card_name(card) for card in words.setup.spec.card_names},
        "rules": {size: voice.rules() for size, voice in by_size.items()},
        "actions": words.setup.spec.action_names,
        "agents": roster.names(game),
    }
