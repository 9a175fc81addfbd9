"""Deals that differ only in what one seat cannot see."""

import copy

from gopoo_env import poopyhead_v0


def witnessed(game, seat):
    """What the rules of Go Poo! show a seat: no dealt, drawn or given card but its own."""
    private = ("deal", "draw", "give")
    return [
        event[:4] if event.kind in private and seat not in (event.seat, event.target) else event
        for event in game.spectator_history()
    ]


def with_secrets_moved(deal, seat, rng):
    """The deal with some cards exchanged, none of them from this seat's first hand."""
    twin, places = list(deal), [at for at in range(len(deal)) if at // 5 != seat]
    others_hands = [at for at in places if at < 20]
    for _ in range(rng.choice([1, 3, 30])):
        one, two = rng.choice(others_hands), rng.choice(places)
        twin[one], twin[two] = twin[two], twin[one]
    return twin


def hands_reshuffled(hands, seat, rng):
    """A few cards exchanged among the other seats."""
    hands = copy.deepcopy(hands)
    others = [hand for other, hand in enumerate(hands) if other != seat]
    for _ in range(2):
        one, two, at = rng.choice(others), rng.choice(others), rng.randrange(12)
        one[at], two[at] = two[at], one[at]
    return hands


def first_round(players, seed):
    return poopyhead_v0.Game(players, seed=seed).transcript().deal[0]
