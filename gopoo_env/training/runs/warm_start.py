"""`start_from`: a run that begins by playing just as a saved agent does."""

import dataclasses

import numpy as np

from gopoo_env.agents.files import file_meant_by, weights_in
from gopoo_env.agents.networks.expert import EVERY_EXPERT, EXPERTS, shipped_weights
from gopoo_env.agents.networks.weights import BELIEF_PREFIX, Weights
from gopoo_env.agents.spec import built_in_name, network_from
from gopoo_env.engine.record import SEATS
from gopoo_env.games.features.from_states import Featurizer
from gopoo_env.training.model import FIRST_LAYER, Model
from gopoo_env.training.settings import Settings


def with_start_settled(settings: Settings) -> tuple[Settings, str | None]:
    """Fills in `hidden` and `frame` from `start_from`. Also returns its name, if it is an expert.

    If `hidden` fits only an earlier expert, `expert` means that one.
    """
    source = settings.start_from
    if source is None:
        return settings, None
    name = built_in_name(source, settings.game)
    choices = [name] if name in EVERY_EXPERT else [source]
    if source.strip().lower() == "expert":
        choices += reversed(EXPERTS[settings.game])
    widths = {choice: starting_weights(choice, settings).widths for choice in choices}
    hidden = settings.hidden or widths[choices[0]]
    fitting = [choice for choice in choices if widths[choice] == hidden]
    if not fitting:
        raise ValueError(
            f"{source} has layers of hidden={[*widths[choices[0]]]}, and would not play the same "
            f"with hidden={[*hidden]}: leave hidden out"
        )
    frame = settings.frame or (
        starting_weights(fitting[0], settings).feature_version if settings.features else None
    )
    settled = dataclasses.replace(settings, hidden=hidden, frame=frame)
    return settled, fitting[0] if name in EVERY_EXPERT else None


def start_from(model: Model, given: str | Weights) -> None:
    settings, ours = model.settings, model.weights()
    source = given if isinstance(given, str) else str(settings.start_from)
    theirs = starting_weights(given, settings) if isinstance(given, str) else given
    network_from(source, theirs, model.setup, network=model.own_class if model.is_own else None)
    if (
        theirs.feature_version
        and ours.feature_version
        and theirs.feature_version < ours.feature_version
        and not model.is_own
    ):
        theirs = _on_later_features(theirs, model)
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
            if not name.startswith(BELIEF_PREFIX if same_value else (BELIEF_PREFIX, "value"))
        }
    )


def _on_later_features(weights: Weights, model: Model) -> Weights:
    """The same agent on the model's newer feature version, with zero weights for the new inputs."""
    old, new = Featurizer(model.setup, SEATS, weights.feature_version), model.featurizer
    places = [old.full_size] * (new.full_size - old.full_size)
    tensors = weights.tensors | {FIRST_LAYER: np.insert(weights.tensors[FIRST_LAYER], places, 0, 1)}
    return dataclasses.replace(weights, tensors=tensors, inputs=model.weights().inputs)


def starting_weights(source: str, settings: Settings) -> Weights:
    if source in EVERY_EXPERT:
        return shipped_weights(source, settings.game, max(settings.player_counts))
    return weights_in(file_meant_by(source) or source, settings.setup())


def _shapes(weights: Weights) -> dict[str, tuple[int, ...]]:
    """Without the belief and oracle heads, which more training would make wrong."""
    tensors = sorted(weights.tensors.items())
    return {name: tensor.shape for name, tensor in tensors if not name.startswith(BELIEF_PREFIX)}
