"""A review as one HTML file. Its data is JSON, which `page.js` shows only as text."""

import base64
import hashlib
from collections.abc import Sequence
from typing import Any

from gopoo_env.games.scene import Scene
from gopoo_env.games.text.wording import Words
from gopoo_env.render.pages import PAGE_VIEWS
from gopoo_env.render.templates import read_asset, render_template
from gopoo_env.show.review.decisions import GameReview
from gopoo_env.show.review.sentences import notes_on, sentences_on

MAX_STEPS = 3000  # a longer game has its graph and its decisions, but no table


def html(review: dict[str, Any], games: Sequence[GameReview]) -> str:
    setups = {game.replay.setup.spec.name: game.replay.setup for game in games}
    data = review | {
        "summaries": [s | {"sentences": sentences_on(s, review)} for s in review["summaries"]],
        "notes": notes_on(review),
        "games": [
            record | _tables(game) for record, game in zip(review["games"], games, strict=True)
        ],
        "cards": {
            name: PAGE_VIEWS[name].faces(Words.for_setup(setup)) for name, setup in setups.items()
        },
    }
    script = read_asset("show/review/page.js")
    # The page's Content-Security-Policy lets only the script with this hash run.
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return render_template(
        "show/review/page.html.jinja", data=data, script=script, script_hash=script_hash
    )


def _tables(game: GameReview) -> dict[str, Any]:
    replay = game.replay
    shown = len(replay.transcript.steps) <= MAX_STEPS
    return {
        "title": replay.setup.spec.title,
        "names": Words.for_setup(replay.setup, names=replay.labels()).names,
        "frames": [_frames(game, viewer) for viewer in (game.seat, None)] if shown else None,
    }


def _frames(review: GameReview, viewer: int | None) -> list[dict[str, Any]]:
    """The table after each number of steps, with what the last of them brought."""
    replay, frames, told = review.replay, [], 0
    words = Words.for_setup(replay.setup, "en", viewer, replay.labels())
    look = PAGE_VIEWS[replay.setup.spec.name]
    for step, game in enumerate(replay.positions()):
        scene = Scene.of_game(game, viewer)
        frames.append(
            {
                "news": words.tell(scene.history[told:]) + replay.stand_ins(words, step - 1),
                "status": words.status(scene),
                "middle": look.middle(scene, words),
                "seats": [
                    {"hand": scene.hands[seat], "size": int(scene.of_seat("hand_sizes", seat))}
                    | look.standing(scene, words, seat)
                    for seat in range(replay.setup.num_players)
                ],
            }
        )
        told = len(scene.history)
    return frames
