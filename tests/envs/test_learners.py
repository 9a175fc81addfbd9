"""The learner's environments: changing opponents, events, and Gymnasium's own conventions."""

import pickle
import random

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import gopoo_env
from gopoo_env.agents import load_agent
from tests.support.apis import IDS, LEARNER_APIS, MODULES, SHORT, brisk, every_game, through
from tests.support.stateful_agents import Checksum
from tests.support.twins import first_round, hands_reshuffled, with_secrets_moved, witnessed

needs_sb3 = pytest.mark.needs("stable_baselines3")


def last_legal(masks):
    return masks.shape[-1] - 1 - masks[..., ::-1].argmax(axis=-1)


class Reads:
    def start(self, seat, options, seed):
        pass

    def choose(self, view):
        return view.legal_actions[len(view.history) % len(view.legal_actions)]


def episodes(table, count, swap_to=None):
    """Each episode's turns. The swap comes in the middle of the first."""
    played, rng, turn = [[]], random.Random(0), table.reset(0)
    if swap_to is not None:
        table.env.swap_opponents(swap_to)
    while True:
        played[-1].append(turn := table.step(brisk(turn.legal, rng)))
        if turn.over:
            if len(played) == count:
                return played
            played.append([])
            rng, turn = random.Random(0), table.reset(len(played))


@through(*LEARNER_APIS)
@pytest.mark.parametrize("newcomer", ["normal", Reads(), Checksum()], ids=["bot", "views", "state"])
def test_swapped_opponents_play_from_the_next_deal(game, api, newcomer):
    def played(opponent, swap_to=None):
        return episodes(api(game, 0, opponent, max_cycles=30, **SHORT[game]), 2, swap_to)

    old, new, swapped = played("random"), played(newcomer), played("random", newcomer)
    assert swapped == [old[0], new[1]] and old[0] != new[0] and old[1] != new[1]


@needs_sb3
def test_env_method_swaps_some_tables_and_old_opponents_are_let_go():
    envs = gopoo_env.sb3.make_vec_env("GoPoo-v0", 4, 0, opponents=Reads(), max_cycles=6)
    envs.reset()

    def names():
        for _ in range(20):
            envs.step(last_legal(envs.action_masks()))
        names = map(envs._learner.runner.names_in, range(4))
        return [(set(seats) - {"learner"}).pop().lower() for seats in names]

    with pytest.raises(ValueError, match="unknown agent"):
        envs.env_method("swap_opponents", "nobody")
    assert envs.env_method("swap_opponents", "easy", indices=[1, 3]) == [None, None]
    assert names() == ["reads", "easy", "reads", "easy"]
    for _ in range(3):
        envs.swap_opponents("normal")
        assert names() == ["normal"] * 4
    assert len(envs._learner.runner.players) == 2 and not envs._learner.runner.games


def assert_alike(ours, theirs):
    """Infos are compared where they are flagged as holding."""
    *ours, info = ours
    *theirs, expected = theirs
    assert data_equivalence(ours, theirs, exact=True)
    assert_same_info(info, expected)


def assert_same_info(info, expected):
    assert info.keys() == expected.keys()
    for key in (key for key in info if not key.startswith("_")):
        assert np.array_equal(held := info[f"_{key}"], expected[f"_{key}"])
        if key == "final_info":
            assert_same_info(info[key], expected[key])
        else:
            assert all(map(data_equivalence, info[key][held], expected[key][held]))


@every_game
@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
@pytest.mark.parametrize("more", [{"max_episode_steps": 5}, {"events": True}], ids=str)
def test_the_native_vector_env_answers_every_call_as_gymnasiums_own(game, mode, more):
    options = {
        "max_cycles": {"gopoo": 8, "poopyhead": 18}[game],
        "disable_env_checker": True,
        **SHORT[game],
        **more,
    }
    ours = gymnasium.make_vec(IDS[game], 3, autoreset_mode=mode, **options)
    theirs = gymnasium.make_vec(IDS[game], 3, "sync", {"autoreset_mode": mode}, **options)
    assert ours.observation_space == theirs.observation_space

    def reset(seed=None, **options):
        assert_alike(*(env.reset(seed=seed, options=dict(options)) for env in (ours, theirs)))

    def play(steps):
        endings = 0
        for _ in range(steps):
            masks = ours.call("action_masks")
            assert np.array_equal(masks, theirs.call("action_masks"))
            assert ours.get_attr("seat") == theirs.get_attr("seat")
            step = ours.step(actions := last_legal(np.array(masks)))
            assert_alike(step, theirs.step(actions))
            endings += (over := step[2] | step[3]).sum()
            if mode == "Disabled" and over.any():
                with pytest.raises(RuntimeError, match="reset_mask"):
                    ours.step(actions)
                reset(reset_mask=over)
        return endings

    reset(3)
    assert play(25) >= 3
    reset([5, None, 7])
    play(2)
    deal = MODULES[game].Game(seed=9, **SHORT[game]).transcript().deal
    reset(1, reset_mask=np.array([False, True, False]), deal=deal)
    assert ours.call("swap_opponents", "random") == theirs.call("swap_opponents", "random")
    play(25)


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_np_random_follows_the_seed_and_can_be_assigned(make):
    env, twin = make("GoPoo-v0"), make("GoPoo-v0")
    env.reset(seed=5)
    assert env.np_random_seed == 5 and env.np_random.random() == np.random.default_rng(5).random()
    env.np_random, twin.np_random = np.random.default_rng(1), np.random.default_rng(1)
    firsts = [env.reset()[0] for _ in range(2)]
    assert np.array_equal(firsts, [twin.reset()[0] for _ in range(2)])
    assert not np.array_equal(*firsts)


def read_only_copy(thing):
    """As Ray delivers it."""
    buffers = []
    sent = pickle.dumps(thing, protocol=5, buffer_callback=buffers.append)
    return pickle.loads(sent, buffers=list(map(bytes, buffers)))


@through(*LEARNER_APIS)
def test_an_env_that_arrives_read_only_plays_on(game, api):
    table = api(game, 0, Checksum(), max_cycles=12)
    turn = table.reset(0)
    twin = read_only_copy(table)
    while not turn.over:
        turn, expected = (each.step(turn.legal[-1]) for each in (table, twin))
        assert turn == expected
    assert table.reset() == twin.reset()


@every_game
@pytest.mark.parametrize("chosen", [False, True])
def test_the_learners_events_join_up_to_its_history(game, chosen):
    env = gymnasium.make(IDS[game], num_players=3, opponents=Checksum(), events=True)
    source, rng = MODULES[game].Game(3, seed=9), random.Random(0)
    while chosen and not source.done:  # so that every round's deal is chosen
        source.step(*[brisk(source.legal_actions(seat), rng) for seat in source.to_move])
    seen, info = env.reset(seed=0, options={"deal": source.transcript().deal} if chosen else None)
    windows = [seen["events"]]
    while not env.game.done:
        seen, *_, info = env.step(brisk(np.flatnonzero(info["action_mask"]), rng))
        assert seen in env.observation_space
        windows.append(seen["events"])
    rows = np.concatenate(windows)
    assert np.array_equal(rows[rows[:, 0] > 0], env.game.view(env.seat).events)


@pytest.mark.filterwarnings("ignore:An illegal action")
def test_gymnasiums_checker_passes_with_events():
    check_env(gymnasium.make("GoPoo-v0", events=True), skip_render_check=True)


def test_too_many_events_keep_the_latest_and_warn():
    env = gymnasium.make("Poopyhead-v0", events=4)
    with pytest.warns(UserWarning, match="More than 4 events"):
        seen, _ = env.reset(seed=0)
    assert np.array_equal(seen["events"], env.game.view(env.seat).events[-4:])
    for wrong in (0, 10**6, "yes"):
        with pytest.raises((TypeError, ValueError), match="events must be"):
            gymnasium.make("Poopyhead-v0", events=wrong)


@needs_sb3
@every_game
def test_sb3s_env_gives_the_same_events_and_time_limit(game):
    from stable_baselines3.common.vec_env import DummyVecEnv

    options = {"events": True, "max_episode_steps": 7}
    ours = gopoo_env.sb3.make_vec_env(IDS[game], 2, 0, **options)
    theirs = DummyVecEnv([lambda: gymnasium.make(IDS[game], **options)] * 2)
    theirs.seed(0)
    assert data_equivalence(ours.reset(), dict(theirs.reset()), exact=True)
    for _ in range(7):
        actions = last_legal(ours.action_masks())
        (seen, _, dones, infos), (expected, *_, wanted) = ours.step(actions), theirs.step(actions)
        assert data_equivalence(seen, dict(expected), exact=True)
    assert dones.all()
    for key in ("terminal_observation", "TimeLimit.truncated"):
        assert data_equivalence(infos[1][key], wanted[1][key], exact=True)


def shown_to_the_learner(game, deal, steps):
    """Its observations, and the games behind them, against opponents that ignore their cards."""
    passive = load_agent(lambda _, mask: int(mask.argmax()), game)
    env = gymnasium.make(IDS[game], num_players=3, seat=1, opponents=passive, events=True)
    seen, info = env.reset(seed=0, options={"deal": deal})
    for _ in range(steps):
        yield seen, env.game
        if env.game.done:
            return
        seen, *_, info = env.step(last_legal(info["action_mask"]))


@every_game
def test_the_learners_events_do_not_depend_on_cards_that_it_has_not_seen(game):
    rng, compared = random.Random(0), 0
    for seed in range(8):
        if game == "gopoo":
            deal = MODULES[game].Game(3, seed=seed).transcript().deal
            twin = with_secrets_moved(deal, 1, rng)
        else:
            deal = [first_round(3, seed)]
            twin = [hands_reshuffled(deal[0], 1, rng)]
        pairs = zip(*(shown_to_the_learner(game, d, 8) for d in (deal, twin)), strict=False)
        for (seen, one), (twin_seen, other) in pairs:
            if witnessed(one, 1) != witnessed(other, 1):
                break
            assert data_equivalence(seen, twin_seen, exact=True)
            compared += one.spectator_history() != other.spectator_history()
    assert compared > 20


def test_pettingzoos_sb3_tutorial_would_never_pay_seat_0_of_poopyhead():
    """It reads the reward of the seat that has just moved, and stops at the first ending."""
    env, rng, paid = MODULES["poopyhead"].env(reward="score"), random.Random(0), {}
    env.reset(seed=0)
    while not env.game.done:
        mover = env.agent_selection
        env.step(brisk(np.flatnonzero(env.observe(mover)["action_mask"]), rng))
        paid[mover] = paid.get(mover, 0) + abs(env._cumulative_rewards[mover])
    assert paid["player_0"] == 0 < paid["player_1"] and env.game.returns[0] != 0
