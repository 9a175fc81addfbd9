"""Naive models of both games, written from the rules alone, to play against the compiled core.

They share no code with the package and are slow on purpose: cards are names, hands are lists,
and nothing is cached. They hold no randomness; deals and the results of races are their input.
"""

MAX_SEATS = 4


def seen_from(seat, values, padding=0):
    """List per-seat values clockwise from `seat`, padded to a full table."""
    return values[seat:] + values[:seat] + [padding] * (MAX_SEATS - len(values))


def win_rewards(winners, num_players):
    """The winners share +1 and the losers share -1, unless one side is empty."""
    num_losers = num_players - len(winners)
    if not winners or not num_losers:
        return [0] * num_players
    return [1 / len(winners) if seat in winners else -1 / num_losers for seat in range(num_players)]
