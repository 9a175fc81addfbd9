"""Finds the move in a language model's reply, which may reason before it or after.

A wrong guess would be counted as the model's play, while asking again costs only a prompt. So a
move counts only where a line or a sentence states it, with no word that is not known to be
harmless, and where nothing else in the reply puts it in doubt.
"""

import re
from itertools import takewhile
from typing import Literal, NamedTuple

from gopoo_env.games.text.commands import (
    FILLER,
    Tokens,
    Vocabulary,
    abbreviates,
    is_hedged,
    tokens_of,
)

MAX_STATEMENT = 40  # words
SKIPPED = FILLER | {"card", "cards"}
# What may stand before a move, as in "So I think I'll" or "Final answer:", and after it.
LEAD_IN = frozenset(
    tokens_of(
        "i ll m d am will would should shall must want going to let s me think choose pick select "
        "decide decided go make take is be it this turn now so thus hence therefore ok okay final "
        "best chosen legal you your move action answer choice decision option boxed text "
        "我的最终后佳答案回行动选择决定是将会要想就所以因此应该这合"
    )
)
SIGN_OFF = re.compile(
    r" (now|this turn|it is|is best|is (best |final )?(move|choice|answer)|吧|了)$"
)
FIRST_PERSON = frozenset(("i", "let", "best", "answer", "move", "我"))
FINAL = re.compile(r"\bfinal\b|最终", re.IGNORECASE)
REASON = re.compile(r"(because|since|reason\w*|rationale|explanation)\b|因 为|理 由|原 因|解 释")
# A move that follows one of these is hypothetical, or planned for later.
SUPPOSING = re.compile(
    r"\b(if|unless|when|once|after\w*|suppos\w+|assuming|otherwise|next|later|then|normally|usually"
    r"|alternative\w*|other|another|could|might|maybe|perhaps|options|moves)\b"
    r"|如 果|假 [如设]|要 是|否 则|下 [一回次]|[然之以] 后|[也或] 许|可 [以能选]|备 选|另"
)
RETRACTING = re.compile(
    r"\b(actually|instead|but|however|though|although|reconsider\w*|second thought\w*|correction"
    r"|chang\w+|scratch|sorry|oops|hmm+|wait|prefer\w*)\b|[改换但却]|算 了|其 实|可 是|等 等"
)
THINKING = re.compile(r"\A.*</think(ing)?>|<think(ing)?>.*", re.DOTALL | re.IGNORECASE)
BULLET = re.compile(r"\s*([-*•]\s|\d+[.)]\s|\d+、)")
SENTENCE_END = re.compile(r"(?<=[.!?;])\s|(?<=[。！？；])|(?=\bbecause\b|\bsince\b|因为)", re.I)
DOUBT = re.compile(r"[?？❌✗✘]|~~")
RECIPIENT = re.compile(r"\bto player \d\b", re.IGNORECASE)  # a gift has only one

Fault = Literal["no move", "illegal", "ambiguous"]


class Reading(NamedTuple):
    """The parsed action, or else what is wrong and the offending text."""

    action: int | None
    fault: Fault | None = None
    quoted: str = ""


class _Part(NamedTuple):
    """A line that states a move, or a sentence of any other line."""

    text: str
    actions: set[int]  # what it states; several if its words fit several
    introduced: bool  # by words such as "I will" or "Move:"
    whole_line: bool
    bulleted: bool


def read_reply(reply: str, vocabulary: Vocabulary) -> Reading:
    lines = [line for line in THINKING.sub("", reply).splitlines() if any(map(str.isalnum, line))]
    parts = [part for line in lines for part in _parts_of(line, vocabulary, len(lines) == 1)]
    unread = Reading(None, "no move", lines[-1].strip() if lines else "")
    stating = [at for at, part in enumerate(parts) if part.actions]
    if not stating:
        return unread
    at = stating[-1]
    before, chosen, after = parts[:at], parts[at], parts[at + 1 :]
    if len(chosen.actions) > 1:
        return Reading(None, "ambiguous", chosen.text)
    if rivals := _rivals(chosen, before, is_last=not after):
        return Reading(None, "ambiguous", f"{rivals[-1].text} / {chosen.text}")
    if before and _only_mentions_what_follows(before[-1], chosen):
        return unread
    if after and not _merely_explains(chosen, after, vocabulary):
        return unread
    (action,) = chosen.actions
    return Reading(action) if action in vocabulary.legal else Reading(None, "illegal", chosen.text)


def _parts_of(line: str, vocabulary: Vocabulary, alone: bool) -> list[_Part]:
    bullet = BULLET.match(line)
    line = line[bullet.end() if bullet else 0 :].strip()
    actions, introduced = _stated(line, vocabulary, needs_verb=not alone)
    if actions:
        return [_Part(line, actions, introduced, True, bool(bullet))]
    return [
        _Part(sentence.strip(), *_concluded(sentence, vocabulary), False, bool(bullet))
        for sentence in SENTENCE_END.split(line)
        if any(map(str.isalnum, sentence))
    ]


def _concluded(sentence: str, vocabulary: Vocabulary) -> tuple[set[int], bool]:
    """What a sentence states, or else its last clause: "I lack a size, so I will ask for one"."""
    actions, introduced = _stated(sentence, vocabulary)
    *grounds, clause = re.split("[,，]", sentence.rstrip(",， "))
    if actions or FIRST_PERSON.isdisjoint(tokens_of(clause)) or _has(SUPPOSING, " ".join(grounds)):
        return actions, introduced
    return _stated(clause, vocabulary)


def _stated(text: str, vocabulary: Vocabulary, needs_verb: bool = True) -> tuple[set[int], bool]:
    """The actions that match the whole text after any lead-in, and whether it has a lead-in."""
    said = tokens_of(RECIPIENT.sub("", text), SKIPPED)
    if len(said) > MAX_STATEMENT or DOUBT.search(text):
        return set(), False
    if spelled := vocabulary.spelled(said):
        return spelled, False
    said = tuple(SIGN_OFF.sub("", " ".join(said)).split())
    leading = len([*takewhile(LEAD_IN.__contains__, said)])
    cores = [said[first:] for first in range(leading + 1)]  # 要 is a lead-in, and also "ask"
    spelled = {action for core in cores for action in vocabulary.spelled(core)}
    described = {a for core in cores for a in _described(core, vocabulary, needs_verb)}
    return spelled or described, leading > 0


def _described(said: Tokens, vocabulary: Vocabulary, needs_verb: bool) -> set[int]:
    """Legal actions whose name and label have all these words: "give 3 (Stinky Cheese)"."""
    found = set()
    for action, way in vocabulary.ways:
        if action in vocabulary.legal:
            verbs = set(vocabulary.verbs(action))
            all_but_verb = not needs_verb and len(said) > 1 and set(said) == set(way) - verbs
            enough = all_but_verb or not verbs.isdisjoint(said)
            if enough and abbreviates(said, tokens_of(vocabulary.names[action]) + way):
                found.add(action)
    return found


def _rivals(chosen: _Part, before: list[_Part], is_last: bool) -> list[_Part]:
    """Earlier statements of a move that `chosen` does not clearly overrule."""
    if FINAL.search(chosen.text):
        return []
    if chosen.bulleted:  # one of a list of candidates, for all we know
        return [p for p in before if p.bulleted or (p.actions and p.actions != chosen.actions)]
    others = [p for p in before if p.actions and not p.bulleted and not p.actions >= chosen.actions]
    # Alone on the last line, as the prompt asks, it overrules moves that the reasoning named.
    return [p for p in others if p.whole_line] if chosen.whole_line and is_last else others


def _only_mentions_what_follows(previous: _Part, chosen: _Part) -> bool:
    """Whether `previous` makes `chosen` a mere mention, as "I must avoid:" does."""
    text = previous.text.rstrip("*_` ")
    if not text.endswith((":", "：", ";", "；", ",", "，")):
        return not re.search(r"[.!?。！？]$", text) and is_hedged(tokens_of(text)[-1:])
    clause = re.split("[,，]", text[:-1])[-1]
    return (_has(SUPPOSING, text) or is_hedged(tokens_of(clause))) and not FINAL.search(chosen.text)


def _merely_explains(chosen: _Part, after: list[_Part], vocabulary: Vocabulary) -> bool:
    said = " ".join(tokens_of(" ".join(part.text for part in after)))
    (action,) = chosen.actions
    if chosen.bulleted or RETRACTING.search(said):
        return False
    if REASON.match(said):  # it may compare the move with others, and say what a hand lacks
        return not any(is_hedged(tokens_of(part.text)) for part in after[1:])
    verbs = {verb for other in vocabulary.legal - {action} for verb in vocabulary.verbs(other)}
    names_another = any(re.search(rf"\b{verb.removesuffix('e')}(?!er)", said) for verb in verbs)
    return chosen.introduced and not names_another and not is_hedged([said])


def _has(pattern: re.Pattern[str], text: str) -> bool:
    return bool(pattern.search(" ".join(tokens_of(text))))
