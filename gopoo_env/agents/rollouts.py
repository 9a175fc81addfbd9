"""Tries moves out on sampled deals, with one network playing every seat."""

import numpy as np

from gopoo_env.agents.networks.belief import BeliefHeads
from gopoo_env.agents.networks.on_states import StateNetwork
from gopoo_env.engine.bits import count_bits, nth_bit
from gopoo_env.engine.contract import mover_count
from gopoo_env.engine.kernels import Doubles1, Int, Ints1, States
from gopoo_env.engine.record import LIVE, SEATS, TERMINATED, UNCHOSEN, words_of
from gopoo_env.engine.referee import resolve
from gopoo_env.games.features.from_states import compiled


def roll_out(
    network: StateNetwork,
    foresight: BeliefHeads | None,
    deals: np.ndarray,
    seat: int,
    moves: np.ndarray,
    depth: int,
    luck: np.random.Generator,
) -> np.ndarray:
    """(moves, deals): the seat's chance of winning, `depth` real choices after each move.

    The oracle judges that. Without one the value head does, at the seat's own next real choice,
    as it has learned no other positions. Each move meets the same luck on a deal.
    """
    setup, advance = network.setup, compiled(network.setup.spec, play_to_choices)
    tables = np.frombuffer(np.tile(words_of(deals), (len(moves), 1)), deals.dtype)
    tables["choices"][:, seat - deals["mover"][0]] = moves.repeat(len(deals))
    chances, places = np.full(len(tables), np.nan), np.empty(SEATS * len(tables), np.int64)
    while found := advance(tables, seat, chances, places):
        which, seats = np.divmod(places[:found], SEATS)
        judged = network.judge(tables, which, seats)
        if depth <= 0 and foresight:
            by_seat = foresight.win_probabilities(
                network.oracle_inputs(tables, which, seats, judged)
            )
            chances[which] = by_seat[np.arange(found), (seat - seats) % setup.num_players]
            break
        if depth <= 0:
            chances[which[seats == seat]] = judged.values[seats == seat]
        fractions = luck.random((len(deals), SEATS))[which % len(deals), seats]
        actions = network.pick(tables, which, seats, fractions, judged)
        tables["choices"][which, seats - tables["mover"][which]] = actions
        depth -= 1
    return chances.reshape(len(moves), len(deals))


def play_to_choices(tables: States, seat: Int, chances: Doubles1, places: Ints1) -> int:
    """Plays each table that has no chance yet up to a real choice, or to its end, which gives one.

    Lists who has to choose, as SEATS * table + seat, and gives their number.
    """
    found = 0
    for index in range(len(tables)):
        table, before = tables[index], found
        while np.isnan(chances[index]) and found == before:
            for mover in range(mover_count(table)):
                legal = int(table["legal"][mover])
                if table["choices"][mover] == UNCHOSEN and count_bits(legal) == 1:
                    table["choices"][mover] = nth_bit(legal, 0)
                elif table["choices"][mover] == UNCHOSEN:
                    places[found] = SEATS * index + table["mover"] + mover
                    found += 1
            if found == before:
                resolve(table)
            if table["status"] != LIVE:
                chances[index] = table["status"] == TERMINATED and table["winners"] >> seat & 1 == 1
    return found
