"""The data from which a review's HTML page draws a Go Poo! position."""

from typing import Any

from gopoo_env.games.gopoo.cards import CARD_NAMES
from gopoo_env.games.gopoo.scene import BAD, Standing, category_of, points_of, total
from gopoo_env.games.gopoo.words import Words
from gopoo_env.games.scene import Scene
from gopoo_env.render.gopoo.terminal import deductions, headline


def faces(words: Words) -> dict[str, dict[str, str]]:
    """Each card as the rooms draw it. A hand is grouped by category, since moves name those."""
    return {
        card: {
            "label": words.card_in_full(card),
            "classes": f"card.{category}",
            "points": str(points_of(card)).replace("-", "−"),
            "symbol": category,
            "picture": BAD if category == BAD else card,
            "title": words.card_name(card),
            "group": words.say(category),
        }
        for card in CARD_NAMES
        for category in [category_of(card)]
    }


def middle(scene: Scene, words: Words) -> dict[str, Any]:
    return {"label": headline(scene, words), "drawing": "toilet"}


def standing(scene: Scene, words: Words, seat: int) -> dict[str, Any]:
    own = Standing.of(scene, seat)
    terms = {
        "stories": [f"+{total(story)}" for story in own.stories],
        "received": [str(points_of(card)) for card in own.received],
    }
    notes = [words.labelled(words.say(k).lower(), " ".join(v)) for k, v in terms.items() if v]
    notes += [words.say("skipping")] * own.skipping + deductions(scene, words, seat)
    points = scene.result.scores[seat] if scene.result else own.face_up_points
    return {"score": words.labelled(words.say("points"), str(points)), "notes": notes}
