"""What `view.sample` promises."""

import pickle
import random
from collections import Counter

import numpy as np
import pytest

from gopoo_env import gopoo_v0, poopyhead_v0
from tests.support.apis import LARGEST_DECK, LOPSIDED_DECK, MODULES, SMALL_DECK, brisk, every_table
from tests.support.invariants import check_position


def positions(game, seed, every):
    """The game as random players play it, now and then, and at its end."""
    rng = random.Random(seed)
    while not game.done:
        if rng.random() < 1 / every:
            yield game
        game.step(*[brisk(game.legal_actions(seat), rng) for seat in game.to_move])
    yield game


def state_of(game, seat=0):
    return game.setup.state.decode(game.state(seat))


VARIANTS = [
    ("gopoo", {}),
    ("gopoo", {"memory": False, "ending": "play_on", "reward": "score", "max_cycles": 150}),
    ("gopoo", {"deck": SMALL_DECK, "repeat_asks": True}),
    ("gopoo", {"deck": LARGEST_DECK}),
    ("gopoo", {"deck": LOPSIDED_DECK}),
    ("poopyhead", {}),
]


@pytest.mark.parametrize(("name", "options"), VARIANTS)
@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_sample_looks_the_same_and_respects_all_that_is_public(name, options, players):
    start = MODULES[name].Game(players, seed=0, **options)
    for count, game in enumerate(positions(start, 0, 1 if SMALL_DECK in options.values() else 4)):
        seat = count % players
        sample = game.view(seat).sample(count)
        assert all(map(np.array_equal, sample.observe(seat), game.observe(seat)))
        assert sample.history(seat) == game.history(seat)
        assert (sample.to_move, sample.returns) == (game.to_move, game.returns)
        assert sample.options == game.options
        check_position(sample)
    assert count > 1


@every_table
def test_a_sample_plays_on_to_its_end_and_leaves_the_game_alone(game, players):
    for real in positions(MODULES[game].Game(players, seed=1), 1, 60):
        before, view = pickle.dumps(real), real.view(1)
        for sample in positions(view.sample(0), 2, 20):
            check_position(sample)
        assert sample.history(1)[: len(view.history)] == view.history
        assert sample.view(0).text()
        assert pickle.loads(pickle.dumps(sample)).history(1) == sample.history(1)
        assert pickle.dumps(real) == before


@every_table
def test_a_sample_depends_on_the_view_and_the_seed_alone(game, players):
    real = next(positions(MODULES[game].Game(players, seed=2), 2, 10))
    view = real.view(0)
    sample = pickle.dumps(view.sample(7))
    view.observation.fill(0)
    real.step(*[real.legal_actions(seat)[0] for seat in real.to_move])
    assert pickle.dumps(view.sample(7)) == sample
    assert pickle.dumps(pickle.loads(pickle.dumps(view)).sample(7)) == sample
    assert pickle.dumps(view.sample(8).view(0).sample(7)) == sample  # whatever the truth
    assert len({view.sample(seed).seed for seed in (0, 1, 2, None, None)} | {real.seed}) == 6


@every_table
def test_other_seats_histories_start_with_their_hands_in_the_sample(game, players):
    real = next(positions(MODULES[game].Game(players, seed=2), 2, 10))
    sample = real.view(0).sample(0)
    for seat in range(1, players):
        view = sample.view(seat)
        hand = np.repeat(np.arange(view.fields["hand"].size), view.fields["hand"].ravel())
        assert [(event.kind, event.seat) for event in view.history] == [
            ("deal", each) for each in range(players)
        ]
        shown = [card for event in view.history for card in event.cards]
        assert shown == [sample.spec.card_names[card] for card in hand]
        assert [card - 1 for card in view.events[:, 4] if card] == hand.tolist()
    with pytest.raises(RuntimeError, match="sampled game"):
        sample.transcript()


@pytest.mark.parametrize("name", MODULES)
def test_at_the_start_every_unseen_card_is_as_likely_in_any_hand(name):
    view = MODULES[name].Game(4, seed=0).view(2)
    hands = np.array([state_of(view.sample(seed), 2)["other_hands"] for seed in range(600)])
    hands = hands.reshape(600, 3, -1)
    unseen = np.ravel([*view.options["deck"].values()] if name == "gopoo" else 4)
    unseen = unseen - view.fields["hand"].ravel()
    expected = unseen * hands[0, 0].sum() / unseen.sum()
    assert (np.abs(hands.mean(axis=0) - expected) <= 4.5 * np.sqrt(expected / 600)).all()


class Hunch:
    def __init__(self, weigh):
        self.log_weights = lambda view, tables: weigh(tables["held"][:, 1, 0])


def test_a_belief_weighs_the_deals():
    view = gopoo_v0.Game(seed=0).view(0)
    holds_no_person = Hunch(lambda persons: np.where(persons, -np.inf, 0))
    assert view.sample_states(50, 0)["held"][:, 1, 0].any()
    assert not view.sample_states(50, 0, holds_no_person)["held"][:, 1, 0].any()
    assert view.sample(0, holds_no_person).view(1).fields["held"][0] == 0
    for weigh in (lambda n: n[1:], lambda n: n + np.nan, lambda n: n - np.inf):
        with pytest.raises(ValueError, match="log_weights must give 64 numbers"):
            view.sample(0, Hunch(weigh))
    with pytest.raises(TypeError, match="log_weights"):
        view.sample(0, "expert")


def test_the_toilet_is_shuffled_anew():
    view = gopoo_v0.Game(seed=0).view(0)
    tops = Counter(int(state_of(view.sample(seed))["toilet_cards"][0]) for seed in range(200))
    assert len(tops) > 20


def test_a_callers_hand_stays_stuck():
    calls = 0
    for game in positions(poopyhead_v0.Game(3, seed=0), 0, 1):
        for caller in np.flatnonzero(state_of(game)["caller"]):
            sample = game.view((caller + 1) % 3).sample(calls)
            assert sample.legal_actions(caller) == [0]
            calls += 1
    assert calls > 20


def test_chosen_future_deals_are_dropped_and_races_are_drawn_anew():
    first, second = (poopyhead_v0.Game(seed=seed).transcript().deal[0] for seed in (0, 1))
    game = poopyhead_v0.Game(seed=0, deal=[first, second], rounds=2)
    view = game.view(0)

    def finished(game):
        while not game.done:
            game.step(*[game.legal_actions(seat)[-1] for seat in game.to_move])
        return game.history(0)

    def second_hand(history):
        return [event.cards for event in history if event.kind == "deal" and event.seat == 0][1]

    def first_round(history):
        return history[: [event.kind for event in history].index("pile")]

    real, *samples = map(finished, [game, *map(view.sample, range(8))])
    assert sorted(second_hand(real)) == sorted(second[0])
    assert len({second_hand(history) for history in (real, *samples)}) == 9
    assert len(set(map(first_round, samples))) > 1  # at two seats only races can differ
