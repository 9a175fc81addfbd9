"""Reads one action from a short command. `replies` reads a language model's whole answer."""

import functools
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence

from gopoo_env._checks import brief
from gopoo_env.games.decks import plain_word

MAX_LENGTH = 10_000
FILLER = frozenset(("a", "an", "the", "for", "from", "with", "my", "please"))
# A word, a number, or one Chinese character. Everything else only separates them.
TOKEN = re.compile(r"[a-z]+|\+?[0-9]+|[^\W_]")
# Next to one of these, a move is mentioned but not chosen: "do not draw", "better than a draw".
HEDGES = re.compile(
    r"\b(no|not|never|t|cannot|(do|does|did|ca|wo|should|would|could|must|is)nt|nor|neither"  # n't
    r"|or|than|versus|vs|rather|instead of|if|unless|whether|avoid\w*|without|except|skip|refuse"
    r"|bad|poor|worse|worst|wrong|mistake|blunder|illegal|risky|useless|pointless)\b"
    r"|[不别没勿或比若否错差]|如 果|除 非|避 免|还 是|无 法|与 其|放 弃|拒 绝"
)
# The words that say what kind of move it is, by the first word of the action's name.
VERBS = {
    "draw": ("draw", "pass", "抽", "过"),
    "ask": ("ask", "要"),
    "give": ("give", "给"),
    "attack": ("attack", "攻"),
    "wait": ("wait", "等"),
    "play": ("play", "打", "出"),
    "press": ("press", "按"),
}

Tokens = tuple[str, ...]


def action_named(text: str, names: Sequence[str]) -> int:
    return Vocabulary({action: [name] for action, name in enumerate(names)}).read(text)


class Vocabulary:
    """The ways to write each action, of which the first is its name."""

    def __init__(
        self, spellings: Mapping[int, Sequence[str]], legal: Sequence[int] | None = None
    ) -> None:
        self.names = {action: each[0] for action, each in spellings.items()}
        self.legal = set(spellings if legal is None else legal)
        self.ways: list[tuple[int, Tokens]] = []
        # Spaces are forgiven even where they are missing, or fall inside a word.
        self._by_letters: dict[str, set[int]] = {}
        for action, each in spellings.items():
            for way, letters in {form for text in each for form in _forms(text)}:
                self.ways.append((action, way))
                for key in (letters, "".join(way)):
                    self._by_letters.setdefault(key, set()).add(action)

    def read(self, text: str) -> int:
        """The one legal action that `text` means.

        In order of preference: the text equals a spelling, contains one, or abbreviates one.
        """
        if not isinstance(text, str):
            raise TypeError(f"an action to parse must be text, not {brief(text)}")
        if len(text) > MAX_LENGTH:
            raise ValueError(
                f"an action is at most {MAX_LENGTH:,} characters long, not {len(text):,}"
            )
        said = tokens_of(text)
        meant = (
            self.spelled(tokens_of(text, ())) | self.spelled(said)
            or self._held_in(said)
            or {action for action, way in self.ways if abbreviates(said, way)} & self.legal
        )
        if len(meant) == 1 and meant <= self.legal:
            return meant.pop()
        if len(meant) > 1:
            raise ValueError(f"{brief(text)} is ambiguous: it could mean {self.listed(meant)}")
        fault = "is not legal now" if meant else "is no action"
        raise ValueError(f"{brief(text)} {fault}; the choices are {self.listed(self.legal)}")

    def spelled(self, said: Tokens) -> set[int]:
        return set(self._by_letters.get("".join(said), ()))

    def verbs(self, action: int) -> Tokens:
        return VERBS[self.names[action].split()[0]]

    def listed(self, actions: Iterable[int]) -> str:
        return ", ".join(self.names[action] for action in sorted(actions))

    def _held_in(self, said: Tokens) -> set[int]:
        """The actions that the text contains. A single one counts only if nothing casts doubt."""
        held, rest = set(), list(said)
        for action, way in self.ways:
            for at in _places(said, way) if len("".join(way)) > 1 else ():  # 过 is in many words
                held.add(action)
                rest[at : at + len(way)] = ["_"] * len(way)
        if len(held) != 1:
            return held
        others = {self.verbs(action)[0] for action in self.legal - held}
        runs_on = re.search(r"_ \d", " ".join(rest))  # "give 3.5", "attack 2 3"
        return set() if runs_on or others.intersection(rest) or is_hedged(rest) else held


def tokens_of(text: str, skipped: Collection[str] = FILLER) -> Tokens:
    plain = re.sub(r"\+\s+", "+", plain_word(unicodedata.normalize("NFKC", text)))
    return tuple(token for token in TOKEN.findall(plain) if token not in skipped)


def is_hedged(said: Iterable[str]) -> bool:
    return bool(HEDGES.search(" ".join(said)))


def abbreviates(said: Tokens, way: Tokens) -> bool:
    """Whether `said` has only words of `way`. Bare numbers could mean anything, so they fail."""
    if not set(said) <= set(way) or all(token.lstrip("+").isdigit() for token in said):
        return False
    # "No more" is a part of Poopyhead's call, and "no press" is not.
    following = zip(said, (*said[1:], ""), strict=True)
    return all(_places(way, pair) for pair in following if is_hedged(pair[:1]))


@functools.lru_cache(maxsize=4096)
def _forms(spelling: str) -> list[tuple[Tokens, str]]:
    """A spelling as tokens and as joined letters, with and without its optional + sign."""
    texts = (spelling, spelling.replace("+", ""))
    return [(tokens_of(text), "".join(tokens_of(text, ()))) for text in texts]


def _places(said: Tokens, way: Tokens) -> list[int]:
    return [at for at in range(len(said) - len(way) + 1) if said[at : at + len(way)] == way]
