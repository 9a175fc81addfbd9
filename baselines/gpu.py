"""Checks the CUDA batch against the CPU's, bit for bit, and then times it beside Pgx's Leduc.

    pip install ".[cuda,train,peers]" "jax[cuda13]"
    python -m baselines.gpu

It exits with 1 if any array differs, and with 2 if there is no GPU.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from gopoo_env import gopoo_v0, poopyhead_v0

GAMES: dict[str, Any] = {"gopoo": gopoo_v0, "poopyhead": poopyhead_v0}
LARGE_DECK = {name: [4] * 5 for name in ("person", "size", "color", "consistency", "smell")} | {
    "diarrhea": [0, 5, 5, 5, 5]
}
# Between them: every table size, option and way for a game to end.
CASES: list[tuple[str, dict[str, Any]]] = [
    ("gopoo", {}),
    ("gopoo", {"num_players": 3, "reward": "score", "memory": False, "ending": "play_on"}),
    ("gopoo", {"num_players": 4, "repeat_asks": True, "max_cycles": 60}),
    ("gopoo", {"deck": LARGE_DECK, "reward": "score", "illegal_action": "forfeit"}),
    ("poopyhead", {}),
    ("poopyhead", {"num_players": 3, "reward": "score", "rounds": 2, "max_cycles": 70}),
    ("poopyhead", {"num_players": 4, "rounds": 3}),
    ("poopyhead", {"num_players": 3, "reward": "score", "illegal_action": "forfeit"}),
]


def assert_same(what: str, expected: np.ndarray, tensor: Any) -> None:
    found = tensor.numpy(force=True)
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        raise AssertionError(
            f"{what} is {found.dtype}{found.shape}, not {expected.dtype}{expected.shape}"
        )
    if found.tobytes() != expected.tobytes():
        raise AssertionError(f"{what} differs at {np.argwhere(found != expected)[:3].tolist()}")


def compare(game: str, options: dict[str, Any], tables: int, steps: int) -> int:
    """Plays every bot on both devices, comparing all that they give. Returns the games finished."""
    seed = 2**64 - tables // 2  # some seeds have the top bit set, and some wrap round
    cpu = GAMES[game].batch_env(tables, seed=seed, **options)
    gpu = GAMES[game].batch_env(tables, seed=seed, device="cuda", **options)
    bots, generator = cpu.setup.spec.bots, np.random.default_rng(0)
    finished = 0
    expected, found = cpu.reset(), gpu.reset()
    for step in range(steps):
        at = f"{game} {options}, step {step}:"
        for name in expected._fields:
            assert_same(f"{at} {name}", getattr(expected, name), getattr(found, name))
        finished += len(expected.final_observation)
        if step % 10 == 0:
            seats = generator.integers(cpu.num_players, size=(tables, 2))
            assert_same(f"{at} observe()", cpu.observe(seats), gpu.observe(seats))
            assert_same(f"{at} state()", cpu.state(), gpu.state())
            rows = generator.integers(expected.seat.size, size=9)
            assert_same(f"{at} state_of()", cpu.state_of(rows), gpu.state_of(rows))
        if step == steps - 10:
            expected, found = cpu.reset(), gpu.reset()
            continue

        # Each seat of each table has its own bot, so that every mix of them meets.
        levels = (np.arange(tables)[:, None] // len(bots) ** expected.seat) % len(bots)
        actions: Any = sum(cpu.bot_actions(bot, levels == n) for n, bot in enumerate(bots))
        chosen: Any = sum(gpu.bot_actions(bot, levels == n) for n, bot in enumerate(bots))
        assert_same(f"{at} bot_actions()", actions, chosen)
        if cpu.setup.forfeits:
            table, blunder = generator.integers([tables, cpu.setup.num_actions]).tolist()
            actions[table, -1] = chosen[table, -1] = blunder
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the forfeits are meant
            expected, found = cpu.step(actions), gpu.step(chosen)
    return finished


def rate(advance: Callable[[], Any], wait: Callable[[], Any], work: int, calls: int) -> float:
    """Work a second: the median of five timings, after one more that compiles and warms up."""
    rates = []
    for _ in range(6):
        started = time.perf_counter()
        for _ in range(calls):
            advance()
        wait()
        rates.append(work * calls / (time.perf_counter() - started))
    return statistics.median(rates[1:])


def our_rate(game: str, tables: int, calls: int) -> float:
    """Decisions a second, each with its observation, mask, random legal action and check."""
    batch = GAMES[game].batch_env(tables, seed=0, device="cuda")
    movers = batch.reset().seat.numel()
    return rate(
        lambda: batch.step(batch.bot_actions("random")),
        lambda: batch.observe(0)[0, 0].item(),
        movers,
        calls,
    )


def leduc_rate(tables: int, calls: int) -> tuple[float, str]:
    """The same for Pgx's Leduc, as one jitted call a step; and where JAX ran it."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # PyTorch shares the GPU
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    env = pgx.make("leduc_holdem")
    step = jax.vmap(auto_reset(env.step, env.init))

    @jax.jit
    def play(state: Any, key: Any) -> tuple[Any, Any]:
        key, choosing, dealing = jax.random.split(key, 3)
        actions = act_randomly(choosing, state.legal_action_mask)
        return step(state, actions, jax.random.split(dealing, tables)), key

    first, key = jax.random.split(jax.random.PRNGKey(0))
    carried = [jax.jit(jax.vmap(env.init))(jax.random.split(first, tables)), key]

    def advance() -> None:
        carried[:] = play(*carried)

    speed = rate(advance, lambda: jax.block_until_ready(carried), tables, calls)
    return speed, jax.default_backend()


def training_rate(tables: int, minutes: float) -> float:
    """Steps a second by `gopoo train --device cuda`, with its first round."""
    from gopoo_env import training
    from gopoo_env.training.runs.folder import RunFolder

    settings = training.Settings(
        device="cuda", tables=tables, rollout_steps=64, minibatch=max(tables, 16), minutes=minutes
    )
    with tempfile.TemporaryDirectory() as folder:
        training.train(settings, folder)
        done = RunFolder(folder).read_checkpoint()
    assert done is not None
    return done.steps / done.seconds


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tables", type=int, default=65_536, help="for the timings")
    parser.add_argument("--calls", type=int, default=500, help="steps in each timing")
    parser.add_argument("--minutes", type=float, default=0.5, help="of training; 0 for none")
    parser.add_argument("--check-tables", type=int, default=2_000)
    parser.add_argument("--check-steps", type=int, default=600)
    given = parser.parse_args(arguments)
    try:
        gopoo_v0.batch_env(given.tables, device="cuda")
    except (ImportError, ValueError) as error:
        print(error, file=sys.stderr)
        return 2

    for game, options in CASES:
        games = compare(game, options, given.check_tables, given.check_steps)
        print(f"identical over {games:>6,} games: {game} {', '.join(options)}")

    import torch

    card = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    print(f"\n{card}, {given.tables:,} tables, 2 players, in M steps/s")
    ours = {game: our_rate(game, given.tables, given.calls) for game in GAMES}
    for game, speed in ours.items():
        print(f"{game:<12}{speed / 1e6:10.1f}")
    try:
        leduc, backend = leduc_rate(given.tables, given.calls)
    except ImportError as error:
        print(f'Pgx was not timed ({error}): pip install ".[peers]" "jax[cuda13]"')
    else:
        ratio = f"gopoo is {ours['gopoo'] / leduc:.2f} x that"
        verdict = ratio if backend == "gpu" else f"on the {backend}, so no comparison"
        print(f"{'Pgx Leduc':<12}{leduc / 1e6:10.1f}  {verdict}")
    if given.minutes:
        print(f"{'training':<12}{training_rate(given.tables, given.minutes) / 1e6:10.1f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
