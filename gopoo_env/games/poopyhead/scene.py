"""Reads Poopyhead's top card, playable cards and round from a `Scene`."""

from itertools import compress

from gopoo_env.engine.record import NOBODY
from gopoo_env.games.poopyhead.cards import CARD_NAMES
from gopoo_env.games.poopyhead.rules import followers
from gopoo_env.games.scene import Cards, Scene


def top_card(scene: Scene) -> str | None:
    return next(compress(CARD_NAMES, scene.fields["top"].ravel().tolist()), None)


def playable_cards(scene: Scene) -> Cards:
    """The kinds that may land next, whoever holds them."""
    top = top_card(scene)
    kinds = followers(CARD_NAMES.index(top) if top else NOBODY)
    return tuple(CARD_NAMES[kind] for kind in sorted(set(kinds)))


def round_of(scene: Scene) -> int:
    """The current round, or the last one played; from 1."""
    rounds = scene.setup.options.to_dict()["rounds"]
    return min(rounds, rounds - int(scene.fields["rounds_left"]) + 1)
