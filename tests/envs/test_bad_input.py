"""Bad input gets an error that names the cause and what is accepted, and changes nothing."""

import pickle
import random

import gymnasium
import numpy as np
import pytest

import gopoo_env
from gopoo_env import gopoo_v0, load_agent, poopyhead_v0
from tests.support.apis import (
    APIS,
    IDS,
    LARGEST_DECK,
    LEARNER_APIS,
    MODULES,
    SHORT,
    deck_of,
    every_api,
    every_game,
    play_out,
    through,
)

REFUSED = (TypeError, ValueError)
NOT_NUMBERS = [1.0, float("nan"), "1", None, True, np.float32(0), np.array(0.0), 1j, {}, [0, 0]]
OUT_OF_RANGE = [-1, 256, 2**31, 2**63, 2**64, -(2**63), 10**5000, np.uint64(2**64 - 1)]

BAD_OPTIONS = [
    ({"players": 3}, "unknown option 'players'; the options are num_players, "),
    *(({"num_players": n}, "num_players .* from 2 to 4") for n in (1, 5, 2.0, "2", None, True)),
    ({"reward": "dense"}, "reward must be one of 'win', 'score', not 'dense'"),
    ({"illegal_action": None}, "illegal_action must be one of 'raise', 'forfeit'"),
    *(({"max_cycles": n}, "max_cycles .* from 1 to") for n in (0, -1, 2**31, float("inf"))),
]
BAD_GAME_OPTIONS = {
    "gopoo": [
        ({"rounds": 3}, "unknown option 'rounds'"),
        ({"memory": "False"}, "memory must be True or False"),
        ({"repeat_asks": 1}, "repeat_asks must be True or False"),
        ({"ending": "never"}, "'last_draw', 'play_on'"),
        ({"deck": [1, 2]}, "a mapping like .* or the path"),
        ({"deck": "absent.toml"}, "absent.toml: no such file"),
        ({"deck": LARGEST_DECK | {"size": [1, 0, 0, 2, 20]}}, "121 cards; the limit is 120"),
        ({"deck": deck_of(*[(0, 2, 0, 0, 0)] * 6), "num_players": 3}, "need at least 16"),
    ],
    "poopyhead": [
        ({"memory": False}, "unknown option 'memory'"),
        *(({"rounds": n}, "rounds .* from 1 to 100") for n in (0, 101, 256, 1.5)),
    ],
}


def rest_of(table, turn):
    return play_out(table, turn, random.Random(0))


def twins(api, game, **options):
    """Two tables a move into the same game, and that turn."""
    tables = [api(game, 1, **SHORT[game], **options) for _ in range(2)]
    turn, _ = (table.step(table.reset(3).legal[0]) for table in tables)
    return *tables, turn


@every_api
def test_a_bad_option_is_refused_at_construction(game, api):
    for options, message in BAD_OPTIONS + BAD_GAME_OPTIONS[game]:
        with pytest.raises(REFUSED, match=message):
            api(game, **options)


@every_game
def test_a_bad_option_is_refused_by_the_functions_too(game):
    vector = MODULES[game].Game().observe(0)[0]
    for options, message in BAD_OPTIONS + BAD_GAME_OPTIONS[game]:
        with pytest.raises(REFUSED, match=message):
            MODULES[game].decode(vector, **options)
        with pytest.raises(REFUSED, match=message):
            load_agent("easy", game, options=options)
        with pytest.raises(REFUSED, match=message):
            gopoo_env.evaluate("easy", game=game, options=options)


@through("aec", "parallel", *LEARNER_APIS)
@pytest.mark.filterwarnings("ignore:.*not in the possible render_modes")
def test_bad_rendering_options_are_refused_at_construction(game, api):
    with pytest.raises(ValueError, match="render_mode must be one of 'ansi'"):
        api(game, render_mode="video")
    for view in (2, -1, "everyone"):
        with pytest.raises(ValueError, match="render_view"):
            api(game, render_mode="ansi", render_view=view)


@through(*LEARNER_APIS)
def test_a_bad_seat_or_opponent_is_refused_at_construction(game, api):
    for seat in (2, -1, "0", 0.0):
        with pytest.raises(REFUSED, match="seat must be a whole number from 0 to 1"):
            api(game, seat)
    for opponents, message in [
        ("smrat", "unknown agent 'smrat'.*random, easy, normal, smart"),
        (None, "no opponents"),
        (["easy"] * 2, "a list of 1, not 2"),
        ("no_such_module:agent", "cannot load the agent no_such_module:agent"),
        (load_agent("easy", next(other for other in MODULES if other != game)), "plays .*, not "),
    ]:
        with pytest.raises(REFUSED, match=message):
            api(game, 0, opponents)


@every_api
@pytest.mark.parametrize("illegal_action", ["raise", "forfeit"])
def test_an_action_outside_the_space_raises_and_changes_nothing(game, api, illegal_action):
    table, twin, turn = twins(api, game, illegal_action=illegal_action)
    for action in [len(turn.mask), *OUT_OF_RANGE, *NOT_NUMBERS]:
        with pytest.raises(REFUSED, match="action"):
            table.step(action)
    assert rest_of(table, turn) == rest_of(twin, turn)


@every_api
def test_a_bad_seed_raises_and_changes_nothing(game, api):
    table, twin, turn = twins(api, game)
    for seed in (-1, 2**64, 1.5, "7", True, [1, 2], float("nan")):
        with pytest.raises(REFUSED, match="seed"):
            table.reset(seed)
    assert rest_of(table, turn) == rest_of(twin, turn)
    assert table.reset(2**64 - 1) == twin.reset(np.uint64(2**64 - 1))


def bad_deals(game):
    deal = MODULES[game].Game(seed=0, **SHORT[game]).transcript().deal
    yield "a deal", "must be a list"
    if game == "gopoo":
        yield deal[1:], f"exactly the deck's 24 cards, but its 23 include 0 of {deal[0]}"
        yield [deal[1], *deal[1:]], f"2 of {deal[1]} where the deck has 1"
        yield ["smell-9", *deal[1:]], "'smell-9', which is no card"
        yield list(range(24)), "holds 0, which is no card"
        yield deal * 100_000, "24 cards, not 2400000"
    else:
        (first, second), wrong = deal[0], ["wash-blue"] * 12
        yield [], "1 to 2 rounds, not 0"
        yield deal * 3, "1 to 2 rounds, not 3"
        yield [[first, second[1:]]], "round 1 of the deal must be 2 hands of 12 cards"
        yield [[first, second], [first, wrong]], "round 2 of the deal must be exactly the deck's"
        yield [first, second], "each hand in round 1 of the deal must be a list"


@through("game", "aec", "parallel", "gymnasium")
def test_a_bad_deal_raises_and_changes_nothing(game, api):
    table, twin, turn = twins(api, game)
    for deal, message in bad_deals(game):
        with pytest.raises(REFUSED, match=message):
            table.reset(5, deal)
    assert rest_of(table, turn) == rest_of(twin, turn)


@through("aec", "parallel", "gymnasium")
def test_a_chosen_deal_is_played_in_every_round_and_lasts_one_game(game, api):
    referee = APIS["game"](game, 1, **SHORT[game])
    rest_of(referee, referee.reset(8))
    deal, table = referee.env.transcript().deal, api(game, 1, **SHORT[game])
    assert rest_of(table, table.reset(1, deal)) == rest_of(referee, referee.reset(1, deal))
    assert table.env.unwrapped.game.transcript().deal == deal
    assert rest_of(table, table.reset(1)) == rest_of(referee, referee.reset(1))


@every_game
def test_reset_options_that_an_api_cannot_honour_are_refused(game):
    deal = MODULES[game].Game(seed=0).transcript().deal
    with pytest.raises(ValueError, match="a reset_mask is"):
        gymnasium.make_vec(IDS[game], 2).reset(options={"deal": deal, "reset_mask": [1]})
    with pytest.raises(TypeError, match="reset options are a dict"):
        MODULES[game].env().reset(options=deal)


@every_game
def test_calls_before_reset_say_what_to_do(game):
    module = MODULES[game]
    aec, batch = module.env(render_mode="ansi"), module.batch_env(1)
    single, vector = gymnasium.make(IDS[game]), gymnasium.make_vec(IDS[game], 1)
    calls = [aec.last, aec.agent_iter, aec.state, aec.render, lambda: aec.observe("player_0")]
    calls += [batch.state, lambda: batch.bot_actions("easy"), lambda: batch.observe(0)]
    calls += [single.action_masks, vector.action_masks]
    calls += [lambda env=env: env.step([0]) for env in (aec, batch, single, vector)]
    if game == "poopyhead":
        calls.append(lambda: module.parallel_env().step({"player_0": 0, "player_1": 0}))
    for call in calls:
        with pytest.raises(RuntimeError, match=r"call reset\(\) first"):
            call()


@through("game", "aec", "parallel", "gymnasium")
def test_a_step_after_the_end_says_what_to_do(game, api):
    table = api(game, **SHORT[game])
    rest_of(table, table.reset(0))
    if api is APIS["aec"]:
        with pytest.raises(ValueError, match="player_0 steps with None"):
            table.env.step(0)
        table.env.step(None)
        table.env.step(None)
    with pytest.raises(RuntimeError, match=r"game is over: (call reset|read result)\(\)"):
        table.env.step(0)


def test_an_agent_iter_loop_that_forgets_to_step_is_stopped():
    env = gopoo_v0.env()
    env.reset()
    with pytest.raises(RuntimeError, match=r"call step\(\)"):
        list(env.agent_iter())


@every_game
def test_a_game_refuses_bad_seats_and_miscounted_actions(game):
    played = MODULES[game].Game(3, seed=0)
    before = pickle.dumps(played)
    for method in (played.observe, played.legal_actions, played.history, played.state, played.view):
        for seat in [3, *OUT_OF_RANGE, *NOT_NUMBERS]:
            with pytest.raises(REFUSED, match="seat must be a whole number from 0 to 2"):
                method(seat)
    for actions in ([], [0, 0], [0] * 4):
        with pytest.raises(TypeError, match="one action for each seat in to_move"):
            played.step(*actions)
    for quickest in (0, 3, -1):
        with pytest.raises(ValueError, match="quickest"):
            played.step(*[0] * len(played.to_move), quickest=quickest)
    with pytest.raises(RuntimeError, match="not over"):
        played.result()
    with pytest.raises(ValueError, match="seed"):
        played.view(0).sample(-1)
    assert pickle.dumps(played) == before


def test_pettingzoo_envs_name_their_agents_when_given_others():
    env = poopyhead_v0.parallel_env()
    env.reset(seed=0)
    for actions in ({"player_0": 0}, [0, 0], {0: 0, 1: 0}, {"player_0": 0, "player_1": 0, "x": 0}):
        with pytest.raises(ValueError, match="each of player_0, player_1"):
            env.step(actions)
    for method in (env.action_space, env.observation_space, gopoo_v0.env().observe):
        with pytest.raises(ValueError, match="no agent 'player_2'; the agents are player_0, "):
            method("player_2")


@every_game
def test_sizes_beyond_the_limits_are_refused(game):
    for count in (0, -1, 2**20 + 1, 10**12, 8.0, None):
        with pytest.raises(REFUSED, match=r"num_envs .* from 1 to 1,048,576"):
            MODULES[game].batch_env(count)
        with pytest.raises(REFUSED, match=r"num_envs .* from 1 to 1,048,576"):
            gymnasium.make_vec(IDS[game], count)
    for threads in (0, 257):
        with pytest.raises(ValueError, match=r"threads .* from 1 to 256"):
            MODULES[game].batch_env(1, threads=threads)


def test_a_learner_that_can_never_move_is_told_so():
    env = gymnasium.make("GoPoo-v0", seat=1, max_cycles=1, opponents=lambda observation, mask: 0)
    with pytest.raises(ValueError, match="ended before the learner's first move"):
        env.reset(seed=0)


def spoiled(actions):
    """Arrays that are not valid actions, most of them only in their last entry."""
    for value, dtype in [(-1, "i1"), (99, "u1"), (2**32, "i8"), (-(2**63), "i8"), (2**63, "u8")]:
        wrong = actions.astype(dtype)
        wrong.flat[-1] = value
        yield wrong
    yield from (actions.astype(dtype) for dtype in (float, bool, object, str))
    yield from (actions[1:], actions[None], actions[:0], np.tile(actions, 5), 0, None)
    yield [[0], [0, 0], [0], [0]]


def odd_but_valid(array):
    yield array.tolist()
    yield np.asfortranarray(array)
    yield np.repeat(array, 2, axis=0)[::2]
    yield array[::-1].copy()[::-1]
    yield array.astype(array.dtype.newbyteorder())
    yield np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


@every_game
def test_a_rejected_batch_of_actions_changes_no_table(game):
    batch, twin = (MODULES[game].batch_env(4, seed=0, num_players=3) for _ in range(2))
    masks = batch.reset().action_mask
    actions = twin.reset().action_mask.argmax(axis=-1)
    illegal = actions.copy()
    illegal[3, -1] = masks[3, -1].argmin()
    for wrong in spoiled(actions):
        with pytest.raises(REFUSED, match="actions must"):
            batch.step(wrong)
    with pytest.raises(ValueError, match="of env 3 may not take action"):
        batch.step(illegal)
    for number in range(6):
        actions = twin.bot_actions("random")
        odd = list(odd_but_valid(actions))[number]
        assert all(map(np.array_equal, batch.step(odd), twin.step(actions)))


@every_game
def test_a_rejected_vector_of_actions_changes_no_table(game):
    env, twin = (gymnasium.make_vec(IDS[game], 4, illegal_action="raise") for _ in range(2))
    masks, _ = (each.reset(seed=0)[1]["action_mask"] for each in (env, twin))
    for wrong in spoiled(masks.argmax(axis=1)):
        with pytest.raises(REFUSED, match="actions must"):
            env.step(wrong)
    with pytest.raises(ValueError, match="the learner in env 3 may not take action"):
        env.step([*masks[:3].argmax(axis=1), masks[3].argmin()])
    for number in range(6):
        actions = twin.action_masks().argmax(axis=1)
        odd = list(odd_but_valid(actions))[number]
        assert np.array_equal(env.step(odd)[0], twin.step(actions)[0])


@every_game
def test_a_batchs_other_methods_check_their_arguments(game):
    batch = MODULES[game].batch_env(4, seed=0)
    batch.reset()
    for seats in (2, -1, 0.5, None, *spoiled(np.zeros(4, int))):
        if not isinstance(seats, int) or seats:
            with pytest.raises(REFUSED, match=r"seats? must"):
                batch.observe(seats)
    for where in ([1, 0, 0, 1], [True], np.ones((4, 5), bool), True, [[True], []]):
        with pytest.raises(REFUSED, match="where must"):
            batch.bot_actions("smart", where)
    with pytest.raises(ValueError, match="'random', 'easy', 'normal', 'smart-v0'"):
        batch.bot_actions("expert")
    assert np.array_equal(batch.observe([[1, 0]] * 4)[:, 0], batch.observe(1))


@every_game
@pytest.mark.parametrize("level", ["random", "easy", "normal", "smart"])
def test_bots_and_decode_refuse_what_is_no_observation_of_theirs(game, level):
    agent, (vector, mask) = load_agent(level, game), MODULES[game].Game(seed=0).observe(0)
    other = next(module for name, module in MODULES.items() if name != game)
    for wrong, message in [
        (other.Game().observe(0)[0], "another game"),
        (vector[:-1], "entries"),
        (0.5, "entries"),
        *((np.full_like(vector, n), "NaN or values outside") for n in (np.nan, np.inf, -1, 1e30)),
        (vector.astype(str), "vector of numbers"),
        (None, "vector of numbers"),
        ({"observation": vector, "action_mask": mask}, 'pass its "observation" entry'),
    ]:
        with pytest.raises(REFUSED, match=message):
            agent.act(wrong, mask)
        with pytest.raises(REFUSED, match=message):
            MODULES[game].decode(wrong)
    for wrong in (mask[1:], mask[None], mask * 0, mask * 2, -mask, mask * np.nan, None):
        with pytest.raises(REFUSED, match="action mask"):
            agent.act(vector, wrong)
    vectors, masks = np.stack([vector] * 3), np.stack([mask] * 3)
    for odd in zip(odd_but_valid(vectors), odd_but_valid(masks), strict=True):
        assert np.array_equal(agent.probabilities(*odd), agent.probabilities(vectors, masks))
    assert agent.act(vectors[:0], masks[:0]).shape == (0,)


@pytest.mark.parametrize("options", [{"deck": LARGEST_DECK}, SHORT["gopoo"], {"memory": False}])
def test_an_observation_made_under_other_options_is_refused(options):
    for made, read in ((options, {}), ({}, options)):
        vector, mask = gopoo_v0.Game(seed=0, **made).observe(0)
        with pytest.raises(ValueError, match="other options"):
            gopoo_v0.decode(vector, **read)
        if "memory" not in read:  # a bot always reads the memory
            with pytest.raises(ValueError, match="other options"):
                load_agent("smart", options=read).act(vector, mask)


@every_game
@pytest.mark.parametrize("level", ["easy", "normal", "smart"])
def test_bots_survive_positions_that_no_game_can_reach(game, level):
    """They answer within the mask or refuse. Under NUMBA_BOUNDSCHECK=1 a stray read would raise."""
    agent, rng, answered = load_agent(level, game), np.random.default_rng(0), 0
    limits, actions = agent.setup.full.limits, agent.setup.num_actions
    for _ in range(400):
        counts = rng.integers(0, limits.astype(int) + 1) * (rng.random(len(limits)) < rng.random())
        mask = rng.random(actions) < rng.random()
        mask[rng.choice([0, actions - 1])] = True
        try:
            assert mask[agent.act((counts if rng.random() < 0.9 else limits) / limits, mask)]
            answered += 1
        except ValueError as error:
            assert "is not one that" in str(error) or "other options" in str(error)
    assert answered or game == "gopoo"
