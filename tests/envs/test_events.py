"""The compiled events of a batch and of the bots' loop are the rows of `view.events`."""

import pickle

import gymnasium
import numpy as np
import pytest

from gopoo_env import gopoo_v0, poopyhead_v0
from gopoo_env.engine.event_rows import COLUMNS, SHIFTS
from gopoo_env.games.event_log import EventLog

CASES = [
    (gopoo_v0, {"num_players": 2}),
    (gopoo_v0, {"num_players": 3, "ending": "play_on", "max_cycles": 60}),
    (gopoo_v0, {"num_players": 4, "repeat_asks": True, "memory": False}),
    (poopyhead_v0, {"num_players": 2, "rounds": 2}),
    (poopyhead_v0, {"num_players": 3, "max_cycles": 70}),
    (poopyhead_v0, {"num_players": 4, "rounds": 2}),
]
every_case = pytest.mark.parametrize(("module", "options"), CASES)


@every_case
def test_a_batchs_events_join_up_to_each_views(module, options):
    batch = module.batch_env(3, seed=5, events=True, **options)
    games = [module.Game(seed=5 + table, **options) for table in range(3)]
    joined, finished, step = [{}, {}, {}], 0, batch.reset()
    while finished < 4:
        rows, counts = batch.events()
        assert counts.shape == step.seat.shape and (rows < batch.setup.event_sizes).all()
        parts = iter(np.split(rows, counts.cumsum()[:-1]))
        actions = batch.bot_actions("easy")
        step = batch.step(actions)
        for table, game in enumerate(games):
            for seat in game.to_move:
                joined[table].setdefault(seat, []).extend(next(parts).tolist())
                if len(joined[table][seat]) % 4 == 0:
                    assert joined[table][seat] == game.view(seat).events.tolist()
            game.step(*actions[table])
            if game.done:
                games[table] = game.setup.new_game(int(game.setup.next_seeds([game.seed])[0]))
                joined[table], finished = {}, finished + 1


def bots_play(setup, tables, log):
    count, players = len(tables), setup.num_players
    streams = np.zeros((count, 4), np.uint64)
    seeds = np.arange(count, dtype=np.uint64)
    setup.spec.kernels.start_some(tables, np.arange(count, dtype=np.int64), seeds, streams, seeds)
    log.start(tables, np.arange(count), np.arange(players) != 1)
    moves, moved = np.zeros((count, 5000), np.int64), np.zeros(count, np.int64)
    setup.run_bots(
        *(tables, np.ones((count, players), np.int8), streams, np.zeros((count, players), bool)),
        np.zeros((count, players)),
        np.zeros((count, players, len(setup.spec.play_stats)), np.int64),
        *(moves, moved, log),
    )
    return [row[:length].tolist() for row, length in zip(moves, moved, strict=True)]


@every_case
def test_the_log_grows_to_hold_whole_games(module, options):
    setup, kinds = module.Game.set_up(**options), set()
    log = EventLog(setup, 20)
    for table, moves in enumerate(bots_play(setup, setup.new_states(20), log)):
        game = setup.new_game(table)
        for move in moves:
            game.play_move(move)
        assert game.done
        for seat in {0, setup.num_players - 1} - {1}:
            rows, _ = log.take([table], [seat])
            assert np.array_equal(rows, game.view(seat).events)
            assert not len(log.take([table], [seat])[0])
            kinds |= set(rows[:, 0])
    assert len(kinds) >= len(setup.spec.event_kinds) - 3
    with pytest.raises(RuntimeError, match="not kept"):
        log.read([0], [1])


@pytest.mark.filterwarnings("ignore:An illegal action")
@pytest.mark.parametrize("module", [gopoo_v0, poopyhead_v0])
def test_a_forfeit_is_logged_as_a_view_shows_it(module):
    game = module.Game(seed=0, illegal_action="forfeit")
    setup, tables, log = game.setup, game.record(), EventLog(game.setup, 1)
    actions = [int(game.observe(seat)[1].argmin()) for seat in game.to_move]
    game.step(*actions)
    log.start(tables, [0])
    tables["choices"][0, : setup.movers] = actions
    setup.run_bots(
        *(tables, np.zeros((1, 2), np.int8), np.zeros((1, 4), np.uint64), np.zeros((1, 2), bool)),
        *(np.zeros((1, 2)), np.zeros((1, 2, 5), np.int64), np.zeros((1, 0), np.int64)),
        *(np.zeros(1, np.int64), log),
    )
    assert game.result().offenders
    assert np.array_equal(log.read([0], [1])[0], game.view(1).events)


def test_a_rows_columns_say_who_did_what_from_the_observers_side():
    game = gopoo_v0.Game(3, seed=0)
    game.step(gopoo_v0.parse_action("ask +1 for color"))
    asked = game.spec.event_kinds.index("ask") + 1
    for seat, (asker, target) in enumerate([(1, 2), (3, 1), (2, 3)]):
        assert [asked, asker, target, 3, 0, 0] in game.view(seat).events[-2:].tolist()


@pytest.mark.parametrize(
    "setup", [gopoo_v0.Game.set_up(), poopyhead_v0.Game.set_up(rounds=100)], ids=["go", "head"]
)
def test_every_value_fits_its_column(setup):
    assert len(setup.event_sizes) == len(COLUMNS)
    assert (setup.event_sizes <= 2 ** np.diff(SHIFTS)).all()


@pytest.mark.parametrize("module", [gopoo_v0, poopyhead_v0])
def test_events_change_no_step_and_survive_threads_and_pickling(module):
    options = {"seed": 1, "num_players": 3, "max_cycles": 30}
    plain, logged = module.batch_env(600, **options), module.batch_env(600, events=True, **options)
    twin = module.batch_env(600, events=True, threads=2, **options)
    for batch in (plain, logged, twin):
        batch.reset()
    for number in range(80):
        actions = plain.bot_actions("easy")
        assert all(map(np.array_equal, plain.step(actions), logged.step(actions)))
        twin.step(actions)
        twin.events()[0][:] = 0
        if number % 20 == 0:
            twin = pickle.loads(pickle.dumps(twin))
        assert all(map(np.array_equal, logged.events(), twin.events()))


def test_events_must_be_asked_for():
    with pytest.raises(RuntimeError, match="events=True"):
        gopoo_v0.batch_env(1).events()
    with pytest.raises(RuntimeError, match="reset"):
        gopoo_v0.batch_env(1, events=True).events()
    with pytest.raises(TypeError, match="True or False"):
        gopoo_v0.batch_env(1, events="yes")
    with pytest.raises(ValueError, match="for the CPU"):
        gopoo_v0.batch_env(1, events=True, device="cuda")


class AsksTheOthers:
    """Hoards cards, then takes all it can from everyone but the learner, whom it attacks."""

    def __init__(self, steps_to_learner):
        self.learner = steps_to_learner

    def act(self, observations, masks):
        seen, liking = gopoo_v0.decode(observations), np.zeros(masks.shape)
        liking[:, 0] = np.where(seen["toilet"] > 12, 3, 1)
        liking[:, 1:16] = 2 * (seen["at_most"][:, 1:] > 0).reshape(-1, 15)
        liking[:, 5 * self.learner - 4 : 5 * self.learner + 1] = 0
        liking[:, 16:21], liking[:, 21:] = 1, 2 * seen["on_turn"][:, [self.learner]]
        noise = np.random.default_rng(int(observations.sum())).random(masks.shape)
        return ((1 + liking + noise) * masks).argmax(axis=1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("repeat_asks", [False, True])
def test_no_event_is_dropped_when_the_others_keep_asking_one_another(repeat_asks):
    opponents = [AsksTheOthers(steps) for steps in (3, 2, 1)]
    options = {"num_players": 4, "repeat_asks": repeat_asks, "opponents": opponents}
    envs, most = gymnasium.make_vec("GoPoo-v0", 1024, events=True, **options), 0
    _, info = envs.reset(seed=0)
    for _ in range(40):
        seen, *_, info = envs.step((info["action_mask"] * np.arange(25)).argmax(axis=1))
        most = max(most, seen["events"].any(axis=2).sum(axis=1).max())
    assert 64 < most < seen["events"].shape[1]
