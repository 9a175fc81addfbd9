"""A review as one HTML file. `page.js` builds the page from embedded JSON, never as markup."""

import base64
import hashlib
from collections.abc import Sequence
from typing import Any

from gopoo_env.games.scene import Scene
from gopoo_env.games.text.wording import Words
from gopoo_env.render.pages import PAGE_VIEWS
from gopoo_env.render.templates import read_asset, render_template
from gopoo_env.show.review.decisions import GameReview
from gopoo_env.show.review.explanations import explain
from gopoo_env.show.review.summary import omissions, summary_sentences, worst_moves_heading

MAX_STEPS = 3000  # A longer game shows its graph and its decisions, but not its cards.
# The page takes its colours, panels and cards from the rooms, so that the two cannot differ.
ROOMS_STYLES = ("page", "table", *(f"games/{game}" for game in PAGE_VIEWS))


def html(review: dict[str, Any], games: Sequence[GameReview]) -> str:
    setups = {game.replay.setup.spec.name: game.replay.setup for game in games}
    data = review | {
        "summaries": [s | {"sentences": summary_sentences(s, review)} for s in review["summaries"]],
        "worst_heading": worst_moves_heading(review),
        "notes": omissions(review),
        "games": [_displayed(row, game) for row, game in zip(review["games"], games, strict=True)],
        "cards": {
            name: PAGE_VIEWS[name].faces(Words.for_setup(setup)) for name, setup in setups.items()
        },
    }
    script = read_asset("show/review/page.js")
    # The page's Content-Security-Policy lets only the script with this hash run.
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return render_template(
        "show/review/page.html.jinja",
        data=data,
        rooms_styles=ROOMS_STYLES,
        script=script,
        script_hash=script_hash,
    )


def _displayed(row: dict[str, Any], game: GameReview) -> dict[str, Any]:
    replay = game.replay
    shown = len(replay.transcript.steps) <= MAX_STEPS
    return row | {
        "title": replay.setup.spec.title,
        "names": Words.for_setup(replay.setup, names=replay.labels()).names,
        "decisions": [move | explain(move, game.exact) for move in row["decisions"]],
        "scenes": [_scenes(game, viewer) for viewer in (game.seat, None)] if shown else None,
    }


def _scenes(review: GameReview, viewer: int | None) -> list[dict[str, Any]]:
    """What a seat, or with None a spectator, sees after the deal and after each step."""
    replay, scenes, events_shown = review.replay, [], 0
    words = Words.for_setup(replay.setup, "en", viewer, replay.labels())
    page_view = PAGE_VIEWS[replay.setup.spec.name]
    for step, game in enumerate(replay.positions()):
        scene = Scene.of_game(game, viewer)
        events = words.tell(scene.history[events_shown:])
        scenes.append(
            {
                "events": events + replay.bot_move_notes(words, step - 1),
                "status": words.status(scene),
                "middle": page_view.middle(scene, words),
                "seats": [
                    {"hand": scene.hands[seat], "size": int(scene.of_seat("hand_sizes", seat))}
                    | page_view.standing(scene, words, seat)
                    for seat in range(replay.setup.num_players)
                ],
            }
        )
        events_shown = len(scene.history)
    return scenes
