"""Faults that users of similar packages have reported, each tested through every API.

Leaks and resampling have files of their own; masks and winners are held to the naive models.
"""

import copy
import pickle
import random

import numpy as np
import pytest

from tests.support.apis import (
    APIS,
    LEARNER_APIS,
    MODULES,
    SHORT,
    SMALL_DECK,
    AllSeatsApi,
    GameApi,
    brisk,
    every_api,
    every_game,
    every_table,
    play_out,
    through,
)

WITH_RESET = through(*list(APIS)[1:])  # a Game has no reset


def episode(api, seed, choices=0):
    return play_out(api, api.reset(seed), random.Random(choices))


def pickled(value):
    return pickle.loads(pickle.dumps(value))


@every_api
@pytest.mark.parametrize("reward", ["win", "score"])
def test_a_seat_is_paid_its_whole_payoff_with_losses_on_others_moves(game, api, reward):
    payoffs = set()
    for seed in range(12):
        players, seat = 2 + seed % 3, seed % 2
        options = SHORT[game] | {"num_players": players, "reward": reward}
        turns = episode(api(game, seat, **options), seed)
        referee = GameApi(game, seat, **options)
        assert turns == episode(referee, seed)
        scores, winners, *_ = referee.env.result()
        if reward == "score":
            payoff = scores[seat] * {"gopoo": 1, "poopyhead": -1}[game]
        elif len(winners) in (0, players):
            payoff = 0
        else:
            payoff = 1 / len(winners) if seat in winners else -1 / (players - len(winners))
        assert sum(turn.reward for turn in turns) == pytest.approx(payoff, abs=1e-5)
        payoffs.add(payoff)
    assert len(payoffs) > 2
    assert reward == "score" or min(payoffs) < 0 < max(payoffs)


@pytest.mark.parametrize("api", ["game", "aec", "gymnasium"])
def test_a_story_dealt_before_a_seats_first_step_is_paid(api):
    cards = MODULES["gopoo"].Game(seed=0).transcript().deal
    story = [f"{category}-5" for category in ("person", "size", "color", "consistency", "smell")]
    rest = [card for card in cards if card not in story]
    table = APIS[api]("gopoo", 1, lambda observation, mask: 0, reward="score")
    table.reset(0, deal=rest[:5] + story + rest[5:])
    assert table.step(0).reward == 25


@every_api
@pytest.mark.parametrize("clone", [copy.deepcopy, pickled])
def test_a_copy_made_in_any_phase_has_the_same_future_and_is_independent(game, api, clone):
    table, rng = api(game, 1, num_players=3, reward="score", **SHORT[game]), random.Random(0)
    assert clone(table).reset(3) == table.reset(3)
    turn, copies, played = table.reset(3), [], []
    while not turn.over:
        copies.append(clone(table))
        action = brisk(turn.legal, rng)
        turn = table.step(action)
        played.append((action, turn))
    for start, twin in list(enumerate(copies))[:: 1 + len(copies) // 12]:
        assert [(action, twin.step(action)) for action, _ in played[start:]] == played[start:]
    if api is not GameApi:
        assert clone(table).reset() == table.reset()


@through(*LEARNER_APIS)
@pytest.mark.parametrize("clone", [copy.deepcopy, pickled])
def test_a_copy_keeps_its_bots_random_streams(game, api, clone):
    table = api(game, None, ["easy", "random"], num_players=3, **SHORT[game])
    turn = table.step(table.reset(1).legal[0])
    twin = clone(table)
    assert play_out(twin, turn, random.Random(0)) == play_out(table, turn, random.Random(0))


def test_a_copy_keeps_the_choices_that_wait_for_a_tick():
    env = MODULES["poopyhead"].raw_env(num_players=3)
    env.reset(seed=0)
    env.step(env.game.legal_actions(0)[-1])
    envs = [env, copy.deepcopy(env), pickled(env)]
    for each in envs:
        each.step(0)
        each.step(0)
    assert len({each.game.spectator_history() for each in envs}) == 1
    assert env.game.spectator_history()[-1].seat == 0  # its choice landed


CHANGES = {
    "gopoo": [
        {"deck": SMALL_DECK | {"smell": [0, 0, 0, 0, 4]}},
        {"repeat_asks": True},
        {"ending": "play_on"},
        {"memory": False},
    ],
    "poopyhead": [{"rounds": 1}],
}
COMMON_CHANGES = [{"num_players": 3}, {"num_players": 4}, {"reward": "score"}, {"max_cycles": 4}]


@WITH_RESET
def test_every_option_takes_effect_and_survives_resets(game, api):
    def first_legal(observation, mask):  # reads no vector, which some options change
        return int(mask.argmax())

    def episodes(api, options):
        table = api(game, 0, first_legal, **options)
        return [episode(table, seed) for seed in range(4)]

    plain = episodes(api, SHORT[game])
    for change in COMMON_CHANGES + CHANGES[game]:
        changed = episodes(api, SHORT[game] | change)
        assert changed != plain, change
        assert changed == episodes(GameApi, SHORT[game] | change), change
    defaults = MODULES[game].Game().options.keys()
    tested = {name for change in COMMON_CHANGES + CHANGES[game] for name in change}
    assert defaults - tested == {"illegal_action"}  # which has tests of its own, below


@every_api
def test_a_seed_gives_the_same_game_on_a_fresh_or_used_env_whatever_else_runs(game, api):
    opponents = [] if issubclass(api, AllSeatsApi) else ["easy"]
    fresh, used, other = (api(game, 1, *opponents, **SHORT[game]) for _ in range(3))
    expected = episode(fresh, 7)
    episode(used, 1)
    used.step(used.reset(2).legal[0])

    np.random.seed(0)
    before = random.getstate(), np.random.get_state()[1].tolist()
    rng, turns = random.Random(0), [used.reset(7)]
    while not turns[-1].over:
        other.reset()
        turns.append(used.step(brisk(turns[-1].legal, rng)))
    assert turns == expected
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before
    assert episode(used, 8) != expected


@WITH_RESET
def test_resets_without_a_seed_follow_from_the_last_seed_or_else_differ(game, api):
    def first_turns(seed):
        table = api(game, num_players=4)
        return [table.reset(seed), table.reset(), table.reset(), table.reset()]

    assert first_turns(5) == first_turns(5)
    assert len(set(first_turns(5))) == 4
    assert first_turns(None) != first_turns(None)


@every_game
def test_the_deals_of_a_seed_do_not_depend_on_what_is_played(game):
    deals = []
    for choices in range(3):
        table = GameApi(game)
        episode(table, 11, choices)
        deals.append(table.env.transcript())
    assert deals[0].deal == deals[1].deal == deals[2].deal
    assert deals[0].steps != deals[1].steps


@every_api
def test_old_outputs_never_change_and_editing_them_changes_nothing(game, api):
    careful, careless = (api(game, 1, **SHORT[game]) for _ in range(2))
    rng, kept = random.Random(0), []
    for seed in range(2):
        turn = careful.reset(seed)
        assert careless.reset(seed) == turn
        while not turn.over:
            kept += [(array, array.copy()) for array in careful.given]
            for array in careless.given:
                array.fill(7)
            action = brisk(turn.legal, rng)
            turn = careful.step(action)
            assert careless.step(action) == turn
    assert all(np.array_equal(array, then) for array, then in kept)


@every_game
def test_any_view_of_a_batchs_arrays_keeps_them_from_being_used_again(game):
    batch = MODULES[game].batch_env(8, seed=0)
    batch.reset()
    for hold in (lambda array: array[1:, 0].T[::2], memoryview, np.from_dlpack):
        held = hold(batch.step(batch.bot_actions("random")).observation)
        before = np.array(held)
        places = {batch.step(batch.bot_actions("random")).observation.ctypes.data for _ in range(9)}
        assert np.array_equal(held, before)
        assert len(places) == 1  # what nobody holds is used again


@every_game
def test_a_batch_without_copies_gives_the_same_steps_in_reused_arrays(game):
    copying, reusing = (MODULES[game].batch_env(5, seed=0, copy=flag) for flag in (True, False))
    copying.reset()
    steps = [reusing.reset()]
    for _ in range(3):
        actions = copying.bot_actions("random")
        steps.append(reusing.step(actions))
        assert all(map(np.array_equal, copying.step(actions), steps[-1]))
    assert steps[-1].observation is steps[-2].observation


@every_api
@pytest.mark.parametrize("limit", [None, 6])
def test_an_ending_raises_the_right_flag_alone_and_delivers_the_last_observation(game, api, limit):
    options = SHORT[game] | {"max_cycles": limit}
    *earlier, last = episode(api(game, **options), 0)
    assert (last.terminated, last.truncated) == (limit is None, limit is not None)
    assert all(turn.legal and turn.reward == 0 for turn in earlier)
    assert not last.legal
    assert limit is None or last.reward == 0
    referee = GameApi(game, **options)
    episode(referee, 0)
    assert last.observation == tuple(referee.env.observe(0)[0])


@every_api
def test_a_refused_move_changes_nothing(game, api):
    table, fresh = (api(game, 1, illegal_action="raise", **SHORT[game]) for _ in range(2))
    expected, rng = episode(fresh, 4), random.Random(0)
    turns = [table.reset(4)]
    while not (turn := turns[-1]).over:
        wrong, legal = turn.illegal[len(turns) % len(turn.illegal)], turn.legal[0]
        with pytest.raises(
            ValueError, match=rf"action {wrong} \(.+\) now; legal actions: {legal} "
        ):
            table.step(wrong)
        turns.append(table.step(brisk(turn.legal, rng)))
    assert turns == expected


@every_api
@pytest.mark.parametrize("reward", ["win", "score"])
def test_a_forfeit_never_pays_and_the_next_game_is_a_fresh_envs(game, api, reward):
    options = SHORT[game] | {"illegal_action": "forfeit", "reward": reward, "num_players": 3}
    table, fresh = api(game, 1, **options), api(game, 1, **options)
    whole, rng = episode(fresh, 4), random.Random(0)
    turns = [table.reset(4)]
    while len(turns) < len(whole) - 1:  # up to the last move, when there is most to lose
        turns.append(table.step(brisk(turns[-1].legal, rng)))
    turns.append(table.step(turns[-1].illegal[0]))
    assert turns[-1][3:] == (True, False, True)
    total = sum(turn.reward for turn in turns)
    assert total <= min(-1, sum(turn.reward for turn in whole))
    assert total == -1 or (game, reward) == ("poopyhead", "score")
    assert episode(table, 4) == whole


@every_api
def test_each_api_has_its_stated_default_for_illegal_actions(game, api):
    table = api(game)
    wrong = table.reset(0).illegal[0]
    if api in (APIS["game"], APIS["batch"]):
        with pytest.raises(ValueError, match="legal actions"):
            table.step(wrong)
    else:
        assert table.step(wrong).forfeited


@pytest.mark.parametrize("players", [2, 3, 4])
def test_rotating_poopyheads_seats_leaves_each_players_observation_unchanged(players):
    game, rng = MODULES["poopyhead"].Game(players, seed=0), random.Random(0)
    while not game.done:
        game.step(*[brisk(game.legal_actions(seat), rng) for seat in game.to_move])
    deal, steps = game.transcript()
    game = MODULES["poopyhead"].Game(players, deal=deal)
    turned = MODULES["poopyhead"].Game(players, deal=[hands[1:] + hands[:1] for hands in deal])
    for actions, quickest in steps:
        game.step(*actions, quickest=quickest)
        quickest = None if quickest is None else (quickest - 1) % players
        turned.step(*actions[1:], actions[0], quickest=quickest)
        for seat in range(players):
            assert all(
                map(np.array_equal, game.observe(seat), turned.observe((seat - 1) % players))
            )
    assert turned.returns == game.returns[1:] + game.returns[:1]


@pytest.mark.parametrize("players", [2, 3, 4])
def test_rotating_go_poos_seats_leaves_each_players_observation_unchanged(players):
    """Seat 0 always starts, so in one game it gives up its turn by an ask that must fail."""
    module, rng = MODULES["gopoo"], random.Random(0)
    cards = sorted(module.Game(seed=1).transcript().deal, key=lambda card: "smell" in card)
    hands = [cards[5 * seat : 5 * seat + 5] for seat in range(players)]
    toilet = rng.sample(cards[5 * players :], len(cards) - 5 * players)
    game = module.Game(players, deal=[*np.ravel(hands).tolist(), *toilet], memory=False)
    turned = module.Game(
        players, deal=[*np.ravel(hands[1:] + hands[:1]).tolist(), *toilet], memory=False
    )
    game.step(module.parse_action("ask +1 for smell"))
    while not game.done:
        for seat in range(players):
            assert all(
                map(np.array_equal, game.observe(seat), turned.observe((seat - 1) % players))
            )
        action = brisk(game.legal_actions(*game.to_move), rng)
        game.step(action)
        turned.step(action)
    assert turned.returns == game.returns[1:] + game.returns[:1]


@every_table
@pytest.mark.parametrize("reward", ["win", "score"])
def test_rewards_last_and_the_result_agree(game, players, reward):
    env, rng = MODULES[game].env(num_players=players, reward=reward), random.Random(0)
    for seed in range(3):
        env.reset(seed=seed)
        from_last, from_rewards = (dict.fromkeys(env.agents, 0.0) for _ in range(2))
        for agent in env.agent_iter():
            seen, paid, terminated, truncated, _ = env.last()
            from_last[agent] += paid
            legal = np.flatnonzero(seen["action_mask"])
            env.step(None if terminated or truncated else brisk(legal, rng))
            for each, paid in env.rewards.items():
                from_rewards[each] += paid
        assert tuple(from_last.values()) == tuple(from_rewards.values()) == env.game.returns


@every_api
def test_python_ints_numpy_ints_and_0d_arrays_all_work(game, api):
    table, results = api(game), set()
    for kind in (int, np.int8, np.uint8, np.int32, np.int64, np.uint32, np.array):
        results.add(table.step(kind(table.reset(np.int64(0)).legal[-1])))
    assert len(results) == 1


@every_game
@pytest.mark.needs("PIL")
@pytest.mark.parametrize("api", ["aec", "gymnasium", "next_step"])
def test_with_no_display_frames_are_not_blank_and_they_change(game, api, monkeypatch):
    for variable in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(variable, raising=False)
    table = APIS[api](game, render_mode="rgb_array")
    turn, before = table.reset(0), np.array(table.env.render())
    table.step(turn.legal[-1])
    after = np.array(table.env.render())
    assert before.std() > 10
    assert not np.array_equal(before, after)
