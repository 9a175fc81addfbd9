"""Kernels take the arrays that other platforms and other processes hand them."""

import pickle
import signal

import gymnasium
import numpy as np
import pytest

import gopoo_env
from gopoo_env import gopoo_v0, poopyhead_v0
from tests.support.apis import IDS, MODULES, every_game


def as_on_windows(monkeypatch):
    """There NumPy 1 makes int32 wherever it chooses an integer type itself."""

    def narrowed(make, places):
        def made(*arguments, **keywords):
            array = make(*arguments, **keywords)
            asked = keywords.get("dtype", [*arguments[places:], None][0])
            is_guess = asked is None and not any(isinstance(a, np.ndarray) for a in arguments)
            if array.dtype == np.int64 and (is_guess or asked is int):
                return array.astype(np.int32) if (abs(array) < 2**31).all() else array
            return array

        return made

    for name, places in {"arange": 3, "array": 1, "asarray": 1, "full": 2, "zeros": 1}.items():
        monkeypatch.setattr(np, name, narrowed(getattr(np, name), places))


@every_game
def test_a_default_integer_of_32_bits_changes_no_result(game, monkeypatch):
    def results():
        batch = MODULES[game].batch_env(3, seed=0, events=True)
        found = [*batch.reset(), *batch.step(batch.bot_actions("easy").tolist()), *batch.events()]
        found += [batch.state(), batch.observe(1), batch.state_of([1]), batch.records([0])["seed"]]
        env = gymnasium.make_vec(IDS[game], 3)
        found += [env.reset(seed=0)[0], env.step(env.action_masks().argmax(1))[0]]
        view = MODULES[game].Game(seed=0).view(0)
        bot = gopoo_env.load_agent("normal", game)
        found += [view.sample(0).state(), bot.probabilities(view.observation, view.action_mask)]
        return [*found, gopoo_env.evaluate("expert", "easy", game, games=4).win_rate]

    expected = results()
    as_on_windows(monkeypatch)
    assert np.arange(3).dtype == np.int32
    assert all(map(np.array_equal, results(), expected))


def test_what_a_kernel_writes_reaches_an_array_that_it_had_to_copy():
    draw_seats, seeds = gopoo_v0.Game.spec.kernels.draw_seats, np.arange(9, dtype=np.uint64)
    wide, narrow = np.zeros(9, np.int64), np.zeros(18, np.int32)[::2]
    draw_seats(seeds, 4, wide)
    draw_seats(seeds, 4, narrow)
    assert wide.any() and np.array_equal(wide, narrow)
    with pytest.raises(ValueError, match="read-only"):
        draw_seats(seeds, 4, np.frombuffer(bytes(72), np.int64))
    with pytest.raises(TypeError):
        draw_seats(seeds, 4, np.zeros(9))


def through_read_only_buffers(thing):
    buffers = []
    sent = pickle.dumps(thing, protocol=5, buffer_callback=buffers.append)
    return pickle.loads(sent, buffers=[bytes(buffer.raw()) for buffer in buffers])


@every_game
@pytest.mark.parametrize("steps", [None, 3])
def test_a_batch_from_read_only_buffers_has_the_same_future(game, steps):
    batch = MODULES[game].batch_env(5, seed=0, copy=False, events=True, max_cycles=4)
    if steps:
        batch.reset()
        for _ in range(steps):
            batch.step(batch.bot_actions("random"))
    twin = through_read_only_buffers(batch)
    if not steps:
        assert all(map(np.array_equal, batch.reset(), twin.reset()))
    for _ in range(20):
        assert all(map(np.array_equal, batch.events(), twin.events()))
        actions = through_read_only_buffers(twin.bot_actions("easy"))
        assert all(map(np.array_equal, batch.step(batch.bot_actions("easy")), twin.step(actions)))


def test_none_in_a_list_of_seeds_leaves_that_table_to_go_on():
    batch, twin = (poopyhead_v0.batch_env(2, seed=3) for _ in "ab")
    for _ in range(2):
        seeded, going_on = batch.reset([7, None]).observation
        assert np.array_equal(going_on, twin.reset().observation[1])
        assert np.array_equal(seeded[0], poopyhead_v0.Game(seed=7).observe(0)[0])


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
def test_ctrl_c_stops_a_game_that_never_ends():
    endless = {"ending": "play_on", "max_cycles": None}
    gopoo_env.evaluate("never-asks", "never-asks", games=2)  # compiles
    handler = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)
            gopoo_env.evaluate("never-asks", "never-asks", games=20, options=endless)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)
