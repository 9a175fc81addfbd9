"""For RLlib: a `MultiAgentEnv`, an `RLModule` that obeys masks, and a way to save it."""

import itertools
import warnings
from collections.abc import Mapping
from typing import Any, cast

import numpy as np
from gymnasium import spaces

from gopoo_env._checks import brief, seed_or_entropy
from gopoo_env._extras import needs_extra
from gopoo_env._files import PathLike
from gopoo_env._pickling import VersionedPickle
from gopoo_env.agents.networks.exporting import real_positions, save_export, unlike
from gopoo_env.agents.networks.mlp import Network
from gopoo_env.agents.networks.weights import Weights, inputs_named
from gopoo_env.envs.common import chosen_deal, game_over, not_reset, seed_after
from gopoo_env.envs.features import observation_space, observer_for
from gopoo_env.games import set_up
from gopoo_env.games.features import PLAIN_NAME, are_features, in_features, in_game_order
from gopoo_env.games.game import Game
from gopoo_env.games.setup import Setup
from gopoo_env.parallel.cluster import connected

with needs_extra("rllib", "gopoo_env.rllib"):
    import torch
    from ray.rllib.core.columns import Columns
    from ray.rllib.core.rl_module.apis import ValueFunctionAPI
    from ray.rllib.core.rl_module.torch import TorchRLModule
    from ray.rllib.env.multi_agent_env import MultiAgentEnv

__all__ = ["MaskedModule", "MultiAgentTable", "connected", "save_agent"]

MASKED = -1e9
CHANGED_OBSERVATIONS = (
    "a connector or a wrapper, such as MeanStdFilter, changes this module's observations, and "
    "save_agent cannot keep that. They are already scaled: leave it out"
)
ByAgent = Any  # a dict, which the signatures of RLlib and Gymnasium type differently


class MultiAgentTable(VersionedPickle, MultiAgentEnv):
    """RLlib's `MultiAgentEnv`, in which you play every seat.

    Only the seats that must act are observed. An observation is a dict of `observations` and
    `action_mask`, as in RLlib's own example of masking.

    Args:
        env_config: A dict that may hold `game`, which is "gopoo" by default, `observation`, which
            is "plain" or "features", and the game's options. By default, an illegal action
            forfeits.

    Raises:
        TypeError: If the game has no such option.
    """

    def __init__(self, env_config: Mapping[str, Any] | None = None) -> None:
        super().__init__()
        self.setup = setup = _setup_of(env_config)
        self._features = observer_for(_observation_of(env_config), setup)
        self.possible_agents = [f"player_{seat}" for seat in range(setup.num_players)]
        self.agents = self.possible_agents.copy()
        seen = spaces.Dict(
            observations=observation_space(setup, self._features),
            action_mask=spaces.Box(0.0, 1.0, (setup.num_actions,), np.float32),
        )
        self.observation_spaces = dict.fromkeys(self.agents, seen)
        self.action_spaces = {agent: spaces.Discrete(setup.num_actions) for agent in self.agents}
        self.game: Game | None = None
        self._next_seed: int | None = None
        self._runner = getattr(env_config, "worker_index", 0)  # RLlib passes an EnvContext

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        """Deals a game.

        Args:
            seed: It decides this game and those that follow it. Each of RLlib's runners mixes in
                its own index, so that they play different games.
            options: A dict that may hold a `deal`, as `Game` takes it.

        Returns:
            The observations by agent, and an empty dict of infos.

        Raises:
            ValueError: If `options` holds a bad deal, or an option that is fixed when the
                environment is made.
        """
        if seed is not None and self._runner:
            # RLlib gives env i of runner r the seed + r + i, which most runners' envs would share.
            mixed = np.random.SeedSequence(seed_or_entropy(seed), spawn_key=[self._runner])
            seed = int(mixed.generate_state(1, np.uint64)[0])
        seed = self._next_seed if seed is None else seed
        self.game = self.setup.new_game(seed, chosen_deal(options))
        self._next_seed = seed_after(self.setup, seed)
        super().reset(seed=self.game.seed)
        self._unpaid = np.zeros(self.setup.num_players)
        self._have_acted: set[int] = set()
        return self._observe(self.game, self.game.to_move), {}

    def step(self, action_dict: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """Plays one step.

        Args:
            action_dict: An action for each agent that was observed.

        Returns:
            `(observations, rewards, terminateds, truncateds, infos)`, each in a dict by agent. A
            reward is held back until its seat has acted once, since RLlib would drop it.

        Raises:
            ValueError: If the dict's keys are not the agents that must act, or an action is illegal
                and `illegal_action="raise"`.
            RuntimeError: If no game has been dealt, or the game is over.
        """
        game, names = self.game, self.possible_agents
        if game is None or game.done:
            raise not_reset() if game is None else game_over()
        movers = [names[seat] for seat in game.to_move]
        if not isinstance(action_dict, Mapping) or action_dict.keys() != set(movers):
            raise ValueError(f"give a dict of actions for {movers}, not {brief(action_dict)}")
        acting = game.to_move
        chosen = [action_dict[agent] for agent in movers]
        if self._features:
            chosen = [
                self._features.game_action(game, *e) for e in zip(acting, chosen, strict=True)
            ]
        game.step(*chosen)

        # RLlib drops a reward that comes before a seat's first action, so it is held back.
        self._have_acted.update(acting)
        self._unpaid += game.rewards
        paid = range(len(names)) if game.done else sorted(self._have_acted)
        rewards = {names[seat]: float(self._unpaid[seat]) for seat in paid}
        self._unpaid[list(paid)] = 0
        if not game.done:
            return self._observe(game, game.to_move), rewards, _not_done(), _not_done(), {}

        result, everyone = game.result(), [*names, "__all__"]
        return (
            self._observe(game, range(len(names))),
            rewards,
            dict.fromkeys(everyone, not result.truncated),
            dict.fromkeys(everyone, result.truncated),
            {name: {"illegal_action": int(n in result.offenders)} for n, name in enumerate(names)},
        )

    def _observe(self, game: Game, seats: Any) -> ByAgent:
        seen, observe = {}, self._features.observe_game if self._features else Game.observe
        for seat in seats:
            vector, mask = observe(game, seat)
            agent = self.possible_agents[seat]
            seen[agent] = {"observations": vector, "action_mask": mask.astype(np.float32)}
        return seen


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """An `RLModule` for PPO that never picks a masked action.

    Give this class to RLlib's `RLModuleSpec`. It is an MLP, whose widths are (128, 128) unless you
    pass `model_config={"hidden": widths}`.
    """

    saw_changed_observations = False

    def setup(self) -> None:
        seen: Any = self.observation_space
        action_space: Any = self.action_space
        config: Any = self.model_config
        self._never_negative = 1 if seen["observations"].low.any() else None
        widths = [seen["observations"].shape[0], *config.get("hidden", (128, 128))]
        linear, layers = torch.nn.Linear, torch.nn.ModuleList
        self.trunk = layers(linear(*pair) for pair in itertools.pairwise(widths))
        self.policy = layers([linear(widths[-1], int(action_space.n))])
        self.value = layers([linear(widths[-1], 1)])

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Any:
        return self.value[0](self._embed(batch) if embeddings is None else embeddings).squeeze(-1)

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        return {Columns.ACTION_DIST_INPUTS: self._logits(batch, self._embed(batch))}

    def _forward_train(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        embeddings = self._embed(batch)
        logits = self._logits(batch, embeddings)
        return {Columns.ACTION_DIST_INPUTS: logits, Columns.EMBEDDINGS: embeddings}

    def _embed(self, batch: dict[str, Any]) -> Any:
        inputs = batch[Columns.OBS]["observations"]
        # Some features are negative, but the first is a flag.
        if not self.saw_changed_observations and (inputs[:, : self._never_negative] < 0).any():
            self.saw_changed_observations = True
            warnings.warn(CHANGED_OBSERVATIONS, stacklevel=1)
        for layer in self.trunk:
            inputs = layer(inputs).relu()
        return inputs

    def _logits(self, batch: dict[str, Any], embeddings: Any) -> Any:
        legal = batch[Columns.OBS]["action_mask"] > 0
        return torch.where(legal, self.policy[0](embeddings), MASKED)


def save_agent(
    module: MaskedModule, path: PathLike, env_config: Mapping[str, Any], *, force: bool = False
) -> None:
    """Exports a module as a `.safetensors` file, which plays without Ray or PyTorch.

    Args:
        module: The trained module.
        path: The file. A name without a suffix gets `.safetensors`.
        env_config: The config of the `MultiAgentTable` that it was trained on.
        force: If true, it may replace a file that this package did not write.

    Raises:
        ValueError: If a connector such as `MeanStdFilter` changed the module's observations,
            `env_config` gives other observations, the export would not play as the module does, or
            the file may not be replaced.
    """
    if not isinstance(module, MaskedModule):
        raise TypeError(f"save_agent takes a MaskedModule, not {type(module).__name__}")
    if module.saw_changed_observations:
        raise ValueError(CHANGED_OBSERVATIONS)
    setup = _setup_of(env_config)
    tensors = {name: tensor.numpy(force=True) for name, tensor in module.state_dict().items()}
    features, own_space = (
        are_features(_observation_of(env_config)),
        cast(Any, module.observation_space),
    )
    if own_space["observations"] != observation_space(setup, features):
        raise ValueError("the module was made for other observations than those of env_config")
    purpose = Weights.purpose(setup)
    weights = Weights(
        tensors, **purpose, inputs=inputs_named(features), activation="relu", value="return"
    )
    observations, masks = real_positions(setup)
    order = np.indices(masks.shape)[1]
    if features:
        observations, masks, order = in_features(setup, observations, masks)
    seen = {"observations": observations, "action_mask": masks.astype(np.float32)}
    device = next(module.parameters()).device
    batch = {Columns.OBS: {key: torch.tensor(part, device=device) for key, part in seen.items()}}
    with torch.no_grad():
        own = module.forward_inference(batch)[Columns.ACTION_DIST_INPUTS].softmax(1)
    if fault := unlike(Network("it", weights, setup), in_game_order(own.numpy(force=True), order)):
        raise ValueError(f"cannot export this {type(module).__name__}: {fault}")
    save_export(weights, path, force)


def _setup_of(env_config: Mapping[str, Any] | None) -> Setup:
    # RLlib's own checks sample without masks, so an illegal action must not raise.
    options = {"illegal_action": "forfeit", **(env_config or {})}
    options.pop("observation", None)
    return set_up(options.pop("game", "gopoo"), **options)


def _observation_of(env_config: Mapping[str, Any] | None) -> object:
    return (env_config or {}).get("observation", PLAIN_NAME)


def _not_done() -> ByAgent:
    return {"__all__": False}
