"""Priors on whom to ask. Each gives a penalty, in nats, for each of the network's outputs.

In Go Poo! at three and four seats, self-play settles on asking one neighbour, and then loses at a
table that settled on the other. A prior in the entropy bonus decides which, and fades with it.
"""

import torch
from torch import Tensor

from gopoo_env.games.setup import Setup

TO_TIP_THE_BALANCE = 1.0
TO_BREAK_A_HABIT = 3.0


def learners_prior(setup: Setup, convention: str) -> Tensor | None:
    if convention == "any":
        return None
    return TO_TIP_THE_BALANCE * _asks_others_than(setup, next_seat=convention == "next")


def exploiters_prior(setup: Setup, convention: str) -> Tensor | None:
    """A best response tends to break the convention, and to ask whoever asks it."""
    if convention == "any":
        return None
    return TO_BREAK_A_HABIT * _asks_others_than(setup, next_seat=convention != "next")


def _asks_others_than(setup: Setup, next_seat: bool) -> Tensor:
    asked = torch.from_numpy(setup.spec.features.ASKED_SEATS)
    return (asked > 0) & (asked != (1 if next_seat else setup.num_players - 1))
