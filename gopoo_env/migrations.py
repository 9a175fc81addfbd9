"""Brings what earlier releases stored up to date. The rest of the package knows only today's forms.

`tests/samples` has a sample of every format. One that is not named here is read unchanged.
"""

import re
import sys
import warnings
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pickle import UnpicklingError
from pkgutil import resolve_name
from types import ModuleType
from typing import Any, NoReturn, Self

import numpy as np

from gopoo_env._pickling import UNVERSIONED, refusal

Stored = dict[str, Any]

# Agents' names.


def name_from_0_1(name: str) -> str:
    """Release 0.1 stored aliases, which then meant the first version of each agent."""
    alias = re.fullmatch(r"(smart|expert)|(search)(@\d+)?", name.strip().lower())
    return f"{alias[1] or alias[2]}-v0{alias[3] or ''}" if alias else name


def opponent_to_resume(source: str) -> str:
    """`search-v0` is gone, so a run that names it goes on against its successor."""
    successor = re.sub(r"^search-v0(?=(@\d+)?$)", "search-v1", source)
    if successor != source:
        warnings.warn(
            f"this run names {source}, which has been removed: it goes on against {successor}",
            stacklevel=1,
        )
    return successor


# Rooms.

# Format 1 kept the bots' moves in a table of their own, which files from release 0.1 lack.
ROOMS_FROM_FORMAT_1 = """
CREATE TABLE IF NOT EXISTS bot_moves (code TEXT, step INTEGER, seats TEXT);
ALTER TABLE moves ADD COLUMN bot_seats TEXT NOT NULL DEFAULT '[]';
ALTER TABLE moves ADD COLUMN forced_seats TEXT NOT NULL DEFAULT '[]';
REPLACE INTO moves
    SELECT code, step, actions, played, seats, '[]' FROM moves JOIN bot_moves USING (code, step);
DROP TABLE bot_moves;
"""

# Training runs.


def run_settings(stored: Stored, found: int, start_key: str) -> Stored:
    """Before format 3 a run was not evaluated as it went, `momentum`, `weight_decay` and
    `subsample` could not be set, and no `frame` meant the first. Format 1 also lacked `haste`,
    `impatience` and `precision`, and did not record what its agents' names meant."""
    if found < 3:
        stored = {"eval_against": [], "momentum": 0.95, "weight_decay": 0.02} | stored
        stored["frame"] = stored.get("frame") or (1 if stored.get("features", True) else None)
        if (method := stored.get("method", "ppo")) == "ppo":
            stored["subsample"] = 1.0
        else:  # the defaults of that time had no effect, and a repeat would now refuse them
            unused = {"entropy", "gae_lambda", "value_weight", *["minibatch"] * (method != "heads")}
            stored = {name: value for name, value in stored.items() if name not in unused}
    if found != 1:
        return stored
    start = stored.get("start_from")
    names = [*stored.get("league", ()), stored.get("against", "smart"), start]
    sources = {name: name_from_0_1(name) for name in names if name}
    sources |= {start_key: sources[start]} if start else {}
    defaults = {"haste": 0.0, "impatience": 0.0, "precision": "float32"}
    return defaults | stored | {"pins": {"folder": "", "sources": sources}}


def checkpoint_key(key: str) -> str:
    """Format 1 had another name for one of the critic's layers."""
    return key.replace("/critic_secrets.", "/critic_privileged.")


def critic_weight(weight: np.ndarray, inputs: int) -> np.ndarray:
    """In format 1 the critic had no inputs for the opponent. They start with no effect."""
    return np.pad(weight, [(0, 0), (0, max(inputs - weight.shape[1], 0))])


# Text agents' transcripts.


def transcript_reply(line: Stored) -> Stored:
    """Format 1 had no finish reason, but `evaluate_llm.py` marked a reply that was cut off."""
    text = str(line["reply"]).removesuffix(" [cut off]")
    return line | {"reply": text, "finish_reason": "stop" if text == line["reply"] else "length"}


# Pickles of a `Game`, `View`, `Replay` or `Report`.


def pickled_report(state: Stored) -> Stored:
    """Upgrades format 1, which lacks `permanent_names`. 0.1 kept no moves; 0.2 kept bot objects."""
    if playback := state.get("_playback"):
        levels = tuple(None if bot is None else bot.level for bot in playback.bots)
        return state | {
            "permanent_names": playback.names,
            "_playback": playback._replace(bots=levels),
        }
    names = tuple(map(name_from_0_1, (state["agent"], *state["against"])))
    return state | {"permanent_names": names}


class StoredBot:
    """Takes the place of a bot inside a report from 0.2, of which only the level is needed."""

    def __setstate__(self, state: Stored) -> None:
        self.level = state["level"]

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        raise UnpicklingError(refusal("this bot", UNVERSIONED))


# The modules that those pickles name, and where each of their classes is now.
MOVED = {
    "gopoo_env.agents.heuristic": {"Bot": f"{__name__}:StoredBot"},
    "gopoo_env.arena.moves": {"Moves": "gopoo_env.arena.matches:Moves"},
    "gopoo_env.games.chronicle": {
        "Step": "gopoo_env.games.history:Step",
        "Transcript": "gopoo_env.games.history:Transcript",
    },
    "gopoo_env.show.replay": {"Replay": "gopoo_env.show.replays.replay:Replay"},
}


# Pickles of environments and agents from 0.2 and earlier, which do not say their version.


class Refused:
    """Replaces a class that was removed from a module, so that its old pickles fail clearly."""

    def __new__(cls, *arguments: object) -> Self:
        raise UnpicklingError(refusal("this pickle", UNVERSIONED))


class _FormerModules(MetaPathFinder, Loader):
    """An import hook. It is last on `sys.meta_path`, so it sees only modules that do not exist."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name in MOVED:
            return ModuleSpec(name, self)
        if re.match(r"gopoo_env\.\w+\.", name):  # inside a package, where modules come and go
            hint = refusal("A pickle that names it", UNVERSIONED)
            raise ModuleNotFoundError(f"No module named {name!r}. {hint}", name=name)
        return None

    def exec_module(self, module: ModuleType) -> None:
        for name, place in MOVED[module.__name__].items():
            setattr(module, name, resolve_name(place))


def find_former_modules() -> None:
    """Lets `pickle` find the classes in `MOVED`, and explains why it finds no others."""
    sys.meta_path.append(_FormerModules())
