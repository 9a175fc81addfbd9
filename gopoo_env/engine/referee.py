"""The rules that both games share: legal actions, forfeits, truncation and rewards."""

from gopoo_env.engine.bits import count_bits
from gopoo_env.engine.contract import (
    dense_points,
    forfeit,
    legal_bits,
    mover_count,
    open_game,
    play,
    score,
    winner_bits,
)
from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.random_streams import NEXT_GAME, Bits, open_stream
from gopoo_env.engine.record import LIVE, NOBODY, SEATS, TERMINATED, TRUNCATED, UNCHOSEN, State


@rule
def begin(state: State, seed: Bits) -> None:
    state["seed"] = seed
    state["status"] = LIVE
    state["cycles"] = state["deals"] = state["winners"] = state["offenders"] = 0
    state["quickest"] = state["fixed_race"] = NOBODY
    for seat in range(SEATS):
        state["paid"][seat] = state["earned"][seat] = state["scores"][seat] = 0
    open_game(state)
    update_legal_actions(state)


@rule
def next_seed(seed: Bits) -> Bits:
    """The seed of an env's next game. Every environment class uses this sequence."""
    return open_stream(seed, NEXT_GAME, 0)


@rule
def update_legal_actions(state: State) -> None:
    for mover in range(mover_count(state)):
        live = state["status"] == LIVE
        state["legal"][mover] = legal_bits(state, state["mover"] + mover) if live else 0
        state["choices"][mover] = UNCHOSEN


@rule
def legal_for(state: State, seat: int) -> int:
    """A seat's legal actions as a bitmask: 0 if it is not to act."""
    mover = seat - state["mover"]
    return state["legal"][mover] if 0 <= mover < mover_count(state) else 0


@rule
def resolve(state: State) -> None:
    """One step, once every mover has chosen. An illegal choice forfeits."""
    offenders = 0
    for mover in range(mover_count(state)):
        if not int(state["legal"][mover]) >> int(state["choices"][mover]) & 1:
            offenders |= 1 << int(state["mover"]) + mover
    state["quickest"] = NOBODY
    if offenders:
        end_by_forfeit(state, offenders)
    else:
        play(state)
        if state["status"] == LIVE and 0 < state["max_cycles"] <= state["cycles"]:
            state["status"] = TRUNCATED
        if state["status"] != LIVE:
            record_scores(state)
            state["winners"] = winner_bits(state)
        if state["dense"]:
            for seat in range(state["num_players"]):
                pay_up_to(state, seat, dense_points(state, seat))
    state["fixed_race"] = NOBODY
    update_legal_actions(state)


@rule
def end_by_forfeit(state: State, offenders: int) -> None:
    state["offenders"] = offenders
    state["winners"] = (1 << int(state["num_players"])) - 1 - offenders
    for seat in range(state["num_players"]):
        total = forfeit(state, seat) if offenders >> seat & 1 else state["paid"][seat]
        if state["dense"]:
            pay_up_to(state, seat, total)
    state["status"] = TERMINATED
    record_scores(state)


@rule
def record_scores(state: State) -> None:
    for seat in range(state["num_players"]):
        state["scores"][seat] = score(state, seat)


@rule
def pay_up_to(state: State, seat: int, total: int) -> None:
    """Sets the step's dense reward so that the seat's return becomes `total`."""
    state["earned"][seat] = total - state["paid"][seat]
    state["paid"][seat] = total


@rule
def reward(state: State, seat: int) -> float:
    """This seat's reward for the last step."""
    if state["dense"]:
        return 1.0 * state["earned"][seat]
    if state["status"] != TERMINATED:
        return 0.0
    winners = count_bits(int(state["winners"]))
    losers = int(state["num_players"]) - winners
    if winners == 0 or losers == 0:
        return 0.0
    return 1.0 / winners if state["winners"] >> seat & 1 else -1.0 / losers
