"""What must hold of any position. The soak command has the checks of the cards."""

import pytest

from baselines.soak import check_states


def check_position(game):
    setup = game.setup
    check_states(setup, game.state()[None])
    for seat in range(game.num_players):
        observation, mask = game.observe(seat)
        assert 0 <= observation.min() <= observation.max() <= 1
        assert mask.any() == (seat in game.to_move)
        assert mask.nonzero()[0].tolist() == game.legal_actions(seat)
    assert setup.dense or sum(game.rewards) == pytest.approx(0)
