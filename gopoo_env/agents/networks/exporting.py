"""What exports from other libraries share: the check against the live model, and their paths."""

import functools
from pathlib import Path

import numpy as np

from gopoo_env._files import PathLike, is_stream
from gopoo_env._outputs import Output
from gopoo_env.agents.networks.weights import Weights
from gopoo_env.agents.policy import Policy
from gopoo_env.games.setup import Setup

POSITIONS = 512
TOLERANCE = 1e-3  # in a probability


@functools.lru_cache(maxsize=8)
def real_positions(setup: Setup) -> tuple[np.ndarray, np.ndarray]:
    """Observations and masks from games of random moves, the same every time."""
    generator = np.random.default_rng(0)
    seen: list[tuple[np.ndarray, np.ndarray]] = []
    game = setup.new_game(0)
    while len(seen) < POSITIONS:
        seen += map(game.observe, game.to_move)
        if game.done:
            game = setup.new_game(int(generator.integers(2**63)))
        else:
            game.step(*(generator.choice(game.legal_actions(seat)) for seat in game.to_move))
    observations, masks = map(np.stack, zip(*seen, strict=True))
    return observations, masks.astype(bool)


def unlike(export: Policy, probabilities: np.ndarray) -> str | None:
    """A message if the export's probabilities on `real_positions` differ from these; else None."""
    gap = np.abs(export.probabilities(*real_positions(export.setup)) - probabilities).max()
    if gap <= TOLERANCE:
        return None
    return (
        f"its layers alone give probabilities up to {gap:.3f} from its own, so it has code, such "
        "as a features extractor, that a file cannot hold"
    )


def save_export(weights: Weights, path: PathLike, force: bool) -> None:
    """The path is checked last, so that if it is taken, the trained weights are kept beside it."""
    Output(with_suffix(path, ".safetensors"), "exported agent", force).write(weights.to_bytes())


def with_suffix(path: PathLike, suffix: str) -> PathLike:
    """As in SB3, a name without a suffix gets one."""
    return path if Path(path).suffix or is_stream(path) else f"{Path(path)}{suffix}"
