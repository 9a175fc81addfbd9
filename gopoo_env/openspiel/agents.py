"""Our agents as OpenSpiel's bots and policies, and those as our agents."""

from typing import Any

import numpy as np
import pyspiel
from open_spiel.python.policy import Policy as SpielPolicy

from gopoo_env._checks import brief, flag, seed_or_entropy, whole_number
from gopoo_env._imports import name_of
from gopoo_env._pickling import VersionedPickle
from gopoo_env.agents.interface import StochasticAgent, Turns, blamed_on
from gopoo_env.agents.seated import SeatedAgent
from gopoo_env.agents.spec import AgentLike, load
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View
from gopoo_env.openspiel.game import SpielGame
from gopoo_env.openspiel.node import Node
from gopoo_env.openspiel.observer import observe
from gopoo_env.openspiel.turn_based import (
    as_turn_based,
    is_turn_based,
    resample_from_infostate,
    setup_of,
    unwrapped,
)

PER_SEAT = "pass as_agent a function (game, seat, seed) -> bot"


def as_bot(agent: AgentLike, game: Any, player_id: int, seed: int | None = None) -> pyspiel.Bot:
    """Makes an OpenSpiel bot of one of our agents. It is shown only its own seat's view.

    Args:
        agent: Any agent that `docs/agents.md` lists.
        game: The OpenSpiel game `python_gopoo` or `python_poopyhead`, or its turn-based form.
        player_id: The seat that it plays.
        seed: The seed of its random choices.

    Returns:
        The bot.

    Raises:
        TypeError: If the game is not one of ours.
        ValueError: If the agent cannot be loaded for this game.
    """
    return AgentBot(agent, _setup_of(game), player_id, seed)


def as_policy(agent: AgentLike, game: Any, seed: int = 0) -> SpielPolicy:
    """Makes an OpenSpiel policy, for all seats, of one of our agents.

    Args:
        agent: Any agent that `docs/agents.md` lists.
        game: As in `as_bot`.
        seed: An agent that gives no probabilities has 1 for the move that it chooses with this
            seed.

    Returns:
        The policy.

    Raises:
        TypeError: If the game is not one of ours.
        ValueError: If the agent cannot be loaded for this game.
    """
    return AgentPolicy(agent, game, seed)


def as_agent(
    player: Any, name: str | None = None, *, turn_based: bool | None = None
) -> "SpielAgent":
    """Makes one of our agents of an OpenSpiel policy or bot.

    For each move it is given a state that is resampled from what its seat has seen, never the true
    one. So a bot is not told of the others' actions, and its `restart_at` is called, if it has one.

    Args:
        player: A policy, a bot, or a function `(game, seat, seed) -> bot`. A bot that is made for
            one seat needs the function.
        name: What reports and replays call it.
        turn_based: Whether it plays Poopyhead in OpenSpiel's turn-based form. By default it does if
            it was made with such a game, is IS-MCTS, or is written in C++.

    Returns:
        An agent for any environment or evaluation.

    Raises:
        TypeError: If `player` is none of those, or is `pyspiel.ISMCTSBot`, which cannot resample a
            game that is written in Python.
    """
    if not (_is_policy(player) or isinstance(player, pyspiel.Bot) or callable(player)):
        raise TypeError(
            f"{brief(player)} is no OpenSpiel policy, bot, or function (game, seat, seed) -> bot"
        )
    _refuse_cpp_ismcts(player)
    turn_based = None if turn_based is None else flag("turn_based", turn_based)
    return SpielAgent(player, name or name_of(player), turn_based)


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

    def restart_at(self, state: pyspiel.State) -> None:
        self.restart()

    def step(self, state: pyspiel.State) -> int:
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

    def __init__(self, player: Any, name: str, turn_based: bool | None) -> None:
        self.name = name
        self._player, self._turn_based = player, turn_based

    def start(self, seat: int, options: dict[str, Any], seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._game: SpielGame | None = None

    def choose(self, view: View) -> int:
        if self._game is None:
            self._game = SpielGame(view.setup.changed(illegal_action="raise"))
            self._own = self._seated(self._game, view.seat)
        own, seat = self._own, view.seat
        state = self._game.sample_state(seat, view.history, self._rng)
        turn_based = _expects_turns(own) if self._turn_based is None else self._turn_based
        if turn_based and view.setup.spec.simultaneous:
            state = as_turn_based(state, seat, self._rng, {})
            if hasattr(own, "set_resampler") and not getattr(own, "_resampler_cb", None):
                own.set_resampler(resample_from_infostate)  # a turn-based state has no such method
        if _is_policy(own):
            return _policy_move(own, state, seat, self._rng)
        return _bot_move(own, state, seat)

    def _seated(self, game: SpielGame, seat: int) -> Any:
        player, setup = self._player, game.setup
        if not (_is_policy(player) or isinstance(player, pyspiel.Bot)):
            convert = self._turn_based and setup.spec.simultaneous
            given = pyspiel.convert_to_turn_based(game) if convert else game
            player = player(given, seat, int(self._rng.integers(2**31)))
            _refuse_cpp_ismcts(player)
        made_for = setup_of(_game_of(player)) or setup
        if made_for.spec is not setup.spec:
            raise ValueError(f"it was made for {made_for.spec.title}")
        if made_for.num_players != setup.num_players:
            raise ValueError(f"it was made for {made_for.num_players} players")
        if callable(getattr(player, "player_id", None)) and player.player_id() != seat:
            raise ValueError(
                f"this bot is for seat {player.player_id()}, and was given seat {seat}: {PER_SEAT}"
            )
        return player


def _policy_move(policy: Any, state: pyspiel.State, seat: int, rng: np.random.Generator) -> int:
    if _is_cpp(policy):  # only the base class's method takes a seat
        by_action = dict(pyspiel.Policy.get_state_policy(policy, state, seat))
    else:
        by_action = policy.action_probabilities(state, seat)
    if not by_action:
        raise ValueError("it has no probabilities for this information state")
    weights = np.array([*by_action.values()], np.float64)
    if not 0 < weights.sum() < 1 + 1e-3:  # Deep CFR leaves a share with the illegal actions
        raise ValueError(f"its probabilities add up to {weights.sum()}, not 1")
    return int(rng.choice([*by_action], p=weights / weights.sum()))


def _bot_move(bot: Any, state: pyspiel.State, seat: int) -> int:
    restart_at = getattr(type(bot), "restart_at", pyspiel.Bot.restart_at)
    if _is_cpp(bot) or restart_at is not pyspiel.Bot.restart_at:
        bot.restart_at(state)
    if not _is_cpp(bot) and type(bot).step is not pyspiel.MCTSBot.step:
        return int(bot.step(state))
    # A C++ bot does not tell its seat, and at another it would index an empty list and crash.
    if bot.provides_policy() and not bot.get_policy(state):
        raise ValueError(f"this bot has no move at seat {seat}. If it is for another, {PER_SEAT}")
    # `MCTSBot.step` releases the GIL, without which cloning a Python state crashes. This keeps it.
    return int(pyspiel.Bot.step(bot, state))


def _refuse_cpp_ismcts(player: Any) -> None:
    if isinstance(player, pyspiel.ISMCTSBot):
        raise TypeError(
            "pyspiel.ISMCTSBot cannot resample a game that is written in Python: "
            "use open_spiel.python.algorithms.ismcts.ISMCTSBot"
        )


def _expects_turns(player: Any) -> bool:
    """OpenSpiel's C++ solvers and searches take no simultaneous game, nor does its IS-MCTS."""
    return _is_cpp(player) or hasattr(player, "set_resampler") or is_turn_based(_game_of(player))


def _is_cpp(player: Any) -> bool:
    return type(player).__module__ == pyspiel.__name__


def _is_policy(player: Any) -> bool:
    return hasattr(player, "action_probabilities")


def _game_of(player: Any) -> Any:
    """OpenSpiel's Python policies keep their game under the first name, its bots the second."""
    return getattr(player, "game", None) or getattr(player, "_game", None)


def _setup_of(game: Any) -> Setup:
    if not (setup := setup_of(game)):
        raise TypeError(f"the game must be python_gopoo or python_poopyhead, not {brief(game)}")
    return setup


def _decision(state: Any, seat: int) -> Node:
    node = unwrapped(state).node
    to_move = [
        n for n in node.to_move if state.is_simultaneous_node() or n == state.current_player()
    ]
    if seat not in to_move:
        raise ValueError(f"player {seat} is not among those to move here, {to_move}")
    return node
