"""OpenSpiel's `Game` and `State`, written once for both games."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyspiel

from gopoo_env._checks import whole_number
from gopoo_env.engine.record import SEATS
from gopoo_env.games import set_up
from gopoo_env.games.gopoo.cards import CATEGORY_NAMES
from gopoo_env.games.history import History
from gopoo_env.games.setup import Setup
from gopoo_env.games.spec import actions_in
from gopoo_env.openspiel.information_state import InformationStateObserver, line_for, tensor_layout
from gopoo_env.openspiel.node import ADAPTERS, Node
from gopoo_env.openspiel.observer import Observer

LONGEST = 10**9  # OpenSpiel counts moves in 32 bits
CHANCE, SIMULTANEOUS, TERMINAL = (
    int(player)
    for player in (
        pyspiel.PlayerId.CHANCE,
        pyspiel.PlayerId.SIMULTANEOUS,
        pyspiel.PlayerId.TERMINAL,
    )
)


class SpielGame(pyspiel.Game):
    def __init__(self, setup: Setup) -> None:
        adapter = ADAPTERS[setup.spec.name]
        steps, self._chance_nodes = adapter.longest_game(setup)
        least, most = adapter.points_range(setup) if setup.dense else (-1, 1)
        info = pyspiel.GameInfo(
            num_distinct_actions=setup.num_actions,
            max_chance_outcomes=len(adapter.outcome_names(setup)),
            num_players=setup.num_players,
            min_utility=least,
            max_utility=most,
            utility_sum=None if setup.dense else 0.0,
            max_game_length=min(steps, LONGEST),
        )
        super().__init__(_game_type(setup), info, parameters_of(setup))
        self.setup = setup
        self.root = Node(setup)

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def max_chance_nodes_in_history(self) -> int:
        return self._chance_nodes

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Any:
        if isinstance(iig_obs_type, dict):  # from C++, with no type, the parameters come first
            iig_obs_type, params = None, iig_obs_type
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        if params:
            raise ValueError(f"observers take no parameters, and were given {params}")
        public, private = kind.public_info, kind.private_info != pyspiel.PrivateInfoType.NONE
        if kind.private_info == pyspiel.PrivateInfoType.ALL_PLAYERS or not (public or private):
            raise ValueError("an observer shows the public information, one seat's own, or both")
        if not kind.perfect_recall:
            return Observer(self.setup, public, private)
        if not (public and private):
            raise ValueError("an information state has public and private information together")
        return InformationStateObserver(self.setup)

    def sample_state(self, seat: int, seen: History, rng: np.random.Generator) -> "SpielState":
        """A state in which that seat has seen these events, made from them and `rng` alone.

        Its history is legal, but is not drawn from the exact posterior.
        """
        state = self.new_initial_state()
        ADAPTERS[self.setup.spec.name].replay(state, self.setup, seat, seen, rng)
        return state

    def __reduce__(self) -> tuple[Any, ...]:
        """OpenSpiel's own pickles lose a Python subclass's attributes."""
        return SpielGame, (self.setup,)


class SpielState(pyspiel.State):
    def __init__(self, game: SpielGame) -> None:
        super().__init__(game)
        self.node = game.root

    def current_player(self) -> int:
        to_move = self.node.to_move
        if not to_move:
            return TERMINAL if self.node.record else CHANCE
        return SIMULTANEOUS if len(to_move) > 1 else to_move[0]

    def is_terminal(self) -> bool:
        return bool(self.node.record) and not self.node.to_move

    def chance_outcomes(self) -> list[tuple[int, float]]:
        weights = self.node.weights
        total = sum(weights.values())
        return [(outcome, ways / total) for outcome, ways in weights.items()]

    def rewards(self) -> list[float]:
        return self.node.rewards()

    def returns(self) -> list[float]:
        return self.node.returns()

    def resample_from_infostate(self, player_id: int, sampler: Callable[[], float]) -> "SpielState":
        """A state that looks the same to that seat. `sampler` gives numbers in [0, 1)."""
        seat = whole_number("player", player_id, 0, self.num_players() - 1)
        if not self.node.to_move:
            raise ValueError("only a state in which a seat is to move can be resampled")
        rng = np.random.default_rng(int(sampler() * 2**53))
        return self.get_game().sample_state(seat, self.node.history(seat), rng)

    def _legal_actions(self, player: int) -> list[int]:
        if player < 0:
            raise ValueError("all seats choose at once here: call legal_actions(player)")
        return actions_in(self.node.legal_bits(player))

    def _apply_action(self, action: int) -> None:
        node = self.node
        self.node = node.after_actions((action,)) if node.record else node.after_outcome(action)

    def _apply_actions(self, actions: list[int]) -> None:
        if self.current_player() != SIMULTANEOUS:
            raise ValueError("apply_actions is for a simultaneous node: call apply_action")
        self.node = self.node.after_actions(tuple(actions))

    def _action_to_string(self, player: int, action: int) -> str:
        setup = self.node.setup
        if player == CHANCE:
            return ADAPTERS[setup.spec.name].outcome_names(setup)[action]
        return setup.spec.action_name(action)

    def __str__(self) -> str:
        """Every event with every card, and then the step in progress."""
        node = self.node
        lines = [*map(line_for, node.history(None))]
        if not node.record:
            lines += [node.setup.spec.action_name(action) for action in node.actions]
            lines += [self._action_to_string(CHANCE, outcome) for outcome in node.outcomes]
        return "\n".join(lines)

    def __reduce__(self) -> tuple[Any, ...]:
        return _deserialized, (self.get_game(), self.serialize())


def _deserialized(game: SpielGame, text: str) -> SpielState:
    return game.deserialize_state(text)


def _game_type(setup: Setup) -> pyspiel.GameType:
    spec, kinds = setup.spec, pyspiel.GameType
    return kinds(
        short_name=f"python_{spec.name}",
        long_name=f"Python {spec.title}",
        dynamics=kinds.Dynamics.SIMULTANEOUS if spec.simultaneous else kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.IMPERFECT_INFORMATION,
        utility=kinds.Utility.GENERAL_SUM if setup.dense else kinds.Utility.ZERO_SUM,
        reward_model=kinds.RewardModel.REWARDS if setup.dense else kinds.RewardModel.TERMINAL,
        max_num_players=SEATS,
        min_num_players=2,
        provides_information_state_string=True,
        provides_information_state_tensor=tensor_layout(setup) is not None,
        provides_observation_string=True,
        provides_observation_tensor=True,
        provides_factored_observation_string=True,
        parameter_specification=parameters_of(set_up(spec.name)),
    )


def _loader(name: str) -> type:
    """Returns a class, because OpenSpiel releases it after Python has shut down.

    Freeing a function at that point aborts the process. A class refers to itself, so is never
    freed.
    """

    class Loader:
        def __new__(cls, parameters: dict[str, Any]) -> Any:
            return SpielGame(setup_for(name, parameters))

    return Loader


def register_games() -> None:
    for name in ADAPTERS:
        pyspiel.register_game(_game_type(set_up(name)), _loader(name))


# Our options as OpenSpiel's parameters, which are flat and cannot be None.


def parameters_of(setup: Setup) -> dict[str, Any]:
    """An illegal action always raises in OpenSpiel, so that option is left out."""
    options = setup.options.to_dict()
    del options["illegal_action"]
    options["players"] = options.pop("num_players")
    options["max_cycles"] = options["max_cycles"] or 0
    if "deck" in options:
        options["deck"] = "/".join(" ".join(map(str, row)) for row in options["deck"].values())
    return options


def setup_for(game: str, parameters: dict[str, Any]) -> Setup:
    """`deck` is the path of a file, or each category's copies: "4 3 2 1 1/4 3 2 1 1/..."."""
    options = dict(parameters)
    options["num_players"] = options.pop("players")
    options["max_cycles"] = options["max_cycles"] or None
    if re.fullmatch(r"[0-9 /]+", options.get("deck", "")):
        rows = [[*map(int, row.split())] for row in options["deck"].split("/")]
        if len(rows) != len(CATEGORY_NAMES):
            raise ValueError(f"a deck has {len(CATEGORY_NAMES)} rows between /, not {len(rows)}")
        options["deck"] = dict(zip(CATEGORY_NAMES, rows, strict=True))
    return set_up(game, **options)
