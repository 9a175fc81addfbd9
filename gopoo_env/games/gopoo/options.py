"""Go Poo!'s options and chosen deals."""

import os
import re
import tomllib
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from gopoo_env._checks import brief, flag, one_of, whole_number
from gopoo_env._files import read_text
from gopoo_env.games.decks import listed, plain_word, read_cards
from gopoo_env.games.gopoo import observation
from gopoo_env.games.gopoo.cards import (
    CARD_NAMES,
    CATEGORIES,
    CATEGORY_NAMES,
    DEFAULT_DECK,
    DIARRHEA,
    HAND_SIZE,
    MAX_DECK,
    VALUES,
)
from gopoo_env.games.gopoo.state import State
from gopoo_env.games.layout import Layout
from gopoo_env.games.options import Options

Deck = tuple[tuple[int, ...], ...]

MAX_FILE_BYTES = 65_536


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

    def most_events_between_decisions(self) -> int:
        """If the seat misses a turn, the others have two each, and may ask only one another."""
        limits, others = self.limits(), self.num_players - 1
        turns = 2 * others
        asks_each = limits["cards"] if self.repeat_asks else CATEGORIES
        gifts = turns * min(asks_each * (others - 1), limits["cards"])
        stories = min(gifts + turns + self.num_players, limits["smallest category"])
        ends_of_turns = 3 * (turns + 1)  # an ask, its answer and a skip
        deal_and_end = HAND_SIZE + 2 * self.num_players + 1
        rows = 2 * gifts + CATEGORIES * stories + ends_of_turns + deal_and_end
        return -(-rows // 32) * 32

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


# The `deck` option: a mapping, or the path of a TOML file.


def read_deck(deck: Any) -> Deck:
    if deck is None or deck is DEFAULT_DECK:
        return DEFAULT_DECK
    if isinstance(deck, Mapping):
        return _checked(deck)
    if not isinstance(deck, str | os.PathLike):
        raise TypeError(
            "deck must be a mapping like {'person': [4, 3, 2, 1, 1], ...} "
            f"or the path of a TOML file, not {brief(deck)}"
        )
    # Pasted text and Chinese keyboards bring spaces and punctuation that TOML does not know.
    text = unicodedata.normalize("NFKC", read_text(deck, MAX_FILE_BYTES, "deck file"))
    try:
        return _checked(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise ValueError(
            f"the deck file {deck} is not TOML{_near(error, text)}: {error}. "
            "A line reads: person = [4, 3, 2, 1, 1]"
        ) from None
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"in the deck file {deck}: {error}") from None


def _near(error: tomllib.TOMLDecodeError, text: str) -> str:
    """The entry that the parser stopped in, which shows its key."""
    line = re.search(r"at line (\d+)", str(error))
    read = [each for each in text.split("\n")[: line and int(line[1])] if each.strip()]
    return f" near {brief(read[-1].strip())}" if read else ""


def _checked(deck: Mapping[Any, Any]) -> Deck:
    accepted = ", ".join(CATEGORY_NAMES)
    rows: dict[str, tuple[int, ...]] = {}
    for key, row in deck.items():
        name = plain_word(key) if isinstance(key, str) else key
        if name not in CATEGORY_NAMES:
            raise ValueError(f"the deck has an unknown category {brief(key)}; use {accepted}")
        if name in rows:
            raise ValueError(f"the deck lists {name!r} twice, the second time as {key!r}")
        copies = listed(row, f"the deck's {key!r}")
        if len(copies) != VALUES:
            raise ValueError(
                f"the deck's {key!r} needs 5 numbers, the copies worth 1 to 5, not {len(copies)}"
            )
        rows[name] = tuple(whole_number(f"each count in {key!r}", n, 0, MAX_DECK) for n in copies)
    if missing := [name for name in CATEGORY_NAMES if name not in rows]:
        raise ValueError(
            f"the deck lacks {', '.join(missing)}; list all of {accepted}, with zeros for none"
        )
    if rows["diarrhea"][0]:
        raise ValueError(
            "no diarrhea card is worth 1 point: the deck's 'diarrhea' must start with 0"
        )
    if (size := sum(map(sum, rows.values()))) > MAX_DECK:
        raise ValueError(f"the deck has {size} cards; the limit is {MAX_DECK}")
    return tuple(rows[name] for name in CATEGORY_NAMES)
