"""The data from which a review's HTML page draws a Poopyhead position."""

from typing import Any

from gopoo_env.games.poopyhead.cards import CARD_NAMES
from gopoo_env.games.poopyhead.scene import top_card
from gopoo_env.games.poopyhead.words import Words
from gopoo_env.games.scene import Scene


def faces(words: Words) -> dict[str, dict[str, str]]:
    """Each card as the rooms draw it."""
    return {
        card: {
            "label": words.card_name(card),
            "classes": f"tile.{colour}",
            "symbol": colour,
            "picture": symbol,
            "title": words.say(symbol),
        }
        for card in CARD_NAMES
        for symbol, colour in [card.split("-")]
    }


def middle(scene: Scene, words: Words) -> dict[str, Any]:
    return {"label": words.progress(scene), "drawing": "cushion", "top": top_card(scene)}


def standing(scene: Scene, words: Words, seat: int) -> dict[str, Any]:
    return {
        "score": words.pile_count(int(scene.of_seat("piles", seat))),
        "notes": [words.say("caller")] * (seat == scene.flagged("caller")),
    }
