"""Our options as OpenSpiel's parameters, which are flat and cannot be None."""

import re
from typing import Any

from gopoo_env.games import set_up
from gopoo_env.games.gopoo.cards import CATEGORY_NAMES
from gopoo_env.games.setup import Setup


def parameters_of(setup: Setup) -> dict[str, Any]:
    """An illegal action always raises in OpenSpiel, so that option is left out."""
    options = setup.options.to_dict()
    del options["illegal_action"]
    options["players"] = options.pop("num_players")
    options["max_cycles"] = options["max_cycles"] or 0
    if "deck" in options:
        options["deck"] = "/".join(" ".join(map(str, row)) for row in options["deck"].values())
    return options


def setup_for(game: str, parameters: dict[str, Any]) -> Setup:
    """`deck` is the path of a file, or each category's copies: "4 3 2 1 1/4 3 2 1 1/..."."""
    options = dict(parameters)
    options["num_players"] = options.pop("players")
    options["max_cycles"] = options["max_cycles"] or None
    if re.fullmatch(r"[0-9 /]+", options.get("deck", "")):
        rows = [[*map(int, row.split())] for row in options["deck"].split("/")]
        if len(rows) != len(CATEGORY_NAMES):
            raise ValueError(f"a deck has {len(CATEGORY_NAMES)} rows between /, not {len(rows)}")
        options["deck"] = dict(zip(CATEGORY_NAMES, rows, strict=True))
    return set_up(game, **options)
