"""A person at a Poopyhead table, modelled without a clock or a server."""

import numpy as np

from gopoo_env import poopyhead_v0
from gopoo_env.games.poopyhead.cards import WAIT


def win_rate(bot, tick, games, players=3, reaction=(0.5, 1.5)):
    """Of a player who takes `reaction` seconds over each new top card, then taps any legal move.

    As on the page, a tap that misses its tick counts in the next, unless a card has landed.
    """
    batch, rng = (
        poopyhead_v0.batch_env(games, num_players=players, seed=0),
        np.random.default_rng(0),
    )
    pile = batch.setup.observed.layout.slices["played"]
    step, thinking = batch.reset(), rng.uniform(*reaction, games)  # seconds still needed
    won, live = np.zeros(games, bool), np.ones(games, bool)
    while live.any():
        actions, legal = batch.bot_actions(bot), step.action_mask[:, 0]
        liking = legal * rng.uniform(1, 2, legal.shape)
        liking[:, WAIT] = legal[:, WAIT] / 2
        # Someone who is not in time waits, or has the first legal move made for them.
        actions[:, 0] = np.where(thinking < tick, liking.argmax(1), legal.argmax(1))
        before, step = step.observation[:, 0, pile], batch.step(actions)
        landed = (step.observation[:, 0, pile] != before).any(1)
        thinking = np.where(landed, rng.uniform(*reaction, games), thinking - tick)
        won |= live & step.terminated & step.winners[:, 0]
        live &= ~step.terminated
    return won.mean()
