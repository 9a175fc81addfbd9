"""Reads the action that a person or a language model wrote."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence

from gopoo_env._checks import brief
from gopoo_env.games.decks import plain_word

MAX_LENGTH = 10_000
FILLER = frozenset(("a", "an", "the", "for", "from", "with", "my", "please"))
NEGATIONS = frozenset(("no", "not", "never", "t", "dont", "cannot", "不", "别"))  # t: of "won't"
# A word, a number, or one Chinese character. Everything else only separates them.
TOKEN = re.compile(r"[a-z]+|\+?[0-9]+|[^\W_]")

Tokens = tuple[str, ...]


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
    said, squeezed = _tokens(text), "".join(_tokens(text, ()))
    written = [(action, way) for action, each in spellings.items() for way in each]
    if "+" not in squeezed:  # the sign may be left out, but where it is given it counts
        written = [(action, way.replace("+", "")) for action, way in written]
    ways = [(action, _tokens(way)) for action, way in written]
    # Spaces are forgiven even where they are missing, or fall inside a word.
    exact = {action for action, way in written if "".join(_tokens(way, ())) == squeezed}
    exact |= {action for action, way in ways if "".join(way) == "".join(said)}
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


def _tokens(text: str, skipped: Collection[str] = FILLER) -> Tokens:
    plain = re.sub(r"\+\s+", "+", plain_word(unicodedata.normalize("NFKC", text)))
    return tuple(token for token in TOKEN.findall(plain) if token not in skipped)


def _holds(said: Tokens, way: Tokens) -> bool:
    return any(said[at : at + len(way)] == way for at in range(len(said) - len(way) + 1))


def _abbreviates(said: Tokens, way: Tokens) -> bool:
    """Bare numbers do not: nothing says whether they count actions, seats or points."""
    return set(said) <= set(way) and not all(token.lstrip("+").isdigit() for token in said)
