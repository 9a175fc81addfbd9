"""Seats a language model, or any other function from text to text."""

from collections.abc import Callable
from typing import Any

from gopoo_env._checks import brief, whole_number
from gopoo_env.games.text.wording import Words, checked_language
from gopoo_env.games.view import View

MAX_TRIES = 100


class TextAgent:
    """Sends `ask` the rules and the seat's text, and reads a move off the reply's last line.

    A reply that is no legal move is sent back with the cause. After `tries` of them the agent
    forfeits, which an evaluation counts; where the table allows no forfeits, it raises.
    """

    def __init__(self, ask: Callable[[str], str], language: str = "en", tries: int = 3) -> None:
        if not callable(ask):
            raise TypeError(f"ask must be a function from a prompt to a reply, not {brief(ask)}")
        self.name = getattr(ask, "__name__", type(ask).__name__)
        self.language = checked_language(language)
        self._ask = ask
        self._tries = whole_number("tries", tries, 1, MAX_TRIES)

    def start(self, seat: int, options: dict[str, Any], seed: int) -> None:
        """Each prompt is complete, so there is nothing to remember."""

    def choose(self, view: View) -> int:
        if len(view.legal_actions) == 1:
            return view.legal_actions[0]
        words = Words.for_setup(view.setup, self.language)
        prompt = "\n\n".join([words.rules(), view.text(self.language), words.say("last line")])
        cause = ""
        for _ in range(self._tries):
            reply = self._ask(prompt)
            if not isinstance(reply, str):
                raise TypeError(f"its reply must be text, not {brief(reply)}")
            lines = [line for line in reply.splitlines() if any(map(str.isalnum, line))]
            try:
                return view.parse_action(lines[-1] if lines else "")
            except ValueError as error:
                cause = str(error)
                prompt += "\n\n" + words.say("try again", cause=cause)
        if not view.setup.forfeits:
            raise ValueError(f"none of {self._tries} replies was a legal move; the last: {cause}")
        return int(view.action_mask.argmin())
