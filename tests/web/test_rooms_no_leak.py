"""Two games that differ only in what one seat cannot see must send that seat the same messages."""

import random

import pytest

from gopoo_env.games import GAMES, set_up
from gopoo_env.games.setup import Setup
from gopoo_env.web import messages
from tests.support.rooms import serving, synchronous

PLAYERS, WATCHED, SEED = 3, 1, 7
NEW_GAME = Setup.new_game
SECRETS = ("code", "token")  # random, and nothing to do with the cards


def played(setup, decks, steps):
    game = NEW_GAME(setup, SEED, setup.spec.write_deal(decks))
    for actions in steps:
        game.step(*actions)
    return game


def twin_games(name):
    """A whole game, and a twin with many changes that leave the watched seat's history alone."""
    setup, rng = set_up(name, num_players=PLAYERS), random.Random(0)
    game = NEW_GAME(setup, SEED)
    while not game.done:
        choices = [game.legal_actions(seat) for seat in game.to_move]
        game.step(*[rng.choice([legal[0], rng.choice(legal)]) for legal in choices])
    deal, steps = game.transcript()
    original = twin = setup.spec.read_deal(deal, setup.options), [step.actions for step in steps]
    for attempt in range(240):
        decks, steps = [bytearray(deck) for deck in twin[0]], [list(step) for step in twin[1]]
        if attempt % 2:
            deck = rng.choice(decks)
            one, two = rng.sample(range(len(deck)), 2)
            deck[one], deck[two] = deck[two], deck[one]
        else:
            step = rng.choice(steps)
            step[rng.randrange(len(step))] = 0
        try:
            other = played(setup, decks, steps)
        except (ValueError, TypeError, RuntimeError):
            continue
        if other.history(WATCHED) == game.history(WATCHED) and other.result() == game.result():
            twin = decks, steps
    assert twin[0] != [*original[0]]
    assert not setup.spec.simultaneous or twin[1] != [list(step) for step in original[1]]
    return original, twin


async def everything_heard(folder, monkeypatch, name, decks, steps):
    """By the watched seat, which also errs, reloads and changes language along the way."""
    monkeypatch.setattr(Setup, "new_game", lambda setup: played(setup, decks, []))
    async with serving(folder) as server:
        clients = await server.people(name, PLAYERS)
        match, heard = server.match(clients[0]), []
        for number, actions in enumerate(steps):
            watched = clients[WATCHED]
            await watched.reach(number)
            if number % 40 == 20:
                await watched.move(24, step=number - 1)
                await watched.move(99)
                await watched.refusal("replay")
                await watched.request("language", ["table"], language="zh")
                clients[WATCHED] = await server.resume(watched)
                await watched.farewell()
                heard += watched.heard
            for seat, action in zip(match.game.to_move, actions, strict=True):
                if action or not match.game.spec.simultaneous:  # to wait, they send nothing
                    assert await clients[seat].move(action, step=number) == "accepted"
            if match.game.spec.simultaneous:
                match.end_tick()
        await clients[WATCHED].reach(len(steps))
        heard += clients[WATCHED].heard
    monkeypatch.setattr(Setup, "new_game", NEW_GAME)
    for message in heard:
        if message.get("result"):  # by then the replay shows every hand
            del message["result"]["sums"]
    return [{key: v for key, v in message.items() if key not in SECRETS} for message in heard]


@pytest.fixture(autouse=True)
def only_rooms_get_the_chosen_deal(monkeypatch):
    monkeypatch.setattr("gopoo_env.web.roster.Roster._warmed_up", lambda self, game: [])


@pytest.mark.parametrize("name", GAMES)
@synchronous
async def test_a_seat_hears_nothing_of_hidden_cards_or_choices(tmp_path, monkeypatch, name):
    one, two = [
        await everything_heard(tmp_path / str(number), monkeypatch, name, *game)
        for number, game in enumerate(twin_games(name))
    ]
    assert one[-1]["type"] == "accepted" or one[-1]["result"]
    assert {"seated", "room", "table", "accepted", "refused"} == {m["type"] for m in one}
    assert one == two


@synchronous
async def test_that_comparison_would_catch_a_leak(tmp_path, monkeypatch):
    honest = messages.seating

    def leaky(room, person, language):
        peek = room.match and room.match.game.state(WATCHED).tolist()
        return honest(room, person, language) | {"peek": peek}

    monkeypatch.setattr(messages, "seating", leaky)
    one, two = [
        await everything_heard(tmp_path / str(number), monkeypatch, "gopoo", decks, steps[:1])
        for number, (decks, steps) in enumerate(twin_games("gopoo"))
    ]
    assert one != two
