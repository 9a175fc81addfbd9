"""Converting between card names and numbers, and validating the cards of `deal=`."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from gopoo_env._checks import brief


def listed(value: Any, what: str) -> Sequence[Any]:
    if isinstance(value, np.ndarray) and value.ndim:
        return value.tolist()
    if not isinstance(value, list | tuple):
        raise TypeError(f"{what} must be a list, not {brief(value)}")
    return value


def plain_word(word: str) -> str:
    """Lower case, unpadded, and in this package's spelling."""
    return word.strip().lower().replace("colour", "color").replace("diarrhoea", "diarrhea")


def read_cards(cards: Any, names: Sequence[str], copies: Sequence[int], what: str) -> bytes:
    """Card names as numbers. They must be exactly the deck, which has `copies` of each card."""
    cards = listed(cards, what)
    if len(cards) > 2 * sum(copies):
        raise ValueError(f"{what} must be exactly the deck's {sum(copies)} cards, not {len(cards)}")
    numbers = []
    for card in cards:
        name = plain_word(card) if isinstance(card, str) else None
        if name not in names:
            raise ValueError(
                f"{what} holds {brief(card)}, which is no card; "
                f"cards are written like {names[0]!r} or {names[-1]!r}"
            )
        numbers.append(names.index(name))
    given = Counter(numbers)
    wrong = [
        f"{given[card]} of {name} where the deck has {copies[card]}"
        for card, name in enumerate(names)
        if given[card] != copies[card]
    ]
    if wrong:
        raise ValueError(
            f"{what} must be exactly the deck's {sum(copies)} cards, "
            f"but its {len(numbers)} include {', '.join(wrong[:4])}"
        )
    return bytes(numbers)


def names_in(counts: Any, names: Sequence[str]) -> tuple[str, ...]:
    """A hand as sorted card names, given how many copies of each card it has."""
    copies = zip(names, counts.tolist(), strict=True)
    return tuple(name for name, count in copies if count for _ in range(count))
