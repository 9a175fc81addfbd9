"""What a language model is told beyond the rules and its seat's text, in English and Chinese."""

from gopoo_env.games.text.replies import Reading
from gopoo_env.games.text.wording import LANGUAGES, Phrases
from gopoo_env.games.view import View

MAX_QUOTED = 100

PHRASES: Phrases = {
    # A prompt ends in a question beside the moves: given only an order, a small model copies it.
    "question": (
        "You may think first, but your last line must be just your move: {moves}. "
        "Which move do you choose?",
        "可以先思考，但最后一行只写你的行动：{moves}。你选择哪一个？",
    ),
    "try again": (
        "That answer was not accepted: {cause}. Answer with just your move: {moves}. "
        "Which move do you choose?",
        "这个回答无效：{cause}。请只写你的行动：{moves}。你选择哪一个？",
    ),
    "move": ('"{name}"', "“{name}”"),
    "or": (" or ", "或"),
    "no move": ("{quoted!r} is no action", "“{quoted}”不是一个明确的行动"),
    "illegal": ("{quoted!r} is not legal now", "“{quoted}”现在不能选"),
    "ambiguous": ("{quoted!r} could mean more than one move", "“{quoted}”可能指几个不同的行动"),
}


def first_prompt(view: View, language: str) -> str:
    question = _say("question", language, moves=_moves(view, language))
    return "\n\n".join([view.rules(language), view.text(language), question])


def cause_of(reading: Reading, language: str) -> str:
    assert reading.fault
    return _say(reading.fault, language, quoted=reading.quoted[:MAX_QUOTED])


def correction(view: View, reading: Reading, language: str) -> str:
    moves = _moves(view, language)
    return _say("try again", language, cause=cause_of(reading, language), moves=moves)


def _moves(view: View, language: str) -> str:
    names = map(view.setup.spec.action_name, view.legal_actions)
    return _say("or", language).join(_say("move", language, name=name) for name in names)


def _say(key: str, language: str, **values: str) -> str:
    return PHRASES[key][LANGUAGES.index(language)].format(**values)
