"""A small cost for asking anyone but one neighbour, in Go Poo! at three and four seats.

Without it, self-play drifts from one way of asking to another. An agent wins several points less
at a table whose way differs from its own.
"""

import torch
from torch import Tensor

from gopoo_env.training.model import Model

COST = 0.03  # in standard deviations of the advantages


def costs_of_asking(model: Model, opposite: bool = False) -> Tensor | None:
    """By the network's output. With `opposite`, the neighbour on the other side is the free one."""
    if (convention := model.settings.convention) == "any":
        return None
    neighbour = 1 if (convention == "next") != opposite else model.setup.num_players - 1
    asked = torch.from_numpy(model.setup.spec.features.ASKED_SEATS).to(model.value_scale.device)
    return COST * ((asked > 0) & (asked != neighbour))
