"""Nothing that a seat is given depends on what it has not seen.

Each test plays a game beside a twin that differs in secrets only, and compares all that the seat
gets. The twins come from chosen deals, so the code that hides cards has no part in making them.
The APIs that take no deal are held to `Game` by `test_golden.py` and `test_pitfalls.py`.
"""

import copy
import pickle
import random
from collections import Counter

import gymnasium
import numpy as np
import pytest

from gopoo_env import gopoo_v0, poopyhead_v0
from gopoo_env.envs.features import FeatureObserver
from gopoo_env.games.event_log import EventLog
from tests.support.apis import IDS, MODULES, brisk, every_game
from tests.support.twins import first_round, hands_reshuffled, with_secrets_moved, witnessed

PLAYERS = pytest.mark.parametrize("players", [2, 3, 4])


def given_by_game(game, seat):
    view = game.view(seat)
    sample = view.sample(5)
    return {
        "observation and mask": [array.tolist() for array in game.observe(seat)],
        "features": [
            part.tolist() for part in FeatureObserver(game.setup).observe_game(game, seat)
        ],
        "to move": (game.to_move, game.legal_actions(seat)),
        "rewards": (game.rewards, game.returns),
        "history": game.history(seat),
        "events": view.events.tolist(),
        "text": view.text(),
        "pickled view": pickle.dumps(view),
        "sample": (sample.seed, sample.state().tolist(), pickle.dumps(sample)),
    }


def given_by_env(env, seat):
    agent = env.possible_agents[seat]
    return given_by_game(env.game, seat) | {
        "observe": {key: array.tolist() for key, array in env.observe(agent).items()},
        "selection": env.agent_selection,
        "last": env.last(observe=False) if agent == env.agent_selection else None,
        "dicts": [each[agent] for each in (env.rewards, env.terminations, env.infos)],
        "render": env.render(),
    }


@PLAYERS
@pytest.mark.parametrize("memory", [True, False])
def test_go_poos_hidden_cards_change_nothing_in_any_phase(players, memory):
    rng, phases = random.Random(players), Counter()
    for seed in range(12):
        seat, deal = seed % players, gopoo_v0.Game(seed=seed).transcript().deal
        options = {"num_players": players, "memory": memory, "reward": "score"}
        env, twin = (
            gopoo_v0.raw_env(render_mode="ansi", render_view=seat, **options) for _ in "ab"
        )
        env.reset(seed=1, options={"deal": deal})
        twin.reset(seed=2, options={"deal": with_secrets_moved(deal, seat, rng)})
        while not env.game.done and witnessed(env.game, seat) == witnessed(twin.game, seat):
            assert given_by_env(env, seat) == given_by_env(twin, seat)
            if phases.total() % 8 == 0:
                assert compiled_events(env.game, seat) == compiled_events(twin.game, seat)
            (mover,) = env.game.to_move
            legal, twins_legal = env.game.legal_actions(mover), twin.game.legal_actions(mover)
            if not np.array_equal(env.state(), twin.state()):
                phases[mover == seat, 0 in legal] += 1
            action = brisk(legal, rng)
            env.step(action)
            # Between two other seats, the value of a gift is a secret too.
            gifts = [each for each in twins_legal if 16 <= each <= 20]
            secret = 16 <= action <= 20 and env.game.to_move != (seat,) != (mover,)
            twin.step(rng.choice(gifts) if secret or action not in twins_legal else action)
    assert len(phases) == 4, "acting or watching, in a turn or an answer"
    assert phases.total() > 60


@PLAYERS
def test_poopyheads_hands_lost_races_void_presses_and_future_deals_change_nothing(players):
    rng, secrets = random.Random(players), Counter()
    for seed in range(8):
        seat, hands = seed % players, first_round(players, seed)
        twins_deal = [hands_reshuffled(hands, seat, rng), first_round(players, 99)]
        game = poopyhead_v0.Game(players, seed=1, deal=[hands], reward="score")
        twin = poopyhead_v0.Game(players, seed=2, deal=twins_deal, reward="score")
        while game.view(seat).fields["rounds_left"] == 5:
            assert given_by_game(game, seat) == given_by_game(twin, seat)
            if secrets.total() % 8 == 0:
                assert compiled_events(game, seat) == compiled_events(twin, seat)
            secrets["hands"] += not np.array_equal(game.state(), twin.state())
            actions = [rng.choice(game.legal_actions(each)) for each in game.to_move]
            game.step(*actions)
            quickest = game.transcript().steps[-1].quickest
            # Beside a card that lands, any choice is unseen; beside a call, any but a card.
            landed = quickest is not None and actions[quickest] != 13
            unseen = range(14) if landed else [0] if quickest is None else [0, 13]
            choices = [
                sorted({action} if each in (seat, quickest) else unseen)
                for each, action in enumerate(actions)
            ]
            choices = [[a for a in c if a in twin.legal_actions(n)] for n, c in enumerate(choices)]
            if not all(choices):
                break  # the twin's hands cannot follow
            others = [rng.choice(each) for each in choices]
            twin.step(*others, quickest=quickest)
            for action, other in zip(actions, others, strict=True):
                if action != other:
                    secrets["void press" if 13 in (action, other) else "lost race"] += 1
    assert min(secrets["void press"], secrets["lost race"]) > 3
    assert players == 2 or secrets["hands"] > 20  # at two seats each can deduce the other's


@PLAYERS
def test_a_pending_choice_changes_nothing_for_any_other_seat(players):
    rng, compared = random.Random(0), 0
    for seat in range(1, players):
        env = poopyhead_v0.env(num_players=players, render_mode="ansi", render_view=seat, rounds=1)
        env.reset(seed=seat)
        while not env.game.done:
            mover = env.possible_agents.index(env.agent_selection)
            vectors = [env.observe(agent)["observation"] for agent in env.agents]
            twin, action = copy.deepcopy(env), rng.choice(env.game.legal_actions(mover))
            env.step(action)
            if mover < players - 1:
                assert np.array_equal([env.observe(a)["observation"] for a in env.agents], vectors)
            if mover == seat - 1:
                twin.step((action + rng.randrange(1, 14)) % 14)  # legal or not
                assert given_by_env(env, seat) == given_by_env(twin, seat)
                compared += 1
    assert compared > 10


def compiled_events(game, seat):
    """What the batch's rules tell a seat of this game, played again from its state record."""
    setup, transcript = game.setup, game.transcript()
    tables, log = setup.new_game(0, transcript.deal).record(), EventLog(setup, 1)
    log.start(tables, [0])
    by_seat = (1, setup.num_players)
    for step in transcript.steps:
        tables["choices"][0, : setup.movers] = step.actions
        tables["fixed_race"] = -1 if step.quickest is None else step.quickest
        setup.run_bots(
            *(tables, np.full(by_seat, -1, np.int8), np.zeros((1, 4), np.uint64)),
            *(np.zeros(by_seat, bool), np.zeros(by_seat), np.zeros((*by_seat, 5), np.int64)),
            *(np.zeros((1, 0), np.int64), np.zeros(1, np.int64), log),
        )
    return log.read([0], [seat])[0].tolist()


class Witness:
    """An opponent that notes down all that it is handed."""

    def __init__(self):
        self.notes = []

    def __deepcopy__(self, memo):
        return self  # each game's copy writes in the same notes

    def start(self, seat, options, seed):
        self.notes.append((seat, options, seed))

    def choose(self, view):
        self.notes.append(pickle.dumps(view))
        return view.legal_actions[0]


@every_game
def test_the_gymnasium_api_shows_neither_side_what_is_still_to_be_dealt(game):
    deal = MODULES[game].Game(seed=0).transcript().deal
    if game == "gopoo":
        deals = [deal, deal[:30] + deal[:29:-1]]
    else:
        deals = [[*deal, first_round(2, seed)] for seed in (1, 2)]

    def given(deal):
        witness = Witness()
        env = gymnasium.make(IDS[game], opponents=witness, seat=1, render_mode="ansi")
        outputs = [env.reset(seed=0, options={"deal": deal})]
        for _ in range(5):
            outputs += [env.step(env.action_masks().argmax()), env.render()]
        assert len(witness.notes) > 5
        return pickle.dumps(outputs), witness.notes

    assert given(deals[0]) == given(deals[1])


def test_a_gymnasium_learner_cannot_tell_what_its_opponent_has_chosen_for_the_tick():
    def given(pick):
        env = gymnasium.make(
            "Poopyhead-v0", opponents=lambda _, mask: pick(np.flatnonzero(mask)), render_mode="ansi"
        )
        return pickle.dumps((env.reset(seed=0), env.render(), env.game.view(env.seat)))

    assert given(min) == given(max)


def test_by_default_an_env_renders_the_acting_seats_view():
    env = gopoo_v0.env(num_players=3, render_mode="ansi")
    env.reset(seed=0)
    for seat in range(3):
        assert env.render() == env.game.view(seat).text()
        env.step(0)
