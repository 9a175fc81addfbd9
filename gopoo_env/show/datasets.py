"""Recorded games as a Minari data set, for offline RL."""

import re
import shutil
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import gymnasium
import numpy as np

from gopoo_env._checks import brief
from gopoo_env._extras import needs_extra
from gopoo_env._version import __version__
from gopoo_env.games import GAMES
from gopoo_env.games.setup import Setup
from gopoo_env.show.replay import Replay

DATASET_ID = re.compile(r"(?:[-\w]{2,}/)*[-\w]+-v\d+", re.ASCII)
MAX_ID = 200


def export_minari(replays: Iterable[Replay], dataset_id: str, player: str | None = None) -> Any:
    """Creates the data set in Minari's folder, all or nothing, and returns it.

    An episode is one seat's side of one game, as the Gymnasium environment would give it.
    `player` keeps only the seats recorded under that name.
    """
    with needs_extra("minari", "A Minari data set"):
        import h5py  # noqa: F401
        import minari
        import PIL  # noqa: F401
        from minari.data_collector import EpisodeBuffer
        from minari.storage import get_dataset_path

    if len(dataset_id) > MAX_ID or not DATASET_ID.fullmatch(dataset_id):
        raise ValueError(f"a data set is named like gopoo/smart-v0, not {brief(dataset_id)}")
    folder = get_dataset_path(dataset_id)
    if folder.exists():
        raise ValueError(
            f"the data set {dataset_id} already exists, in {folder}: raise its version"
        )
    replays = iter(replays)
    first = next(replays, None)
    if first is None:
        raise ValueError("there are no games to export")
    setup = _as_in_gymnasium(first)
    episodes = _episodes(chain([first], replays), setup, player)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", r"`\w+` is set to None")  # an author, a link, ...
            return minari.create_dataset_from_buffers(
                dataset_id,
                (EpisodeBuffer(**episode) for episode in episodes),  # type: ignore[arg-type]
                env=gymnasium.make(GAMES[setup.spec.name].gymnasium_id, **setup.options.to_dict()),
                algorithm_name=player,
                description=f"Games of {setup.spec.title}, from gopoo-env {__version__}. An "
                "episode is one seat's side of one game; its masks are in infos['action_mask'].",
                data_format="hdf5",
            )
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _as_in_gymnasium(replay: Replay) -> Setup:
    return replay.setup.changed(illegal_action="forfeit")


def _episodes(replays: Iterable[Replay], setup: Setup, player: str | None) -> Iterator[Any]:
    found = False
    for number, replay in enumerate(replays, 1):
        if _as_in_gymnasium(replay).options != setup.options:
            raise ValueError(
                f"game {number} differs from the first in its game, players or options, "
                "and a data set holds one kind"
            )
        for seat, episode in enumerate(episodes_of(replay)):
            name = replay.players and replay.players[seat]
            if len(episode["actions"]) and player in (None, name):
                found = True
                yield episode
    if not found:
        raise ValueError(f"no seat{f' named {brief(player)}' if player else ''} made a move")


def episodes_of(replay: Replay) -> list[dict[str, Any]]:
    """By seat. A reward is all that the seat earned from one of its moves up to its next."""
    seats = range(replay.setup.num_players)
    seen: list[list[tuple[np.ndarray, np.ndarray]]] = [[] for _ in seats]
    actions: list[list[int]] = [[] for _ in seats]
    returns: list[list[float]] = [[] for _ in seats]  # so far, at each observation
    for game, step in zip(replay.positions(), [*replay.transcript.steps, None], strict=True):
        for mover, seat in enumerate(game.to_move if step else seats):
            seen[seat].append(game.observe(seat))
            returns[seat].append(game.returns[seat] if actions[seat] else 0.0)
            if step:
                actions[seat].append(step.actions[mover])
    terminated = replay.result is not None and not replay.result.truncated
    episodes = []
    for seat in seats:
        observations, masks = map(np.array, zip(*seen[seat], strict=True))
        last = np.arange(1, len(observations)) == len(actions[seat])
        episodes.append(
            {
                "observations": observations,
                "actions": np.array(actions[seat], np.int64),
                "rewards": np.diff(returns[seat]),
                "terminations": last & terminated,
                "truncations": last & (not terminated),
                "infos": {"action_mask": masks, "seat": np.full(len(masks), seat)},
            }
        )
    return episodes
