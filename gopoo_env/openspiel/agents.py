"""Our agents as OpenSpiel's bots and policies, and those as our agents."""

from typing import Any

import numpy as np
import pyspiel
from open_spiel.python.policy import Policy as SpielPolicy

from gopoo_env._checks import brief, seed_or_entropy, whole_number
from gopoo_env._imports import name_of
from gopoo_env._pickling import VersionedPickle
from gopoo_env.agents.interface import StochasticAgent, Turns, blamed_on
from gopoo_env.agents.seated import SeatedAgent
from gopoo_env.agents.spec import AgentLike, load
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View
from gopoo_env.openspiel.game import SpielGame, SpielState
from gopoo_env.openspiel.node import Node
from gopoo_env.openspiel.observer import observe


def as_bot(agent: AgentLike, game: Any, player_id: int, seed: int | None = None) -> pyspiel.Bot:
    """Any agent of ours, or its name, as a bot for one seat. It is shown only that seat's view."""
    return AgentBot(agent, _setup_of(game), player_id, seed)


def as_policy(agent: AgentLike, game: Any, seed: int = 0) -> SpielPolicy:
    """Any agent of ours, or its name, as a policy for all seats.

    An agent that gives no probabilities has 1 for the move that it chooses with this seed.
    """
    return AgentPolicy(agent, game, seed)


def as_agent(player: Any, name: str | None = None) -> "SpielAgent":
    """An OpenSpiel policy, a bot, or a function `(game, seat, seed) -> bot`, as an agent of ours.

    For each move it is given a state resampled from what its seat has seen, never the true one.
    So a bot is not told of the others' actions; its `restart_at` is called, if it defines one.
    """
    if not (_is_policy(player) or isinstance(player, pyspiel.Bot) or callable(player)):
        raise TypeError(
            f"{brief(player)} is no OpenSpiel policy, bot, or function (game, seat, seed) -> bot"
        )
    return SpielAgent(player, name or name_of(player))


class AgentBot(pyspiel.Bot):
    def __init__(self, agent: AgentLike, setup: Setup, seat: int, seed: int | None) -> None:
        super().__init__()
        self._agent, self._setup = load(agent, setup), setup
        self._seat = whole_number("player_id", seat, 0, setup.num_players - 1)
        self._rng = np.random.default_rng(seed_or_entropy(seed))
        self.restart()

    def player_id(self) -> int:
        return self._seat

    def restart(self) -> None:
        seed = int(self._rng.integers(2**63))
        self._seated = SeatedAgent(self._agent, self._setup, self._seat, seed)
        self._last: Node | None = None

    def restart_at(self, state: SpielState) -> None:
        self.restart()

    def step(self, state: SpielState) -> int:
        node = _decision(state, self._seat)
        if self._last is not None and self._last not in node.path()[:-1]:
            self.restart()  # another game, or another branch: what it remembers is wrong there
        self._last = node
        return self._seated.choose(node.game().view(self._seat))


class AgentPolicy(VersionedPickle, SpielPolicy):
    def __init__(self, agent: AgentLike, game: Any, seed: int) -> None:
        self._agent = load(agent, _setup_of(game))
        self._seed = seed_or_entropy(seed)
        super().__init__(game, list(range(game.num_players())))

    def action_probabilities(self, state: Any, player_id: int | None = None) -> dict[int, float]:
        seat = state.current_player() if player_id is None else player_id
        node = _decision(state, seat)
        agent = self._agent
        if isinstance(agent, StochasticAgent) and not agent.needs.memory:
            observation, mask = observe(node, seat, agent.needs.full_observation)
            with blamed_on(agent.name, agent):
                turns = Turns(observations=observation[None], masks=mask[None])
                probabilities = agent.probabilities(turns)[0]
        else:  # any memory comes from the seat's earlier decisions
            seated = SeatedAgent(agent, node.setup, seat, self._seed)
            for earlier in node.path():
                if seat in earlier.to_move:
                    probabilities = seated.probabilities(earlier.game().view(seat))
        return {action: float(probabilities[action]) for action in state.legal_actions(seat)}


class SpielAgent(VersionedPickle):
    shared_attributes = ("_player",)  # a policy's table or network is no memory of a game

    def __init__(self, player: Any, name: str) -> None:
        self.name = name
        self._player = player

    def start(self, seat: int, options: dict[str, Any], seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._game: SpielGame | None = None

    def choose(self, view: View) -> int:
        if self._game is None:
            self._game = SpielGame(view.setup.changed(illegal_action="raise"))
            self._own = self._seated(self._game, view.seat)
        state = self._game.sample_state(view.seat, view.history, self._rng)
        if _is_policy(self._own):
            by_action = self._own.action_probabilities(state, view.seat)
            weights = np.array([*by_action.values()], np.float64)
            if not abs(weights.sum() - 1) < 1e-3:
                raise ValueError(f"its probabilities add up to {weights.sum()}, not 1")
            return int(self._rng.choice([*by_action], p=weights / weights.sum()))
        if type(self._own).restart_at is not pyspiel.Bot.restart_at:
            self._own.restart_at(state)
        return int(self._own.step(state))

    def _seated(self, game: SpielGame, seat: int) -> Any:
        player = self._player
        if not (_is_policy(player) or isinstance(player, pyspiel.Bot)):
            player = player(game, seat, int(self._rng.integers(2**31)))
        made_for = getattr(player, "game", game)
        if isinstance(made_for, SpielGame) and made_for.setup.spec is not game.setup.spec:
            raise ValueError(f"it was made for {made_for.setup.spec.title}")
        if isinstance(made_for, SpielGame) and made_for.num_players() != game.num_players():
            raise ValueError(f"it was made for {made_for.num_players()} players")
        if callable(getattr(player, "player_id", None)) and player.player_id() != seat:
            raise ValueError(
                f"this bot is for seat {player.player_id()}, and was given seat {seat}: "
                "pass as_agent a function (game, seat, seed) -> bot"
            )
        return player


def _is_policy(player: Any) -> bool:
    return hasattr(player, "action_probabilities")


def _setup_of(game: Any) -> Setup:
    if not isinstance(game, SpielGame):
        raise TypeError(f"the game must be python_gopoo or python_poopyhead, not {brief(game)}")
    return game.setup


def _decision(state: Any, seat: int) -> Node:
    node: Node = state.node
    if seat not in node.to_move:
        raise ValueError(f"player {seat} is not among those to move here, {list(node.to_move)}")
    return node
