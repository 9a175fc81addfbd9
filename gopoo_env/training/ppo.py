"""Proximal policy optimisation, with masks."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, huber_loss

from gopoo_env.training.devices import Map
from gopoo_env.training.gru import Sequences
from gopoo_env.training.model import Model
from gopoo_env.training.muon import Muon
from gopoo_env.training.rollout import PADDING, Decisions, Rollout

MASKED = -1e9
MAX_GRADIENT_NORM = 0.5
FINAL_REGULARISATION = 0.1  # the share of the entropy and KL coefficients left at the end
EVENLY = 0.1  # the part of the sampling that ignores the advantages, which bounds the weights
FIGURES = ("entropy", "value_loss", "critic_loss", "share_clipped")
SMALLEST_FOR_MUON = 32  # in a user's network, narrower layers are likely to be heads


def new_optimizers(model: Model) -> list[torch.optim.Optimizer]:
    """Muon for the trunk's matrices, and Adam for the rest."""
    trunk = model.own.modules() if model.is_own else model.trunk
    if model.belief_heads:  # method "heads" leaves the trunk as it is
        trunk = [*(trunk if model.settings.heads else ()), *model.belief_heads.hidden_layers()]
    matrices = [layer.weight for layer in trunk if isinstance(layer, nn.Linear)]
    if model.is_own:
        matrices = [m for m in matrices if min(m.shape) >= SMALLEST_FOR_MUON and m.requires_grad]
    rest = [p for p in model.parameters() if not any(p is matrix for matrix in matrices)]
    adam = torch.optim.Adam(rest, betas=(0.9, 0.99), eps=1e-6, fused=True)
    momentum, weight_decay = model.settings.momentum, model.settings.weight_decay
    return [Muon(matrices, momentum, weight_decay), adam] if matrices else [adam]


def update(
    model: Model,
    reference: Model | None,
    optimizers: list[torch.optim.Optimizer],
    rollout: Rollout,
    progress: float,
    shares: int,
    on_threads: Map,
    costs: Tensor | None = None,
) -> dict[str, float]:
    """Learns from one rollout, `progress` of the way through the run. Gives figures to log.

    `reference` is the policy of the KL regulariser, and `costs` has one for each output. Each
    minibatch's gradient is computed in `shares` chunks, which can run on separate threads.
    """
    settings, decisions, sequences = model.settings, rollout.decisions, rollout.sequences
    assert settings.minibatch is not None
    for optimizer in optimizers:
        optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - progress)
    regularisation = 1 - (1 - FINAL_REGULARISATION) * progress
    returns = decisions.values + rollout.advantages
    known = rollout.advantages[rollout.known]
    advantages = (rollout.advantages - known.mean()) / (known.std(correction=0) + 1e-8)
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]

    def gradient_of(batch: Tensor) -> tuple[tuple[Tensor | None, ...], Tensor]:
        rows, (logits, value, critic_value) = forward(
            model, decisions, batch, weights, settings.critic_sees_all
        )
        masks, choices, old_log_probs, advantage, target, weight = (
            column.index_select(0, rows)
            for column in (*decisions[2:5], advantages, returns, weights)
        )

        def mean(values: Tensor) -> Tensor:
            return values @ weight / len(rows)

        log_probs = torch.where(masks, logits, MASKED).log_softmax(dim=1)
        ratio = (log_probs.gather(1, choices[:, None]).squeeze(1) - old_log_probs).exp()
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        loss = -mean(torch.min(ratio * advantage, clipped * advantage))

        probabilities = log_probs.softmax(dim=1)  # exp() is slow where it underflows
        entropy = -mean((probabilities * log_probs).sum(dim=1))
        loss = loss - regularisation * settings.entropy * entropy
        if costs is not None:
            loss = loss + mean(probabilities @ costs)
        if reference is not None:
            with torch.no_grad():
                _, (theirs, _, _) = forward(reference, decisions, batch, weights, with_critic=False)
                theirs = torch.where(masks, theirs, MASKED).log_softmax(dim=1)
            divergence = -mean((probabilities * theirs).sum(dim=1)) - entropy
            loss = loss + regularisation * settings.anchor * divergence

        losses = [mean(value_losses(model, value, target))] * 2
        if settings.critic_sees_all:
            losses[1] = mean(value_losses(model, critic_value, target))
        loss = loss + settings.value_weight * (losses[0] + losses[1])
        figures = torch.stack([entropy, *losses, mean((ratio != clipped).float())]).detach()
        return torch.autograd.grad(loss, parameters, allow_unused=True), figures

    figures: list[Tensor] = []
    for _ in range(settings.epochs):
        weights = sampling_weights(rollout, settings.subsample)
        drawn = sequences[(weights[sequences] * (sequences != PADDING)).any(dim=1)]
        count = max(1, int(weights.count_nonzero()) // settings.minibatch)
        for minibatch in drawn[torch.randperm(len(drawn))].chunk(count):
            gradients, found = zip(*on_threads(gradient_of, minibatch.chunk(shares)), strict=True)
            descend(parameters, gradients, optimizers, on_threads)
            figures += found
    if reference is not None:
        for averaged, current in zip(reference.parameters(), model.parameters(), strict=True):
            averaged.data.lerp_(current.data, settings.anchor_rate)
    return dict(zip(FIGURES, torch.stack(figures).mean(dim=0).tolist(), strict=True))


def sampling_weights(rollout: Rollout, share: float) -> Tensor:
    """Draws about that share of the decisions by importance sampling. The rest get the weight 0.

    A decision's gradient is in proportion to its advantage, so that is how they are drawn, and most
    have little to teach. The weights keep the gradient unbiased.
    """
    known = rollout.known
    sizes = rollout.advantages[known].abs() + 1e-8
    by_size = (share * (EVENLY + (1 - EVENLY) * sizes / sizes.mean())).clamp(max=1)
    probabilities = by_size if share < 1 else torch.ones_like(sizes)
    weights = torch.zeros_like(rollout.advantages)
    is_drawn = torch.rand(len(sizes)).to(sizes.device) < probabilities  # only the CPU's is seeded
    is_drawn[0] |= ~is_drawn.any()  # a tiny rollout still needs one
    weights[known] = is_drawn * probabilities.mean() / probabilities
    return weights


def forward(
    model: Model, decisions: Decisions, batch: Tensor, weights: Tensor, with_critic: bool
) -> tuple[Tensor, tuple[Tensor, Tensor, Tensor]]:
    """The rows that were drawn in a batch of `Rollout.sequences`, and the outputs for them."""
    rows, memories = batch.ravel(), None
    if model.is_recurrent:
        rows, lengths = rows[rows != PADDING], (batch != PADDING).sum(dim=1)
        fed, order = (
            column.index_select(0, rows) for column in (decisions.memory_inputs, decisions.order)
        )
        columns = lengths, fed, order, decisions.memories.index_select(0, batch[:, 0])
        memories = model.remember(Sequences(*(column.numpy() for column in columns)))
        drawn = weights[rows].nonzero().ravel()
        rows, memories = rows[drawn], memories.index_select(0, drawn)
    privileged = decisions.privileged.index_select(0, rows) if with_critic else None
    return rows, model(decisions.inputs.index_select(0, rows), privileged, memories)


def value_losses(model: Model, value: Tensor, returns: Tensor) -> Tensor:
    if model.settings.reward == "win":
        return binary_cross_entropy_with_logits(value, returns.clamp(0, 1), reduction="none")
    return huber_loss(value, returns / model.value_scale, reduction="none")


def descend(
    parameters: list[nn.Parameter],
    gradients: tuple[tuple[Tensor | None, ...], ...],
    optimizers: list[torch.optim.Optimizer],
    on_threads: Map,
) -> None:
    """One optimizer step on the mean of the chunks' gradients, clipped by its global norm."""
    for parameter, (first, *rest) in zip(parameters, zip(*gradients, strict=True), strict=True):
        parameter.grad = None if first is None else sum(rest, first).contiguous()
    used = [parameter.grad for parameter in parameters if parameter.grad is not None]
    norm = torch.cat([gradient.ravel() for gradient in used]).norm() / len(gradients)
    torch._foreach_mul_(used, (MAX_GRADIENT_NORM / (norm + 1e-6)).clamp(max=1) / len(gradients))
    *muon, adam = optimizers
    steps = [
        step for optimizer in muon if isinstance(optimizer, Muon) for step in optimizer.steps()
    ]
    # The first matrix is the widest, and about as much work as all the rest.
    on_threads(lambda share: [step() for step in share], [steps[:1], [*steps[1:], adam.step]])
