"""The standard ladders. A version never changes: another panel, deal or match size is a new one."""

from gopoo_env._checks import whole_number
from gopoo_env.arena.ladder.entrants import Entrant
from gopoo_env.games.setup import Setup

STANDARD_GAMES = 2400  # of each match
STANDARD_SEED = 0
TABLE_SIZES = (2, 3, 4)

# For each version, the permanent name of each of the report's rows that could mean another agent.
PINNED = {
    1: {"smart": "smart-v0", "expert": "expert-v0"},
    2: {"smart": "smart-v1", "expert": "expert-v1"},
}
BENCHMARK_VERSION = max(PINNED)
PANELS = {
    "gopoo": ("random", "easy", "normal", "smart", "never-asks", "expert"),
    "poopyhead": ("random", "easy", "normal", "smart", "expert"),
}


def checked_version(version: int) -> int:
    return whole_number("benchmark", version, min(PINNED), max(PINNED))


def standard_panel(setup: Setup, version: int = BENCHMARK_VERSION) -> list[Entrant]:
    return [Entrant(name, PINNED[version].get(name, name)) for name in PANELS[setup.spec.name]]
