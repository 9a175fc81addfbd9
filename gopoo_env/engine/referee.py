"""The rules that both games share: forfeits, truncation, rewards and who may do what."""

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
def begin(table: State, seed: Bits) -> None:
    table["seed"] = seed
    table["status"] = LIVE
    table["cycles"] = table["deals"] = table["winners"] = table["offenders"] = 0
    table["quickest"] = table["fixed_race"] = NOBODY
    for seat in range(SEATS):
        table["paid"][seat] = table["earned"][seat] = table["scores"][seat] = 0
    open_game(table)
    offer_moves(table)


@rule
def next_seed(seed: Bits) -> Bits:
    """The seed of the game that follows at the same table, in every environment."""
    return open_stream(seed, NEXT_GAME, 0)


@rule
def offer_moves(table: State) -> None:
    for mover in range(mover_count(table)):
        live = table["status"] == LIVE
        table["legal"][mover] = legal_bits(table, table["mover"] + mover) if live else 0
        table["choices"][mover] = UNCHOSEN


@rule
def legal_for(table: State, seat: int) -> int:
    """A seat's legal actions as bits: none if it need not act."""
    mover = seat - table["mover"]
    return table["legal"][mover] if 0 <= mover < mover_count(table) else 0


@rule
def resolve(table: State) -> None:
    """One step, once every mover has chosen. An illegal choice forfeits."""
    offenders = 0
    for mover in range(mover_count(table)):
        if not int(table["legal"][mover]) >> int(table["choices"][mover]) & 1:
            offenders |= 1 << int(table["mover"]) + mover
    table["quickest"] = NOBODY
    if offenders:
        end_by_forfeit(table, offenders)
    else:
        play(table)
        if table["status"] == LIVE and 0 < table["max_cycles"] <= table["cycles"]:
            table["status"] = TRUNCATED
        if table["status"] != LIVE:
            note_scores(table)
            table["winners"] = winner_bits(table)
        if table["dense"]:
            for seat in range(table["num_players"]):
                pay_up_to(table, seat, dense_points(table, seat))
    table["fixed_race"] = NOBODY
    offer_moves(table)


@rule
def end_by_forfeit(table: State, offenders: int) -> None:
    table["offenders"] = offenders
    table["winners"] = (1 << int(table["num_players"])) - 1 - offenders
    for seat in range(table["num_players"]):
        total = forfeit(table, seat) if offenders >> seat & 1 else table["paid"][seat]
        if table["dense"]:
            pay_up_to(table, seat, total)
    table["status"] = TERMINATED
    note_scores(table)


@rule
def note_scores(table: State) -> None:
    for seat in range(table["num_players"]):
        table["scores"][seat] = score(table, seat)


@rule
def pay_up_to(table: State, seat: int, total: int) -> None:
    table["earned"][seat] = total - table["paid"][seat]
    table["paid"][seat] = total


@rule
def reward(table: State, seat: int) -> float:
    """What the last step paid this seat."""
    if table["dense"]:
        return 1.0 * table["earned"][seat]
    if table["status"] != TERMINATED:
        return 0.0
    winners = count_bits(int(table["winners"]))
    losers = int(table["num_players"]) - winners
    if winners == 0 or losers == 0:
        return 0.0
    return 1.0 / winners if table["winners"] >> seat & 1 else -1.0 / losers
