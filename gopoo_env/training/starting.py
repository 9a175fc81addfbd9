"""`start_from`: a run that begins by playing just as a saved agent does."""

import dataclasses

from gopoo_env.agents.expert import EXPERTS, shipped_weights
from gopoo_env.agents.trained import trained_agent
from gopoo_env.agents.weights import FORESIGHT, Weights
from gopoo_env.training.model import Model
from gopoo_env.training.settings import Settings


def with_start_settled(settings: Settings) -> tuple[Settings, str | None]:
    """The settings with their widths, and the permanent name of the expert to start from.

    Beside widths that only an earlier expert has, `expert` means that one.
    """
    source = settings.start_from
    if source is None:
        return settings, None
    name = source.strip().lower()
    choices = [EXPERTS[name]] if name in EXPERTS else [source]
    if name == "expert":
        choices += sorted(set(EXPERTS.values()), reverse=True)
    widths = {choice: _weights(choice, settings).widths for choice in choices}
    hidden = settings.hidden or widths[choices[0]]
    fitting = [choice for choice in choices if widths[choice] == hidden]
    if not fitting:
        raise ValueError(
            f"{source} has layers of hidden={[*widths[choices[0]]]}, and would not play the same "
            f"with hidden={[*hidden]}: leave hidden out"
        )
    return dataclasses.replace(settings, hidden=hidden), fitting[0] if name in EXPERTS else None


def start_from(model: Model, source: str) -> None:
    settings, ours = model.settings, model.weights()
    theirs = _weights(source, settings)
    trained_agent(source, theirs, model.setup, network=model.own_class if model.is_own else None)
    for setting, mine, found in (
        ("network", ours.network, theirs.network),
        ("features", ours.inputs, theirs.inputs),
        ("activation", ours.activation, theirs.activation),
        ("the memory option", ours.options.get("memory"), theirs.options.get("memory")),
        ("temperature", ours.temperature, (theirs if model.is_own else ours).temperature),
        ("layers", _shapes(ours), _shapes(theirs)),
    ):
        if mine != found:
            raise ValueError(
                f"cannot start from {source} and keep its play: for {setting} it has {found}, "
                f"and this run {mine}"
            )
    # The logits are scaled so that, at this run's temperature, it plays as it did at its own.
    factor, same_value = ours.temperature / theirs.temperature, ours.value == theirs.value == "win"
    model.load_arrays(
        {
            name: tensor * factor if name.startswith("policy") else tensor
            for name, tensor in theirs.tensors.items()
            if not name.startswith(FORESIGHT if same_value else (FORESIGHT, "value"))
        }
    )


def _weights(source: str, settings: Settings) -> Weights:
    if source in EXPERTS:
        return shipped_weights(source, settings.game, max(settings.table_sizes))
    return Weights.load(source)


def _shapes(weights: Weights) -> dict[str, tuple[int, ...]]:
    """Foresight is left out: it describes the play, and would not survive more training."""
    tensors = sorted(weights.tensors.items())
    return {name: tensor.shape for name, tensor in tensors if not name.startswith(FORESIGHT)}
