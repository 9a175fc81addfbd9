"""Reads the `deck` option: a mapping, or the path of a TOML file."""

import os
import re
import tomllib
import unicodedata
from collections.abc import Mapping
from typing import Any

from gopoo_env._checks import brief, whole_number
from gopoo_env._files import read_text
from gopoo_env.games.decks import listed, plain_word
from gopoo_env.games.gopoo.cards import CATEGORY_NAMES, DEFAULT_DECK, MAX_DECK, VALUES

Deck = tuple[tuple[int, ...], ...]

MAX_FILE_BYTES = 65_536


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
