"""The JSON that the server sends.

Until a game is over, messages about it are built from one seat's `View`, so no hidden card leaks.
"""

import functools
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files

from gopoo_env.engine.record import SEATS
from gopoo_env.games import GAMES, set_up
from gopoo_env.games.scene import Scene
from gopoo_env.games.spec import Event
from gopoo_env.games.text.wording import LANGUAGES, Words
from gopoo_env.show import Replay
from gopoo_env.web.match import Match
from gopoo_env.web.pace import DEFAULT_PACE, PACES, step_seconds
from gopoo_env.web.player import Player, Seats, unique_name
from gopoo_env.web.protocol import PLAYER_COUNTS, Message, Refusal
from gopoo_env.web.room import Room
from gopoo_env.web.roster import Roster
from gopoo_env.web.settings import Settings


@functools.cache
def labels(section: str, language: str) -> dict[str, str]:
    """The page's own texts, from labels.toml. Each game's texts are in its folder."""
    text = files(__package__).joinpath("labels.toml").read_text(encoding="utf-8")
    column = LANGUAGES.index(language)
    return {key: label[column] for key, label in tomllib.loads(text)[section].items()}


def catalogue(roster: Roster, settings: Settings) -> Message:
    """By language, all that the page needs before it has a seat."""
    return {
        language: {
            "labels": labels("page", language),
            "games": {game: _game_entry(game, language, roster, settings) for game in GAMES},
        }
        for language in LANGUAGES
    }


def table(room: Room, match: Match, seat: int, language: str, since: int) -> Message:
    """The game as one seat sees it, with the events that led to the steps from `since` on."""
    view, names = match.views[seat], _names(room, room.seats, language)
    scene = Scene.of_view(view)
    words = Words.for_scene(scene, language, names)
    return {
        "type": "table",
        "seat": seat,
        "real_time": view.setup.spec.simultaneous,
        "hand": scene.hands[seat],
        "fields": {name: value.tolist() for name, value in scene.fields.items()},
        "legal": [
            {"action": action, "label": words.action_label(scene, action)}
            for action in scene.legal_actions
        ],
        "status": words.status(scene),
        "fresh": since == 0,
        "events": [
            event
            for step in range(since, match.step + 1)
            for event in _events(match, step, seat, scene, words)
        ],
        "result": _result(match, words) if match.game.done else None,
        "match": match.number,
        "step": match.step,
        "seconds": sum(match.timing),
        "chosen": match.choices.get(seat),
        "bot_moves": match.bot_move_counts,
    }


def clock(match: Match) -> Message:
    return match.timing._asdict() | {"elapsed": match.elapsed}


def seating(room: Room, person: Player, language: str) -> Message:
    return {
        "type": "room",
        "code": room.code,
        "game": room.setup.spec.name,
        "options": room.setup.options.to_dict(),
        "pace": room.pace,
        "beat": _beat(room),
        "bots": room.roster.listed_as(room.bots),
        "match": room.match.number if room.match else 0,
        "you": room.seats.index(person),
        "host": room.seats.index(room.host),
        "seats": _players(room, room.seats, language),
        "previous": room.previous and _previous(room, person, room.previous.match, language),
    }


def summary(room: Room, language: str) -> Message:
    """For an invitation, or a list of the seats that someone holds."""
    return {
        "type": "summary",
        "code": room.code,
        "game": room.setup.spec.name,
        "names": _names(room, room.seats, language),
        "stage": "lobby" if room.match is None else "over" if room.match.game.done else "playing",
        "beat": _beat(room),
        "has_replay": bool(room.previous or (room.match and room.match.game.done)),
    }


def replay(room: Room, person: Player, number: int | None, language: str) -> Message:
    """It shows every card, so it is refused until the game is over."""
    (match, seats), seat = room.finished(person, number)
    names = _names(room, seats, language)
    return {
        "type": "replay",
        "file": f"{room.setup.spec.name}-{room.code}-{match.number}.jsonl",
        "text": Replay.of(match.game, names, seat=seat, bot_moves=match.bot_moves).to_line(),
    }


def refused(refusal: Refusal, language: str, final: bool) -> Message:
    text = labels("refusals", language)[refusal.reason].format(**refusal.details)
    return {"type": "refused", "reason": refusal.reason, "text": text, "final": final}


def notice(room: Room, label: str, values: Mapping[str, Player | int], language: str) -> Message:
    """Someone who has left is no longer in a seat, but still has a name."""
    seated = dict(zip(room.seats, _names(room, room.seats, language), strict=True))
    blanks = {
        blank: seated.get(value, value.name) if isinstance(value, Player) else value
        for blank, value in values.items()
    }
    return {"type": "notice", "text": labels("page", language)[label].format(**blanks)}


def _events(match: Match, step: int, seat: int, scene: Scene, words: Words) -> Iterator[Message]:
    """What led to that step. A move that was made for this seat is never told as its own try."""
    played = match.played[step - 1] if step else None
    bot_seats = played.bot_seats if played else ()
    # Only its own seat hears that a move was forced, since the others cannot see what it chose.
    forced = played is not None and seat in played.forced_seats
    if played and forced:
        move = words.action_label(scene, played.actions[seat])
        text = labels("page", words.language)["forced move"].format(move=move)
        yield Event("forced", seat)._asdict() | {"text": text, "by_bot": False}
    for event in words.worth_telling(match.events(seat, step)):
        by_bot = event.seat in bot_seats
        if not (event.kind == "slow" and (forced or by_bot)):
            yield event._asdict() | {"text": words.event(event), "by_bot": by_bot}


def _beat(room: Room) -> float:
    return step_seconds(room.settings, room.pace, room.setup.spec.simultaneous)


def _game_entry(game: str, language: str, roster: Roster, settings: Settings) -> Message:
    by_size = {n: Words.for_setup(set_up(game, num_players=n), language) for n in PLAYER_COUNTS}
    words, column = by_size[SEATS], LANGUAGES.index(language)
    spec = words.setup.spec
    return {
        "phrases": {key: phrase[column] for key, phrase in words.phrases.items()},
        "cards": {card: words.card_name(card) for card in spec.card_names},
        "rules": {size: sized.rules() for size, sized in by_size.items()},
        "real_time": spec.simultaneous,
        "actions": spec.action_names,
        "agents": [*roster.offered(game)],
        "sizes": roster.offered(game),
        "built_in": [*filter(roster.is_built_in, roster.offered(game))],
        "paces": {pace: step_seconds(settings, pace, spec.simultaneous) for pace in PACES},
        "default_pace": DEFAULT_PACE,
    }


def _result(match: Match, words: Words) -> Message:
    """The game is over, so the score breakdown may use every hand."""
    scene, result = Scene.of_game(match.game), match.game.result()
    return result._asdict() | {
        "sums": [words.score_sum(scene, seat) for seat in scene.seats],
        "tiebreak": _tiebreak(scene, result.scores, result.winners, words),
        "bot_moves": match.bot_move_counts,
    }


def _tiebreak(
    scene: Scene, scores: Sequence[int], winners: Sequence[int], words: Words
) -> str | None:
    texts = labels("page", words.language)
    if not winners:
        return texts["all level"]
    tied = [seat for seat in scene.seats if scores[seat] == scores[winners[0]]]
    if len(tied) == 1 or "story_counts" not in scene.fields:
        return None
    counts = (words.labelled(words.who(s), str(scene.of_seat("story_counts", s))) for s in tied)
    text = texts["tie shared" if len(winners) == len(tied) else "tie broken"]
    return text.format(points=scores[winners[0]], stories=words.listed(counts))


def _previous(room: Room, person: Player, match: Match, language: str) -> Message:
    (_, seats), seat = room.finished(person, match.number)
    scene = Scene.of_view(match.views[seat])
    words = Words.for_scene(scene, language, _names(room, seats, language))
    return {
        "match": match.number,
        "you": seat,
        "seats": _players(room, seats, language),
        "status": words.status(scene),
        "result": _result(match, words),
    }


def _players(room: Room, seats: Seats, language: str) -> list[Message | None]:
    return [
        None
        if player is None
        else {
            "name": name,
            "face": player.face,
            "rank": player.rank,
            "agent": player.agent and room.roster.listed_as(player.agent),
            "built_in": bool(player.agent and room.roster.is_built_in(player.agent)),
            "online": player.link is not None,
            "away": player.away,
            "left": player.has_left,
        }
        for player, name in zip(seats, _names(room, seats, language), strict=True)
    ]


def _names(room: Room, seats: Seats, language: str) -> list[str]:
    """By seat. A person's name is fixed on arrival, and an agent's gives way to it."""
    names: dict[Player | None, str] = {None: ""}
    names |= {player: player.name for player in seats if player and player.name}
    for player in sorted(filter(None, seats), key=lambda player: player.rank):
        if player not in names:
            agent, bot = str(player.agent), labels("page", language)[f"bot {player.face}"]
            wanted = bot if room.roster.is_built_in(agent) else agent
            names[player] = unique_name(wanted, names.values())
    return [names[player] for player in seats]
