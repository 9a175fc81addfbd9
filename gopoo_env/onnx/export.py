"""Writes an agent's model, once it has been seen to play as the agent does."""

import json
from typing import Any

import numpy as np
import onnx
import onnxruntime

from gopoo_env._checks import checked_options
from gopoo_env._files import PathLike
from gopoo_env._outputs import Output
from gopoo_env._version import __version__
from gopoo_env.agents.interface import Agent, check_measurable
from gopoo_env.agents.networks.expert import network_in
from gopoo_env.agents.networks.gru import Recurrent
from gopoo_env.agents.networks.mlp import Network
from gopoo_env.agents.networks.weights import METADATA_KEY
from gopoo_env.agents.spec import AgentLike, AgentSpec
from gopoo_env.games import set_up
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View
from gopoo_env.onnx.networks import model_of

ONNX_FORMAT = 1
TOLERANCE = 1e-3
TRIAL_POSITIONS = 256


def export_onnx(
    agent: AgentLike,
    path: PathLike,
    game: str = "gopoo",
    num_players: int = 2,
    options: dict[str, Any] | None = None,
    *,
    force: bool = False,
) -> float:
    """Exports an agent as an ONNX graph, with its features and its mask inside.

    Args:
        agent: An expert, an "mlp" or "gru" agent from our trainer, or an SB3 model with an
            `MlpPolicy`.
        path: The file.
        game: "gopoo" or "poopyhead".
        num_players: The number of players that the graph is for.
        options: A dict of the game's other options.
        force: If true, it may replace a file that this package did not write.

    Returns:
        The largest difference between the graph's probabilities and the agent's, on trial
        positions.

    Raises:
        ValueError: If the agent cannot be loaded or has no ONNX form, that difference is over
            0.001, or the file may not be replaced.
    """
    setup = set_up(game, num_players=num_players, **checked_options(options))
    spec = AgentSpec.parse(agent)
    output = Output(path, "ONNX model", force).check(inputs=[spec.file])
    network = _network_of(spec.load(setup), setup)
    model = model_of(network)
    about = {
        "format": ONNX_FORMAT,
        "game": f"{setup.spec.name}_v{setup.spec.version}",
        "options": setup.options.to_dict(),
        "actions": setup.spec.action_names,
    }
    onnx.helper.set_model_props(model, {METADATA_KEY: json.dumps(about)})
    model.producer_name, model.producer_version = "gopoo-env", __version__
    content = model.SerializeToString()
    difference = _largest_difference(content, network)
    if not difference <= TOLERANCE:
        raise ValueError(
            f"the ONNX form of {network.name!r} gives probabilities up to {difference:.2g} from "
            f"its own, so nothing was written: at temperature {network.weights.temperature:g}, "
            "rounding may decide its moves"
        )
    output.write(content)
    return difference


def _network_of(agent: Agent, setup: Setup) -> Network | Recurrent:
    exported = getattr(agent.model, "exported", None)  # a live SB3 model has this
    network = exported() if exported else network_in(agent.model, setup)
    if type(network) is not Network and type(network) is not Recurrent:
        raise ValueError(
            f"agent {agent.name!r} has no ONNX form. An expert has one, and so have the mlp "
            "and gru networks of `gopoo train`, and an SB3 model with an MlpPolicy"
        )
    check_measurable(agent, setup)
    return network


def _largest_difference(content: bytes, agent: Network | Recurrent) -> float:
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(content, settings, ["CPUExecutionProvider"])
    views = _trial_views(agent.setup)
    observations = np.array([view.observation for view in views])
    masks = np.array([view.action_mask for view in views])
    inputs = {"observation": observations, "action_mask": masks}
    if isinstance(agent, Recurrent):
        latest = [view.events[-8:] for view in views]
        events = np.concatenate(latest), np.array([len(rows) for rows in latest])
        _, state = agent.probabilities(observations, masks, agent.initial_state(len(views)), events)
        expected, _ = agent.probabilities(observations, masks, state, events)
        padded = [np.pad(rows, [(0, 8 - len(rows)), (0, 0)]) for rows in latest]
        inputs |= {"state": state, "events": np.array(padded)}
    else:
        expected = agent.probabilities(observations, masks)
    return float(np.abs(session.run(["probabilities"], inputs)[0] - expected).max())


def _trial_views(setup: Setup) -> list[View]:
    """Decisions from whole games of random play that favours action 0, so that they end."""
    rng, views = np.random.default_rng(0), list[View]()
    while len(views) < TRIAL_POSITIONS:
        game = setup.new_game(len(views))
        while not game.done and len(views) < 2 * TRIAL_POSITIONS:
            views.append(game.view(game.to_move[0]))
            choices = [game.legal_actions(seat) for seat in game.to_move]
            game.step(*[legal[0] if rng.random() < 0.4 else rng.choice(legal) for legal in choices])
    return views
