"""The features give the same on a `DeviceArray` as in NumPy. `test_cuda.py` has whole rollouts."""

import functools

import numpy as np
import pytest
import torch

from gopoo_env import gopoo_v0, poopyhead_v0
from gopoo_env.games.features import features_of
from gopoo_env.training.backends.device_array import DeviceArray


@pytest.mark.parametrize("game", [gopoo_v0, poopyhead_v0], ids=["gopoo", "poopyhead"])
@pytest.mark.parametrize("players", [2, 4])
def test_frames_are_the_same_and_never_visit_the_host(game, players, monkeypatch):
    monkeypatch.setattr(
        DeviceArray, "__array__", lambda *_, **__: pytest.fail("a copy to the host")
    )
    batch = game.batch_env(32, num_players=players, seed=0)
    setup, states = batch.setup, []
    batch.reset()
    for _ in range(120):
        batch.step(batch.bot_actions("easy"))
        states.append(batch.state()[:, 0])
    states = np.concatenate(states)
    newest = functools.partial(
        features_of, setup, setup.state, version=len(setup.spec.features.VERSIONS)
    )
    found = newest(DeviceArray(torch.from_numpy(states)))
    for expected, array in zip(newest(states), found, strict=True):
        np.testing.assert_allclose(array.tensor.numpy(), expected, atol=1e-5)
        assert array.tensor.numpy().dtype == expected.dtype


@pytest.mark.parametrize("function", [np.sort, np.sin])
def test_an_unknown_function_raises_rather_than_leave_the_device(function):
    with pytest.raises(TypeError, match="DeviceArray"):
        function(DeviceArray(torch.zeros(3)))
