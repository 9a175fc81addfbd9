"""Prints a game's state, events and prompts. All is `Text`, so Rich never reads it as markup."""

from collections.abc import Sequence

from rich.columns import Columns
from rich.console import Console
from rich.padding import Padding
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from gopoo_env.games.scene import Scene
from gopoo_env.games.spec import Event
from gopoo_env.games.text.wording import Words
from gopoo_env.render.terminals import TERMINAL_VIEWS

MAX_WIDTH = 100


class Screen:
    def __init__(self, words: Words) -> None:
        self.words = words
        self._console = Console(highlight=False, markup=False, emoji=False)
        self._view = TERMINAL_VIEWS[words.setup.spec.name]

    def say(self, text: str = "", style: str = "") -> None:
        self._print(Text(text, style))

    def events(self, events: Sequence[Event]) -> None:
        for event in self.words.worth_telling(events):
            self.say(self.words.event(event), self._view.EVENT_STYLES.get(event.kind, ""))

    def table(self, scene: Scene) -> None:
        """Prints the cards on the table, any final scores, and whose turn it is or who won."""
        words = self.words
        self.say()
        self.rule(f"{words.say('title')}  |  {self._view.headline(scene, words)}")
        self._print(self._view.board(scene, words))
        self.say()
        if scene.result is not None:
            self.rule(words.say("scores"))
            sums = Table.grid(padding=(0, 1))
            for seat in scene.seats:
                sums.add_row(Text(f"  {words.who(seat)}", "bold"), words.score_sum(scene, seat))
            self._print(sums)
            self.say()
        self.say(words.status(scene), "bold" if scene.result is None else "bold green")

    def rule(self, title: str) -> None:
        self._print(Rule(Text(title, "bold"), style="cyan"))

    def choices(self, labels: Sequence[str]) -> None:
        """Prints a menu, numbered from 1."""
        items = [Text.assemble((f"{n:>2} ", "bold cyan"), text) for n, text in enumerate(labels, 1)]
        self._print(Padding(Columns(items, padding=(0, 3), column_first=True), (0, 0, 0, 1)))

    def ask(self, prompt: str) -> str:
        """Raises EOFError at the end of input."""
        return self._console.input(Text(f"{prompt}> ", "bold cyan")).strip()

    def _print(self, renderable: object) -> None:
        self._console.print(renderable, width=min(self._console.width, MAX_WIDTH))
