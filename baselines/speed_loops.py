"""The timed loops of `speed.py`: ours, and each peer's best honest one.

A step is one player's decision: the whole observation, the mask, a uniformly random legal action,
applied. Resets are included; chance moves and the dead steps of AEC are paid for but not counted.
No loop calls `Discrete.sample(mask)`, which costs several of our steps.
"""

import random
import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

SEATS = 4
BATCH = 4096


class Loop(NamedTuple):
    run: Callable[[], int]  # does a little work, and says how many steps that was
    features: int  # the observation's size


def aec(env: Any) -> Loop:
    chance = random.Random(0).random
    env.reset(seed=0)
    features = env.last()[0]["observation"].size

    def run() -> int:
        steps = 0
        env.reset()
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                legal = observation["action_mask"].nonzero()[0].tolist()
                env.step(legal[int(chance() * len(legal))])
                steps += 1
        return steps

    return Loop(run, features)


def pettingzoo_leduc() -> Loop:
    with warnings.catch_warnings(action="ignore"):
        from pettingzoo.classic import leduc_holdem_v4

        return aec(leduc_holdem_v4.env())


def our_game(module: ModuleType) -> Loop:
    chance = random.Random(0).random

    def turns() -> int:
        game, steps = module.Game(SEATS, seed=int(chance() * 2**32)), 0
        while seats := game.to_move:
            game.observe(seats[0])
            legal = game.legal_actions(seats[0])
            game.step(legal[int(chance() * len(legal))])
            steps += 1
        return steps

    def ticks() -> int:
        game, steps = module.Game(SEATS, seed=int(chance() * 2**32)), 0
        while seats := game.to_move:
            actions = []
            for seat in seats:
                game.observe(seat)
                legal = game.legal_actions(seat)
                actions.append(legal[int(chance() * len(legal))])
                steps += 1
            game.step(*actions)
        return steps

    example = module.Game(SEATS)
    return Loop(turns if len(example.to_move) == 1 else ticks, example.observe(0)[0].size)


def openspiel_go_fish() -> Loop:
    import pyspiel
    from open_spiel.python.observation import make_observation

    game = pyspiel.load_game("go_fish", {"players": SEATS})
    observer, chance = make_observation(game), random.Random(0).random

    def run() -> int:
        state, steps = game.new_initial_state(), 0
        while (player := state.current_player()) != -4:  # terminal
            if player >= 0:
                observer.set_from(state, player)
                steps += 1
            # Chance is taken as uniform over its outcomes: quicker than weighing them.
            legal = state.legal_actions()
            state.apply_action(legal[int(chance() * len(legal))])
        return steps

    return Loop(run, observer.tensor.size)


def copies(copy: Callable[[], Any]) -> Loop:
    def run() -> int:
        for _ in range(1000):
            copy()
        return 1000

    return Loop(run, 0)


def our_copy(module: ModuleType) -> Loop:
    game, chance = module.Game(SEATS, seed=0), random.Random(0)
    for _ in range(50):
        game.step(*[chance.choice(game.legal_actions(seat)) for seat in game.to_move])
    return copies(game.copy)


def openspiel_clone() -> Loop:
    import pyspiel

    state = pyspiel.load_game("go_fish", {"players": SEATS}).new_initial_state()
    chance = random.Random(0)
    for _ in range(50):
        state.apply_action(chance.choice(state.legal_actions()))
    return copies(state.clone)


def rlcard_uno() -> Loop:
    import rlcard

    env, chance = rlcard.make("uno", config={"seed": 0}), random.Random(0).random

    def run() -> int:
        (state, _), steps = env.reset(), 0
        while not env.is_over():
            legal = list(state["legal_actions"])
            state, _ = env.step(legal[int(chance() * len(legal))])
            steps += 1
        return steps

    return Loop(run, env.reset()[0]["obs"].size)


def our_batch(module: ModuleType, tables: int = BATCH, **options: Any) -> Loop:
    batch = module.batch_env(tables, num_players=SEATS, seed=0, **options)
    held = [batch.reset()]  # as a caller would, it keeps each step until the next has come

    def run() -> int:
        held[0] = batch.step(batch.bot_actions("random"))
        if options.get("events"):
            batch.events()
        return held[0].seat.size

    for _ in range(min(300, 2**24 // tables // 4)):  # past the opening, where all tables are alike
        run()
    return Loop(run, held[0].observation.shape[-1])


def bytes_alone(module: ModuleType) -> Loop:
    """The limit: writing as many bytes as a batch's observations and masks, and nothing else."""
    step = module.batch_env(BATCH, num_players=SEATS).reset()
    memory = np.empty(step.observation.nbytes + step.action_mask.nbytes, np.uint8)

    def run() -> int:
        memory.fill(1)
        return step.seat.size

    return Loop(run, step.observation.shape[-1])


def pgx_batch(name: Any) -> Loop:
    """Choosing, stepping and resetting are one compiled call, on as many cores as XLA likes."""
    import jax
    import jax.numpy as jnp
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make(name)
    step = jax.vmap(auto_reset(env.step, env.init))

    def advance(state: Any, key: Any) -> tuple[Any, Any]:
        key, choosing, stepping = jax.random.split(key, 3)
        counts = jnp.cumsum(state.legal_action_mask, axis=1)
        lots = jax.random.uniform(choosing, (BATCH, 1)) * counts[:, -1:]
        return step(state, (counts <= lots).sum(axis=1), jax.random.split(stepping, BATCH)), key

    compiled = jax.jit(advance, donate_argnums=0)
    key = jax.random.PRNGKey(0)
    held: list[Any] = [jax.jit(jax.vmap(env.init))(jax.random.split(key, BATCH)), key]

    def run() -> int:
        for _ in range(4):
            held[:] = compiled(*held)
        held[0].observation.block_until_ready()
        return 4 * BATCH

    return Loop(run, held[0].observation[0].size)
