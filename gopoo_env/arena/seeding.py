"""How an evaluation's seed becomes its deals, and its agents' random numbers."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from gopoo_env.agents.runner import SeatedTables
from gopoo_env.engine.record import SEATS

EVALUATION = 0xE7A1  # keeps these deals apart from those of any env or training run


def deal_tables(seated: SeatedTables, seed: int, games: np.ndarray) -> None:
    """Starts a table for each of `games`, which are numbered deal * players + the agent's seat.

    The seed is hashed first, so that seeds 0 and 1 share no deal.
    """
    deal_base, agent_base = np.random.SeedSequence([EVALUATION, seed]).generate_state(2, np.uint64)
    deals, seats = np.divmod(games, seated.setup.num_players)
    agent_seeds = agent_base + (deals * SEATS + seats).astype(np.uint64)
    seated.start(np.arange(len(games)), deal_base + deals.astype(np.uint64), seats, agent_seeds)


@contextmanager
def global_generators_seeded(seed: int, first_deal: int) -> Iterator[None]:
    """Makes agents repeatable that draw on `random`, `np.random` or torch. The caller's states
    are put back afterwards."""
    seeds = np.random.SeedSequence([EVALUATION, seed], spawn_key=[first_deal]).generate_state(3)
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        random.seed(int(seeds[0]))
        stack.callback(np.random.set_state, np.random.get_state())
        np.random.seed(seeds[1])
        if torch := sys.modules.get("torch"):
            # Not torch.manual_seed: it also leaves a seed waiting for GPUs that are not yet in use.
            gpus = torch.cuda.default_generators if torch.cuda.is_initialized() else ()
            for number, generator in enumerate((torch.default_generator, *gpus)):
                stack.callback(generator.set_state, generator.get_state())
                generator.manual_seed(int(seeds[2]) + (number << 32))
        yield
