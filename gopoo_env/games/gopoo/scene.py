"""Reads Go Poo!'s cards and each seat's public standing from a `Scene`."""

from itertools import compress
from typing import NamedTuple, Self

from gopoo_env.games.gopoo.cards import CATEGORIES, CATEGORY_NAMES, DIARRHEA
from gopoo_env.games.scene import Cards, Scene

STORY_CATEGORIES = CATEGORY_NAMES[:CATEGORIES]
BAD = CATEGORY_NAMES[DIARRHEA]


def category_of(card: str) -> str:
    return card.rpartition("-")[0]


def points_of(card: str) -> int:
    """Negative for diarrhea."""
    category, _, points = card.rpartition("-")
    return -int(points) if category == BAD else int(points)


def total(cards: Cards) -> int:
    return sum(map(points_of, cards))


def cards_in(category: str, hand: Cards) -> Cards:
    """A hand's cards of one category, the best first."""
    return tuple(card for card in reversed(hand) if category_of(card) == category)


def asked_category(scene: Scene) -> str | None:
    """What was asked for, while an answer is awaited."""
    flags = scene.fields["asked_category"]
    return next(compress(CATEGORY_NAMES, flags.tolist()), None)


class Standing(NamedTuple):
    hand: Cards | None
    hand_size: int
    stories: tuple[Cards, ...]
    received: Cards  # face-up diarrhea
    on_turn: bool
    answering: bool
    skipping: bool

    @classmethod
    def of(cls, scene: Scene, seat: int) -> Self:
        live = scene.result is None
        return cls(
            hand=scene.hands[seat],
            hand_size=int(scene.of_seat("hand_sizes", seat)),
            stories=tuple(event.cards for event in scene.events("story") if event.seat == seat),
            received=tuple(e.cards[0] for e in scene.events("attack") if e.target == seat),
            on_turn=live and bool(scene.of_seat("on_turn", seat)),
            answering=live and bool(scene.of_seat("asked_seat", seat)),
            skipping=live and bool(scene.of_seat("skipping", seat)),
        )

    @property
    def face_up_points(self) -> int:
        return sum(map(total, self.stories)) + total(self.received)
