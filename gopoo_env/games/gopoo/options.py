"""Go Poo!'s options and chosen deals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from gopoo_env._checks import flag, one_of
from gopoo_env.games.decks import read_cards
from gopoo_env.games.gopoo import observation
from gopoo_env.games.gopoo.cards import (
    CARD_NAMES,
    CATEGORIES,
    CATEGORY_NAMES,
    DEFAULT_DECK,
    DIARRHEA,
    HAND_SIZE,
)
from gopoo_env.games.gopoo.deck_file import Deck, read_deck
from gopoo_env.games.gopoo.state import State
from gopoo_env.games.layout import Layout
from gopoo_env.games.options import Options


@dataclass(frozen=True)
class GoPooOptions(Options):
    max_cycles: int | None = 1000
    deck: Deck = DEFAULT_DECK
    repeat_asks: bool = False
    ending: str = "last_draw"
    memory: bool = True

    @classmethod
    def checked(cls, given: dict[str, Any]) -> dict[str, Any]:
        options: dict[str, Any] = super().checked(given) | {
            "deck": read_deck(given["deck"]),
            "repeat_asks": flag("repeat_asks", given["repeat_asks"]),
            "ending": one_of("ending", given["ending"], ("last_draw", "play_on")),
            "memory": flag("memory", given["memory"]),
        }
        size, players = sum(map(sum, options["deck"])), options["num_players"]
        if size <= HAND_SIZE * players:
            raise ValueError(
                f"the deck has {size} cards; {players} players need at least "
                f"{HAND_SIZE * players + 1}"
            )
        return options

    @property
    def copies(self) -> list[int]:
        """The deck's copies of each card."""
        return [copies for row in self.deck for copies in row]

    def to_dict(self) -> dict[str, Any]:
        deck = dict(zip(CATEGORY_NAMES, map(list, self.deck), strict=True))
        return super().to_dict() | {"deck": deck}

    def configure(self, state: State) -> None:
        super().configure(state)
        cards = [card for card, copies in enumerate(self.copies) for _ in range(copies)]
        state["deck_size"] = len(cards)
        state["deck"][: len(cards)] = cards
        state["repeat_asks"] = self.repeat_asks
        state["play_on"] = self.ending == "play_on"
        state["largest_category"] = self.limits()["largest category"]

    def fully_observed(self) -> Self:
        return replace(self, memory=True)

    def observed_layout(self) -> Layout:
        return observation.FULL if self.memory else observation.VISIBLE

    def state_layout(self) -> Layout:
        return observation.state_layout(sum(self.copies))

    def largest_event_number(self) -> int:
        return self.limits()["story points"]

    def limits(self) -> dict[str, int]:
        sizes = [sum(row) for row in self.deck]
        points = [sum(n * value for value, n in enumerate(row, 1)) for row in self.deck]
        return {
            "most copies": max(self.copies),
            "cards": sum(sizes),
            "largest category": max(sizes),
            "smallest category": min(sizes[:CATEGORIES]),
            "story points": sum(points[:CATEGORIES]),
            "diarrhea points": points[DIARRHEA],
        }

    def deck_counts(self) -> list[int]:
        return self.copies

    def par(self) -> float:
        """Shared victories, which are rare, put equal players a little above this."""
        return 1 / self.num_players


def read_deal(deal: Any, options: GoPooOptions) -> tuple[bytes, ...]:
    return (read_cards(deal, CARD_NAMES, options.copies, "the deal"),)


def write_deal(decks: Sequence[bytes]) -> list[str]:
    return [CARD_NAMES[card] for card in decks[0]]
