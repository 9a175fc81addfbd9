"""Compiles what a match needs before its time limit starts, without calling on users' agents."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from gopoo_env.agents import Search, agent_for, reads_views
from gopoo_env.agents.policy import Sampler
from gopoo_env.arena.matches import play_block
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View

_done: set[tuple[str, type]] = set()  # by game and kind of agent


def warm_up(setup: Setup, agents: Sequence[Any]) -> None:
    for agent in agents:
        if (kind := (setup.spec.name, type(agent))) not in _done:
            _done.add(kind)
            others = [agent_for("random", setup)] * (setup.num_players - 1)
            with suppress(ValueError):  # the match itself will say what is wrong
                play_block(setup, [agent_for(_stand_in(agent), setup), *others], 0, range(1))


def _stand_in(agent: Any) -> Any:
    if type(agent) is Search:
        return Search(4, agent.version)
    if reads_views(agent):
        return _ViewReader()
    is_ours = isinstance(agent, Sampler) and type(agent).__module__.startswith("gopoo_env.")
    return agent if is_ours else lambda observation, action_mask: action_mask.argmax()


class _ViewReader:
    def start(self, seat: int, options: dict[str, Any], seed: int) -> None:
        pass

    def choose(self, view: View) -> int:
        view.sample(seed=0).observe(view.seat)
        return int(view.action_mask.argmax())
