"""Recorded games as a Minari data set, for offline RL."""

import re
import shutil
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from gopoo_env._checks import brief
from gopoo_env._extras import needs_extra
from gopoo_env._files import move, temporary
from gopoo_env._version import __version__
from gopoo_env.agents.spec import is_permanent_name
from gopoo_env.games.setup import Setup
from gopoo_env.show.replays.dataset_writer import write_dataset
from gopoo_env.show.replays.players import PlayerSearch
from gopoo_env.show.replays.replay import Replay

DATASET_ID = re.compile(r"(?:[-\w]{2,}/)*[-\w]+-v\d+", re.ASCII)
MAX_ID = 200


def export_minari(replays: Iterable[Replay], dataset_id: str, player: str | None = None) -> Any:
    """Makes a Minari data set of recorded games, for offline RL. It needs the [minari] extra.

    An episode is one seat's side of one game, as the Gymnasium environment would give it.

    Args:
        replays: The games. They must all have the same game, number of players and options.
        dataset_id: The data set's name, such as "gopoo/smart-v0".
        player: If given, only the seats of the player with this name are kept, without those in
            which a bot made some of its moves.

    Returns:
        The `MinariDataset`, which is saved in Minari's own folder.

    Raises:
        ValueError: If the name is malformed or taken, the games differ in their options, or there
            is no episode to export.
    """
    with needs_extra("minari", "A Minari data set"):
        import h5py  # noqa: F401
        import minari
        import PIL  # noqa: F401
        from minari.namespace import create_namespace, list_local_namespaces
        from minari.storage import get_dataset_path

    if len(dataset_id) > MAX_ID or not DATASET_ID.fullmatch(dataset_id):
        raise ValueError(f"a data set is named like gopoo/smart-v0, not {brief(dataset_id)}")
    folder = get_dataset_path(dataset_id)
    _refuse_existing(dataset_id, folder)
    replays = iter(replays)
    first = next(replays, None)
    if first is None:
        raise ValueError("there are no games to export")
    setup = _gymnasium_setup(first)
    met: set[tuple[str, ...]] = set()
    with _staging(dataset_id, folder) as root:
        write_dataset(
            root,
            setup,
            _episodes(chain([first], replays), setup, player, met),
            partial(_opponents_among, met),
            dataset_id=dataset_id,
            algorithm_name=player,
            description=f"Games of {setup.spec.title}, from gopoo-env {__version__}. An "
            "episode is one seat's side of one game; its masks are in infos['action_mask'].",
        )
        _refuse_existing(dataset_id, folder)
        namespace = dataset_id.rpartition("/")[0]
        if namespace and namespace not in list_local_namespaces():
            create_namespace(namespace)
        move(root / dataset_id, folder)
    return minari.load_dataset(dataset_id)


def _refuse_existing(dataset_id: str, folder: Path) -> None:
    if folder.exists():
        raise ValueError(
            f"the data set {dataset_id} already exists, in {folder}: raise its version"
        )


@contextmanager
def _staging(dataset_id: str, folder: Path) -> Iterator[Path]:
    """An empty folder on the data set's own disk, hidden from Minari.

    Its name is fixed, so what a killed export leaves is removed by the next.
    """
    nearest = next(parent for parent in folder.parents if parent.exists())
    root = nearest / f".{dataset_id.replace('/', '.')}.partial"
    try:
        lock = filelock.FileLock(f"{root}.lock").acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(f"another export is writing the data set {dataset_id}") from None
    with temporary(Path(f"{root}.lock")), lock, temporary(root):
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir()
        yield root


def _gymnasium_setup(replay: Replay) -> Setup:
    return replay.setup.changed(illegal_action="forfeit")


def _opponents_among(met: set[tuple[str, ...]]) -> list[str] | None:
    """Those of every episode, if we ship them. An alias may have stood for an earlier version."""
    (names, *others) = met
    return list(names) if names and not others and all(map(is_permanent_name, names)) else None


def _episodes(
    replays: Iterable[Replay], setup: Setup, player: str | None, met: set[tuple[str, ...]]
) -> Iterator[Any]:
    """Adds each episode's opponents, clockwise, to `met`."""
    search, skipped = PlayerSearch(player), 0
    for number, replay in enumerate(replays, 1):
        if _gymnasium_setup(replay).options != setup.options:
            raise ValueError(
                f"game {number} differs from the first in its game, players or options, "
                "and a data set holds one kind"
            )
        seats = search.seats_in(replay)
        if player is not None:
            own = [seat for seat in seats if all(seat != moved for _, moved in replay.bot_moves)]
            seats, skipped = own, skipped + len(seats) - len(own)
        for seat, episode in enumerate(episodes_of(replay) if seats else ()):
            if seat in seats and len(episode["actions"]):
                names = replay.players or ()
                met.add(names[seat + 1 :] + names[:seat])
                yield episode
    search.require_found()
    if skipped:
        message = f"left out {skipped:,} of {player}'s games, in which a bot made some of its moves"
        warnings.warn(message, stacklevel=4)
    if not met:
        raise ValueError(f"no seat{f' named {brief(player)}' if player else ''} made a move")


def episodes_of(replay: Replay) -> list[dict[str, Any]]:
    """An episode for each seat. A reward sums what the seat earned from one move to its next."""
    seats = range(replay.setup.num_players)
    observed: list[list[tuple[np.ndarray, np.ndarray]]] = [[] for _ in seats]
    actions: list[list[int]] = [[] for _ in seats]
    returns: list[list[float]] = [[] for _ in seats]  # the return so far, at each observation
    for game, step in zip(replay.positions(), [*replay.transcript.steps, None], strict=True):
        for mover, seat in enumerate(game.to_move if step else seats):
            observed[seat].append(game.observe(seat))
            returns[seat].append(game.returns[seat] if actions[seat] else 0.0)
            if step:
                actions[seat].append(step.actions[mover])
    terminated = replay.result is not None and not replay.result.truncated
    episodes = []
    for seat in seats:
        observations, masks = map(np.array, zip(*observed[seat], strict=True))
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
