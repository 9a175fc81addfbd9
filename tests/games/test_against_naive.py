"""The core agrees with the naive models at every step of random games.

Each game is played on the core first, then replayed on the model with the same deals, actions and
race results. GOPOO_NAIVE_GAMES sets the number of games in each case.
"""

import os
import random
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pytest

from gopoo_env import gopoo_v0, poopyhead_v0
from tests.naive import gopoo, poopyhead, seen_from

pytestmark = pytest.mark.filterwarnings("ignore:.*mask")

GAMES = int(os.environ.get("GOPOO_NAIVE_GAMES", "36"))
PLAYER_COUNTS = (2, 3, 4)
BLUNDER_RATE = 0.015

# One card more than the deal at four seats.
TINY_DECK = {
    "person": [1, 1, 1, 0, 1],
    "size": [2, 0, 0, 1, 0],
    "color": [1, 1, 0, 0, 1],
    "consistency": [0, 3, 0, 0, 0],
    "smell": [1, 0, 1, 1, 0],
    "diarrhea": [0, 2, 1, 1, 1],
}
# Equal values make ties common.
FLAT_DECK = {**{name: [5, 0, 0, 0, 0] for name in gopoo.CATEGORIES}, "diarrhea": [0, 0, 0, 0, 4]}
LARGEST_DECK = {**{name: [4, 4, 4, 4, 4] for name in gopoo.CATEGORIES}, "diarrhea": [0, 5, 5, 5, 5]}
LOPSIDED_DECK = {
    **{name: [0, 0, 0, 0, 2] for name in gopoo.CATEGORIES},
    "person": [0, 0, 0, 0, 52],
    "diarrhea": [0, 0, 0, 0, 60],
}
SMELLESS_DECK = {**FLAT_DECK, "smell": [0, 0, 0, 0, 0]}
HARMLESS_DECK = {**FLAT_DECK, "diarrhea": [0, 0, 0, 0, 0]}

# A case that names no table size plays them all in turn.
GOPOO_CASES = {
    "2 seats": {"num_players": 2},
    "3 seats": {"num_players": 3},
    "4 seats": {"num_players": 4},
    "repeat asks": {"repeat_asks": True},
    "play on": {"ending": "play_on", "max_cycles": 200},
    "play on, tiny deck": {"ending": "play_on", "deck": TINY_DECK},
    "dense": {"reward": "score"},
    "no memory, no limit": {"memory": False, "max_cycles": None},
    "truncation": {"max_cycles": 12},
    "dense truncation": {"max_cycles": 12, "reward": "score", "deck": FLAT_DECK},
    "forfeit": {"illegal_action": "forfeit"},
    "dense forfeit": {"illegal_action": "forfeit", "reward": "score"},
    "tiny deck": {"deck": TINY_DECK},
    "ties": {"deck": FLAT_DECK},
    "120 cards": {"deck": LARGEST_DECK},
    "120 lopsided cards": {"deck": LOPSIDED_DECK, "reward": "score"},
    "empty category": {"deck": SMELLESS_DECK, "ending": "play_on"},
    "no diarrhea": {"deck": HARMLESS_DECK},
    "all options": {
        "deck": TINY_DECK,
        "repeat_asks": True,
        "ending": "play_on",
        "reward": "score",
        "max_cycles": 40,
        "illegal_action": "forfeit",
    },
}
POOPYHEAD_CASES = {
    "2 seats": {"num_players": 2},
    "3 seats": {"num_players": 3},
    "4 seats": {"num_players": 4},
    "one round": {"rounds": 1},
    "dense": {"rounds": 2, "reward": "score"},
    "truncation": {"rounds": 2, "max_cycles": 70},
    "dense truncation": {"rounds": 100, "max_cycles": 70, "reward": "score"},
    "forfeit": {"rounds": 3, "illegal_action": "forfeit"},
    "dense forfeit": {"rounds": 3, "illegal_action": "forfeit", "reward": "score"},
}


@dataclass
class Rules:
    """What the comparison needs to know about one game."""

    api: object
    model: type
    num_actions: int
    unspecified_after_termination: tuple
    # One is picked for each game: how likely a seat is to take `hasty_action` over a uniform one.
    hastes: tuple
    hasty_action: object


GOPOO = Rules(
    api=gopoo_v0,
    model=gopoo.GoPoo,
    num_actions=gopoo.NUM_ACTIONS,
    unspecified_after_termination=(
        "on_turn",
        "skipping",
        "asked",
        "asked_seat",
        "asked_category",
        "recent_asks",
    ),
    hastes=(0.0, 0.5, *[0.7] * 4, *[0.85] * 10),
    hasty_action=lambda legal, rng: gopoo.DRAW if gopoo.DRAW in legal else rng.choice(legal),
)
POOPYHEAD = Rules(
    api=poopyhead_v0,
    model=poopyhead.Poopyhead,
    num_actions=poopyhead.NUM_ACTIONS,
    unspecified_after_termination=("window", "quiet", "caller"),
    hastes=(0.0, 0.5, 0.8, 1.0),
    hasty_action=lambda legal, rng: rng.choice([a for a in legal if a != poopyhead.WAIT] or legal),
)


def choose(rules, legal, haste, may_blunder, rng):
    if may_blunder and rng.random() < BLUNDER_RATE:
        return rng.randrange(rules.num_actions)
    return rules.hasty_action(legal, rng) if rng.random() < haste else rng.choice(legal)


def play_on_core(rules, options, seed):
    """Play a random game, yielding it at the start and after every step."""
    rng = random.Random(seed)
    plays_on = options.get("ending") == "play_on"
    haste = rng.choice((0.85, 1.0, 1.0) if plays_on else rules.hastes)
    may_blunder = options.get("illegal_action") == "forfeit"
    game = rules.api.Game(seed=seed, **options)
    yield game
    while not game.done:
        choices = [game.legal_actions(seat) for seat in game.to_move]
        if plays_on and game.to_move == (0,):
            # Random players pass for ever, so seat 0 keeps asking and gathers the last stories.
            choices = [[action for action in choices[0] if action != gopoo.DRAW] or choices[0]]
        game.step(*(choose(rules, legal, haste, may_blunder, rng) for legal in choices))
        yield game


def replay_on_model(rules, options, transcript):
    """Replay a transcript, yielding the model at the start and after every step."""
    model = rules.model(transcript.deal, **options)
    yield model
    for actions, quickest in transcript.steps:
        if rules is POOPYHEAD:
            model.step(*actions, quickest=quickest)
        else:
            model.step(*actions)
        yield model


def status(game, seats):
    """What the core and the models both offer under the same names."""
    return {
        "done": game.done,
        "to_move": game.to_move,
        "legal_actions": [game.legal_actions(seat) for seat in seats],
        # Rounded, so that a third compares equal at any float width.
        "rewards": [round(reward, 5) for reward in game.rewards],
        "returns": [round(reward, 5) for reward in game.returns],
    }


def check_bounds(decoded, expected, num_players):
    """The core's public bounds contain the truth, and lie within those of plain counting."""
    truth = []
    for start in range(0, len(expected), num_players):
        held = [observation["held"][:5] for observation in expected[start : start + num_players]]
        truth += [seen_from(seat, held, padding=[0] * 5) for seat in range(num_players)]
    rising = {
        "the counted lower bound": np.array([seen["at_least"] for seen in expected]),
        "at_least": decoded["at_least"],
        "the truth": np.array(truth),
        "at_most": decoded["at_most"],
        "the counted upper bound": np.array([seen["at_most"] for seen in expected]),
    }
    for low, high in pairwise(rising):
        wrong = np.argwhere(rising[low] > rising[high])
        assert not len(wrong), f"{low} exceeds {high} at step {wrong[0, 0] // num_players}"


def check_game(rules, options, seed):
    num_players = options["num_players"]
    seats = range(num_players)

    statuses, vectors, masks = [], [], []
    for game in play_on_core(rules, options, seed):
        statuses.append(status(game, seats))
        for seat in seats:
            vector, mask = game.observe(seat)
            vectors.append(vector)
            masks.append(mask)
    vectors, masks = np.array(vectors), np.array(masks)
    assert len(game.transcript().steps) == len(statuses) - 1

    expected, expected_masks = [], np.zeros((len(masks), rules.num_actions), np.int8)
    for step, model in enumerate(replay_on_model(rules, options, game.transcript())):
        assert statuses[step] == status(model, seats), f"step {step}"
        expected += model.observations()
        for seat in model.to_move:
            for action in statuses[step]["legal_actions"][seat]:
                expected_masks[step * num_players + seat, action] = 1

    result = game.result()
    assert list(result.scores) == model.scores()
    assert list(result.winners) == model.winners()
    assert result.truncated == model.truncated
    assert np.array_equal(masks, expected_masks)
    assert vectors.dtype == np.float32
    assert 0 <= vectors.min() <= vectors.max() <= 1

    layout = {name: value for name, value in options.items() if name != "num_players"}
    decoded = rules.api.decode(vectors, **layout)
    if "at_least" in expected[0]:
        check_bounds(decoded, expected, num_players)
    for field in expected[0]:
        if field in ("at_least", "at_most"):
            continue
        rows = decoded[field].tolist()
        if model.terminated and field in rules.unspecified_after_termination:
            del rows[-num_players:]
        for index, row in enumerate(rows):
            if row != expected[index][field]:
                step, seat = divmod(index, num_players)
                assert row == expected[index][field], f"{field} of seat {seat} at step {step}"


def check_case(rules, options):
    for seed in range(GAMES):
        table = {"num_players": PLAYER_COUNTS[seed % len(PLAYER_COUNTS)], **options}
        try:
            check_game(rules, table, seed)
        except (AssertionError, ValueError) as error:
            error.add_note(f"in the game of seed {seed} with {table}")
            raise


@pytest.mark.parametrize("case", GOPOO_CASES)
def test_gopoo_agrees_with_its_model(case):
    check_case(GOPOO, GOPOO_CASES[case])


@pytest.mark.parametrize("case", POOPYHEAD_CASES)
def test_poopyhead_agrees_with_its_model(case):
    check_case(POOPYHEAD, POOPYHEAD_CASES[case])


@pytest.mark.parametrize("num_players", PLAYER_COUNTS)
@pytest.mark.parametrize(
    ("rules", "options"), [(GOPOO, {}), (POOPYHEAD, {"rounds": 2})], ids=["gopoo", "poopyhead"]
)
def test_histories_are_hashable_and_only_grow(rules, options, num_players):
    games = play_on_core(rules, {"num_players": num_players, **options}, seed=num_players)
    timeline = [[game.history(seat) for seat in range(num_players)] for game in games]
    for histories in zip(*timeline, strict=True):
        assert len(set(histories)) > len(histories) / 2
        for before, after in pairwise(histories):
            assert after[: len(before)] == before
