"""What a language model is told beyond the rules and its seat's text, in English and Chinese."""

from gopoo_env.games.text.replies import Reading
from gopoo_env.games.text.wording import LANGUAGES, Phrases
from gopoo_env.games.view import View

MAX_QUOTED = 100

PHRASES: Phrases = {
    "last line": (
        "Think if you like, then write your move alone on the last line.",
        "可以先思考，然后在最后一行只写出你的行动。",
    ),
    "try again": (
        "That answer was not accepted: {cause}. Answer with exactly one of these, and nothing "
        "else: {moves}.",
        "这个回答无效：{cause}。请只回答下面的一个行动，不要写别的：{moves}。",
    ),
    "no move": ("{quoted!r} is no action", "“{quoted}”不是一个明确的行动"),
    "illegal": ("{quoted!r} is not legal now", "“{quoted}”现在不能选"),
    "ambiguous": ("{quoted!r} could mean more than one move", "“{quoted}”可能指几个不同的行动"),
}


def first_prompt(view: View, language: str) -> str:
    return "\n\n".join([view.rules(language), view.text(language), _say("last line", language)])


def cause_of(reading: Reading, language: str) -> str:
    assert reading.fault
    return _say(reading.fault, language, quoted=reading.quoted[:MAX_QUOTED])


def correction(view: View, reading: Reading, language: str) -> str:
    moves = ", ".join(map(view.setup.spec.action_name, view.legal_actions))
    return _say("try again", language, cause=cause_of(reading, language), moves=moves)


def _say(key: str, language: str, **values: str) -> str:
    return PHRASES[key][LANGUAGES.index(language)].format(**values)
