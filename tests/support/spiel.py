"""Playing OpenSpiel states. Import it only after open_spiel is known to be installed."""

import numpy as np
import pyspiel

from gopoo_env.openspiel import as_policy

SMALL_DECK = "2 1 1 0 0/2 1 0 1 0/1 1 1 0 1/2 1 1 0 0/1 2 0 1 0/0 2 1 1 0"


def load(game, players=2, **parameters):
    return pyspiel.load_game(f"python_{game}", {"players": players, **parameters})


def turn_based(players=2, **parameters):
    return pyspiel.load_game_as_turn_based("python_poopyhead", {"players": players, **parameters})


def playthrough(game, seed, agent="random"):
    """Yields a clone of every state of one game, from the root to the end."""
    rng, state, policy = (
        np.random.default_rng(seed),
        game.new_initial_state(),
        as_policy(agent, game),
    )

    def pick(pairs):
        choices, probabilities = zip(*pairs, strict=True)
        return int(choices[np.searchsorted(np.cumsum(probabilities)[:-1], rng.random(), "right")])

    while not state.is_terminal():
        yield state.clone()
        if state.is_chance_node():
            state.apply_action(pick(state.chance_outcomes()))
        elif state.is_simultaneous_node():
            seats = range(game.num_players())
            state.apply_actions([pick(policy(state, seat).items()) for seat in seats])
        else:
            state.apply_action(pick(policy(state).items()))
    yield state


def decisions(game, seed, agent="random"):
    states = playthrough(game, seed, agent)
    return [state for state in states if not (state.is_chance_node() or state.is_terminal())]


def seen_by(state, seat):
    """All that OpenSpiel gives a seat."""
    return (
        state.information_state_string(seat),
        state.information_state_tensor(seat),
        state.observation_string(seat),
        state.observation_tensor(seat),
        state.legal_actions(seat),
        state.current_player(),
        state.move_number(),
        state.rewards()[seat],
        state.returns()[seat],
    )
