"""OpenSpiel's turn-based form of a simultaneous game, in which the seats choose one by one.

Its states are C++ objects that hold one of ours, and beside it the choices made so far in this
step. Our agents are shown only the state inside, so they never see a pending choice.
"""

import random
from collections.abc import Callable
from typing import Any

import numpy as np
import pyspiel

from gopoo_env._checks import brief
from gopoo_env.games.setup import Setup
from gopoo_env.openspiel.game import SpielGame, SpielState


def is_turn_based(game: Any) -> bool:
    return (
        isinstance(game, pyspiel.Game)
        and game.get_type().short_name == "turn_based_simultaneous_game"
    )


def setup_of(game: Any) -> Setup | None:
    """The setup of one of our games in either form; None for anything else."""
    if is_turn_based(game):
        state = game.new_initial_state()  # it owns the state inside, so must outlive the next line
        game = state.simultaneous_game_state().get_game()
    return game.setup if isinstance(game, SpielGame) else None


def unwrapped(state: Any) -> SpielState:
    """Our own state, given it or its turn-based form."""
    inside = state.simultaneous_game_state() if hasattr(state, "simultaneous_game_state") else state
    if not isinstance(inside, SpielState):
        raise TypeError(f"the state must be of python_gopoo or python_poopyhead: {brief(state)}")
    return inside


def as_turn_based(
    state: SpielState, mover: int, rng: np.random.Generator, chosen: dict[int, int]
) -> pyspiel.State:
    """A simultaneous node at the turn of `mover`. Earlier seats not in `chosen` act at random."""
    wrapped = pyspiel.convert_to_turn_based(state.get_game()).new_initial_state()
    for action in state.history():
        wrapped.apply_action(action)
    for seat in range(mover):
        wrapped.apply_action(chosen.get(seat, int(rng.choice(state.legal_actions(seat)))))
    return wrapped


def resample_from_infostate(
    state: Any, player_id: int, sampler: Callable[[], float] = random.random
) -> pyspiel.State:
    """Samples a state that looks the same to one seat. Give it to IS-MCTS's `set_resampler`.

    Unlike the state's own method of this name, it also takes the turn-based form.

    Args:
        state: A state of one of our games, in either form.
        player_id: The seat.
        sampler: A function that returns random numbers from 0 up to 1.

    Returns:
        A state in the same form, with a whole legal history.

    Raises:
        TypeError: If the state is not of one of our games.
    """
    inside = unwrapped(state)
    sample = inside.resample_from_infostate(player_id, sampler)
    if inside is state:
        return sample
    mover = state.current_player()
    own = {player_id: state.history()[player_id - mover]} if player_id < mover else {}
    return as_turn_based(sample, mover, np.random.default_rng(int(sampler() * 2**53)), own)
