"""What the server says. Until a game is over, all word of it is made from one seat's `View`."""

from collections.abc import Mapping, Sequence

from gopoo_env.engine.record import SEATS
from gopoo_env.games.scene import Scene
from gopoo_env.games.text.wording import Words
from gopoo_env.show import Replay
from gopoo_env.web.labels import labels
from gopoo_env.web.match import Match
from gopoo_env.web.pace import beat_of
from gopoo_env.web.player import Player, Seats
from gopoo_env.web.protocol import Message, Refusal
from gopoo_env.web.room import Room


def table(room: Room, match: Match, seat: int, language: str, since: int) -> Message:
    """The table from one seat, with the events from number `since` of its history on."""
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
            event._asdict() | {"text": words.event(event)}
            for event in words.worth_telling(view.history[since:])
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
        "beat": beat_of(room.settings, room.pace, room.setup.spec.simultaneous),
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


def notice(room: Room, label: str, named: Mapping[str, Player], language: str) -> Message:
    """Someone who has left is no longer in a seat, but still has a name."""
    seated = dict(zip(room.seats, _names(room, room.seats, language), strict=True))
    names = {blank: seated.get(player, player.name) for blank, player in named.items()}
    return {"type": "notice", "text": labels("page", language)[label].format(**names)}


def _result(match: Match, words: Words) -> Message:
    """The replay shows every card by now, so the sums count every hand."""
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
    level = [seat for seat in scene.seats if scores[seat] == scores[winners[0]]]
    if len(level) == 1 or "story_counts" not in scene.fields:
        return None
    counts = (words.labelled(words.who(s), str(scene.of_seat("story_counts", s))) for s in level)
    text = texts["tie shared" if len(winners) == len(level) else "tie broken"]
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
        }
        for player, name in zip(seats, _names(room, seats, language), strict=True)
    ]


def _names(room: Room, seats: Seats, language: str) -> list[str]:
    """By seat. Whoever arrives second with a name gets a number after it."""
    names: dict[Player | None, str] = {None: ""}
    for player in sorted(filter(None, seats), key=lambda player: player.rank):
        agent, bot = str(player.agent), labels("page", language)[f"bot {player.face}"]
        name = wanted = player.name or (bot if room.roster.is_built_in(agent) else agent)
        for number in range(2, SEATS + 1):
            if name in names.values():
                name = f"{wanted} {number}"
        names[player] = name
    return [names[player] for player in seats]
