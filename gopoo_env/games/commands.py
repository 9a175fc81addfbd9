"""Reads the action that a person or a language model wrote."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from gopoo_env._checks import brief
from gopoo_env.games.decks import plain_word

MAX_LENGTH = 10_000
FILLER = frozenset(("a", "an", "the", "for", "from", "with", "my", "please"))
NEGATIONS = frozenset(("not", "never", "don", "dont", "won", "cannot", "不", "别"))
# A word, a number, or one Chinese character. Everything else only separates them.
TOKEN = re.compile(r"[a-z]+|[0-9]+|[^\W_]")

Tokens = tuple[str, ...]


def tokens_of(text: str) -> Tokens:
    found = TOKEN.findall(plain_word(unicodedata.normalize("NFKC", text)))
    return tuple(token for token in found if token not in FILLER)


def action_named(text: str, names: Sequence[str]) -> int:
    return read_action(text, {action: [name] for action, name in enumerate(names)})


def read_action(
    text: str, spellings: Mapping[int, Sequence[str]], legal: Sequence[int] | None = None
) -> int:
    """The one action that `text` means, given the ways to write each; the first is its name.

    In order of preference: the text is a spelling, holds one, or has only words of one.
    """
    if not isinstance(text, str):
        raise TypeError(f"an action to parse must be text, not {brief(text)}")
    if len(text) > MAX_LENGTH:
        raise ValueError(f"an action is at most {MAX_LENGTH:,} characters long, not {len(text):,}")
    said = tokens_of(text)
    ways = [(action, tokens_of(way)) for action, each in spellings.items() for way in each]
    # Spaces are forgiven even where they are missing, or fall inside a word.
    squeezed = "".join(TOKEN.findall(plain_word(unicodedata.normalize("NFKC", text))))
    exact = {
        action
        for action, each in spellings.items()
        for way in each
        if tokens_of(way) == said or "".join(TOKEN.findall(way.lower())) == squeezed
    }
    negations = NEGATIONS.intersection(said)  # "do not draw" holds "draw", but does not mean it
    held = {action for action, way in ways if _holds(said, way) and negations <= set(way)}
    allowed = set(spellings if legal is None else legal)
    hinted = {action for action, way in ways if action in allowed and _abbreviates(said, way)}
    meant = exact or held or hinted
    if len(meant) == 1 and meant <= allowed:
        return meant.pop()
    names = ", ".join(spellings[a][0] for a in sorted(meant if len(meant) > 1 else allowed))
    if len(meant) > 1:
        raise ValueError(f"{brief(text)} is ambiguous: it could mean {names}")
    fault = "is not legal now" if meant else "is no action"
    raise ValueError(f"{brief(text)} {fault}; the choices are {names}")


def _holds(said: Tokens, way: Tokens) -> bool:
    return any(said[at : at + len(way)] == way for at in range(len(said) - len(way) + 1))


def _abbreviates(said: Tokens, way: Tokens) -> bool:
    """Bare numbers do not: nothing says whether they count actions, seats or points."""
    return set(said) <= set(way) and not all(token.isdigit() for token in said)
