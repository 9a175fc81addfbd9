"""Hints for a person at the terminal. They come from that seat's views alone."""

import functools
from collections import deque

import numpy as np

from gopoo_env._imports import name_of
from gopoo_env.agents.interface import StochasticAgent
from gopoo_env.agents.networks.expert import expert_knows_deck
from gopoo_env.agents.seated import SeatedAgent
from gopoo_env.agents.spec import AgentLike, AgentSpec
from gopoo_env.games.scene import Scene
from gopoo_env.games.setup import Setup
from gopoo_env.games.text.wording import Words, printable
from gopoo_env.games.view import View
from gopoo_env.show.review.judges import LAST_RESORT, Judge, knows_win_probabilities, load_judge

MOVES_SHOWN = 3
SAMPLES = 256  # deals on which each move is played out
SEED = 0  # never the game's seed, which decides the hidden cards


class Hints:
    """For one seat in one game. With no `hinter`, the expert's, or `smart`'s on another deck."""

    def __init__(self, hinter: AgentLike | None, setup: Setup, seat: int, words: Words) -> None:
        self._setup, self._seat, self._words = setup, seat, words
        self._replaces_expert = hinter is None and not expert_knows_deck(setup)
        default = LAST_RESORT if self._replaces_expert else "expert"
        self._spec = AgentSpec.parse(default if hinter is None else hinter).imported()
        self._name = printable(self._spec.text or name_of(self._spec.instance))
        self._unseen = deque[View]()  # the seat's turns since the last hint
        self._lines: list[str] = []
        if hinter is not None:
            _ = self._hinter  # a mistake in it shows before the game starts

    @functools.cached_property
    def _hinter(self) -> Judge | SeatedAgent:
        if knows_win_probabilities(load_judge(self._spec, self._setup)):
            return Judge(self._spec, self._setup, SAMPLES, SEED)
        return SeatedAgent(self._spec, self._setup, self._seat, SEED)

    def note_turn(self, view: View) -> None:
        """Call it at each of the seat's turns, forced or not: an agent with a memory needs all."""
        self._unseen.append(view)

    def lines(self) -> list[str]:
        """The hint for the latest turn. An error in the hinter is told, and the game goes on."""
        if self._unseen:
            try:
                self._lines = self._hint(self._unseen[-1])
            except ValueError as error:
                self._lines = [self._words.say("no hint", cause=printable(str(error)))]
            self._unseen.clear()
        why = [self._words.say("hint without expert", name=self._name)] * self._replaces_expert
        return why + self._lines

    def _hint(self, view: View) -> list[str]:
        hinter = self._hinter
        if isinstance(hinter, Judge):
            return self._win_probabilities(hinter, view)
        if hinter.agent.needs.memory:
            for earlier in list(self._unseen)[:-1]:
                hinter.probabilities(earlier)
        return self._move_probabilities(hinter, view)

    def _win_probabilities(self, judge: Judge, view: View) -> list[str]:
        say, (values, best) = self._words.say, judge.every_move(view)
        moves = sorted(view.legal_actions, key=lambda move: (move != best, -values[move]))
        lines = [say("hint wins", name=self._name), *self._listed(view, moves, values)]
        if judge.opponent and not judge.exact:
            opponent = self._name if judge.opponent == judge.name else judge.opponent
            lines.append(say("hint estimates", opponent=opponent))
        return lines

    def _move_probabilities(self, seated: SeatedAgent, view: View) -> list[str]:
        say, shares = self._words.say, seated.probabilities(view)
        moves = sorted((m for m in view.legal_actions if shares[m] > 0), key=lambda m: -shares[m])
        if not isinstance(seated.agent, StochasticAgent):  # it gave one move, and no probability
            return [say("hint move", name=self._name), f"  {self._numbered(view, moves[0])}"]
        return [say("hint shares", name=self._name), *self._listed(view, moves, shares)]

    def _listed(self, view: View, moves: list[int], chances: np.ndarray) -> list[str]:
        return [
            f"  {self._numbered(view, move)}  ({_percent(chances[move])})"
            for move in moves[:MOVES_SHOWN]
        ]

    def _numbered(self, view: View, move: int) -> str:
        """As in the menu."""
        label = self._words.action_label(Scene.of_view(view), move)
        return f"{view.legal_actions.index(move) + 1} {label}"


def _percent(chance: float) -> str:
    """Rounding must not make a move look certain or impossible."""
    if 0 < chance < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= chance < 1 else f"{chance:.0%}"
