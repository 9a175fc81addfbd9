"""Proximal policy optimisation, with masks."""

import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from gopoo_env.training.model import Model
from gopoo_env.training.muon import Muon
from gopoo_env.training.rollout import Decisions, Rollout

MAX_GRADIENT_NORM = 0.5
FINAL_ENTROPY_SHARE = 0.1


def new_optimizers(model: Model) -> list[torch.optim.Optimizer]:
    """Muon for the trunk's matrices, and Adam for the rest."""
    matrices = [p for p in model.trunk.parameters() if p.ndim == 2]
    rest = [p for p in model.parameters() if not any(p is matrix for matrix in matrices)]
    return [Muon(matrices), torch.optim.Adam(rest, betas=(0.9, 0.99), eps=1e-6, fused=True)]


def improve(
    model: Model,
    optimizers: list[torch.optim.Optimizer],
    rollout: Rollout,
    progress: float,
    generator: torch.Generator,
) -> dict[str, float]:
    """Learns from one rollout, `progress` of the way through the run. Gives figures to log."""
    settings = model.settings
    for optimizer in optimizers:
        optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - progress)
    entropy_weight = settings.entropy * (1 - (1 - FINAL_ENTROPY_SHARE) * progress)

    targets = (rollout.decisions.values + rollout.advantages).clamp(0, 1)
    known = rollout.advantages[rollout.usable]
    advantages = (rollout.advantages - known.mean()) / (known.std(correction=0) + 1e-8)

    figures = []
    for _ in range(settings.epochs):
        shuffled = rollout.usable[torch.randperm(len(known), generator=generator)]
        for rows in shuffled.chunk(max(1, len(known) // settings.minibatch)):
            old = Decisions(*(column.index_select(0, rows) for column in rollout.decisions))
            log_chances, value, informed = model(old.inputs, old.masks, old.secrets)

            ratio = (log_chances.gather(1, old.choices).squeeze(1) - old.log_chances).exp()
            clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
            advantage = advantages[rows]
            policy_loss = -torch.min(ratio * advantage, clipped * advantage).mean()
            entropy = -(log_chances.softmax(dim=1) * log_chances).sum(dim=1).mean()
            value_loss = binary_cross_entropy_with_logits(value, targets[rows])
            critic_loss = binary_cross_entropy_with_logits(informed, targets[rows])
            loss = policy_loss - entropy_weight * entropy
            loss = loss + settings.value_weight * (value_loss + critic_loss)

            model.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), MAX_GRADIENT_NORM, foreach=True)
            for optimizer in optimizers:
                optimizer.step()
            share_clipped = (ratio != clipped).float().mean()
            figures.append(torch.stack([entropy, value_loss, critic_loss, share_clipped]).detach())
    names = ("entropy", "value_loss", "critic_loss", "share_clipped")
    return dict(zip(names, torch.stack(figures).mean(dim=0).tolist(), strict=True))
