"""The compiled bots' names. A permanent name, and its number, never change their meaning."""

from typing import Any

ALIASES = {"smart": "smart-v1"}


def permanent_name(name: str) -> str:
    """Resolves an alias. Any other name is returned unchanged."""
    return ALIASES.get(name, name)


class BotNames(tuple[str, ...]):
    """A game's permanent names, by number. `in` and `index` also find a bot by its alias."""

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and super().__contains__(permanent_name(name))

    def index(self, name: str, *span: Any) -> int:
        return super().index(permanent_name(name), *span)
