"""Chosen deals and instant play, for a room's game."""

import itertools

from gopoo_env.agents import SeatedAgent
from gopoo_env.games import set_up
from gopoo_env.games.setup import Setup
from gopoo_env.web import roster
from gopoo_env.web.protocol import Move

NEW_GAME = Setup.new_game
DRAWS = 53  # end a game of Go Poo! for two
FORCED_RACE = 0  # a seed of Poopyhead for two: if both idle, both must play, and seat 0 is quicker


def fix_the_seed(monkeypatch, seed=0, deal=None):
    """Of every game that a room deals from now on, and of its bots."""

    def new_game(setup, *chosen):
        return NEW_GAME(setup, *(chosen or (seed, deal)))

    monkeypatch.setattr(Setup, "new_game", new_game)
    seeds = itertools.count()
    monkeypatch.setattr(roster, "SeatedAgent", lambda *seat: SeatedAgent(*seat, next(seeds)))


def deck_starting_with(*cards):
    setup = set_up("gopoo")
    copies = zip(setup.spec.card_names, setup.options.copies, strict=True)
    rest = [card for card, count in copies for _ in range(count)]
    for card in cards:
        rest.remove(card)
    return [*cards, *rest]


def play_until(room, reached=lambda: False):
    """Plays a room's game at once, up to its end. `normal` chooses for the people."""
    match = room.match
    while not (match.game.done or reached()):
        at = match.step
        for seat in match.game.to_move:
            if room.agent_at(seat) is None and seat not in match.choices:
                action = room.roster.move("normal", match.views[seat])
                match.choose(seat, Move(type="move", match=match.number, step=at, action=action))
        if match.step == at:
            match.end_tick()


def play(room, *moves):
    """Plays a game of turns by the actions' names, whoever is to move."""
    match = room.match
    for name in moves:
        action = room.setup.spec.action_names.index(name)
        move = Move(type="move", match=match.number, step=match.step, action=action)
        match.choose(match.game.to_move[0], move)


def seed_of_a_tiebreak():
    """Two seats that only draw end level on points, and one of them has more stories."""
    for seed in itertools.count():
        game = NEW_GAME(set_up("gopoo"), seed)
        for _ in range(DRAWS):
            game.step(0)
        scores, winners, *_ = game.result()
        if scores[0] == scores[1] and len(winners) == 1:
            return seed
