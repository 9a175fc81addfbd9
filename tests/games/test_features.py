"""The compiled features are the NumPy ones, and events are tallied where they belong."""

import numpy as np
import pytest

from gopoo_env import gopoo_v0, poopyhead_v0
from gopoo_env.games.features import features_of
from gopoo_env.games.features.events import tally_events
from gopoo_env.games.features.from_states import Featurizer, compiled
from gopoo_env.games.gopoo.cards import CARD_NAMES, DEFAULT_DECK
from gopoo_env.games.gopoo.features import compiled as compiled_features

LOPSIDED = {
    "person": [30, 0, 0, 0, 1],
    "size": [0, 0, 0, 0, 0],
    "color": [9, 9, 9, 9, 9],
    "consistency": [1, 0, 0, 0, 0],
    "smell": [3, 3, 2, 1, 1],
    "diarrhea": [0, 20, 0, 0, 9],
}


@pytest.mark.parametrize("frame", [1, 2])
@pytest.mark.parametrize("remembers", [True, False])
@pytest.mark.parametrize(
    ("players", "seats", "options"),
    [(2, 2, {}), (3, 3, {}), (2, 4, {}), (4, 4, {}), (3, 3, {"deck": LOPSIDED})],
)
def test_the_compiled_frame_leaves_out_only_zeros(players, seats, options, remembers, frame):
    batch = gopoo_v0.batch_env(48, num_players=players, seed=0, **options)
    setup, step, rows = batch.setup, batch.reset(), np.arange(48)
    kernel = compiled(setup.spec, compiled_features.kernel_for(seats, frame))
    kept = compiled_features.kept_inputs(seats, frame)
    for number in range(150):
        expected = features_of(setup, setup.state, batch.state()[:, 0], remembers, frame)
        inputs = np.full((48, len(kept)), np.nan, np.float32)
        actions, masks = np.empty((48, 25), np.int8), np.empty((48, 25), bool)
        privileged = np.zeros_like(expected.privileged, order="C")
        position = batch.records(rows), rows, step.seat[:, 0].copy()
        kernel(*position, setup.deck_counts, remembers, inputs, actions, masks, privileged)
        assert np.abs(inputs - expected.inputs[:, kept]).max() < 1e-5
        assert np.abs(privileged - expected.privileged).max() < 1e-6
        assert not np.delete(expected.inputs, kept, axis=1).any()
        assert (actions == expected.actions).all()
        assert (masks == np.take_along_axis(step.action_mask[:, 0], expected.actions, 1)).all()
        step = batch.step(batch.bot_actions("normal" if number % 3 else "easy"))


@pytest.mark.parametrize(("players", "seats"), [(2, 2), (2, 4), (3, 3), (4, 4)])
def test_poopyheads_compiled_features_are_the_numpy_ones(players, seats):
    batch = poopyhead_v0.batch_env(48, num_players=players, seed=0, rounds=3)
    featurizer, step, rows = Featurizer(batch.setup, seats), batch.reset(), np.arange(48)
    for _ in range(120):
        masks = step.action_mask[:, 1].view(bool)
        expected = featurizer.of_state_vectors(batch.state()[:, 1], masks)
        found = featurizer.of_states(
            batch.records(rows), rows, rows * 0 + 1, featurizer.privileged_size
        )
        for ours, theirs in zip(found, expected, strict=True):
            assert np.allclose(ours, theirs, atol=1e-5)
        step = batch.step(batch.bot_actions("normal"))


def test_the_second_frame_adds_to_the_first_what_an_ask_would_cost():
    hand = ["smell-2", "smell-3", "smell-5", "size-4", "diarrhea-2"]
    copies = dict(zip(CARD_NAMES, np.ravel(DEFAULT_DECK), strict=True))
    rest = [card for card, count in copies.items() for _ in range(count - (card in hand))]
    game = gopoo_v0.Game(deal=hand + rest)
    setup, observation = game.setup, game.observe(0)[0][None]
    first, second = (
        features_of(setup, setup.full, observation, version=v).inputs[0] for v in (1, 2)
    )
    assert (second[: len(first)] == first).all()
    by_category, overall = np.split(second[len(first) :], [5 * 17])
    *lacked, size, smell = 3 * by_category.reshape(5, 17)[:, :2]  # the worst and the second best
    assert np.ravel([*lacked, size, smell]) == pytest.approx([0] * 6 + [4, 0, 2, 3])
    assert 12 * overall[0] == pytest.approx(4 + 5)  # what they would add to a story


def test_an_event_counts_for_its_own_category_or_else_for_all():
    game = gopoo_v0.Game(seed=0)
    game.step(gopoo_v0.parse_action("draw"))
    game.step(gopoo_v0.parse_action("ask +1 for color"))
    rows = game.view(0).events
    tallies = tally_events(game.setup, rows, np.array([0, len(rows)]), seats=2).reshape(2, 5, 7, 2)
    assert not tallies[0].any()
    assert tallies[1, :, 0].tolist() == [[0, 0], [0, 0], [0, 1], [0, 0], [0, 0]]  # asks
    assert tallies[1, :, 4].tolist() == [[1, 0]] * 5  # draws
