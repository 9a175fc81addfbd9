"""Poopyhead's rules, one scripted match each, and the fairness of its races."""

import random

import numpy as np
import pytest

from gopoo_env import poopyhead_v0
from tests.naive.poopyhead import COLOURS, KINDS, PRESS, SYMBOLS, WAIT, grid, play

every_table_size = pytest.mark.parametrize("num_players", [2, 3, 4])
every_seat = pytest.mark.parametrize(
    ("num_players", "seat"), [(size, seat) for size in (2, 3, 4) for seat in range(size)]
)

OPENING = play("toilet-orange")
# Every kind once, each playable on the one before, and the first on the last.
CHAIN = [f"{SYMBOLS[index % 4]}-{COLOURS[index % 3]}" for index in range(12)]
# Once every copy of these is down, the pile wants an orange or green toilet and none is left.
DEAD_END = [
    *["toilet-orange", "poop-green", "paper-blue", "wash-orange"],
    *["toilet-green", "poop-orange", "paper-green", "wash-blue"],
]


def equal_hands(num_players):
    return [list(KINDS) for _ in range(num_players)]


def sorted_hands(num_players):
    """Seat 0 holds every toilet, so the others start stuck."""
    cards = [kind for kind in KINDS for _ in range(num_players)]
    return [cards[12 * seat : 12 * seat + 12] for seat in range(num_players)]


class Table:
    """A match whose first rounds are dealt as given."""

    def __init__(self, *deal, **options):
        self.num_players = len(deal[0])
        self.options = options
        self.game = poopyhead_v0.Game(
            num_players=self.num_players, seed=0, deal=list(deal), **options
        )

    def act(self, seat, action):
        """One tick in which every other seat waits."""
        self.game.step(*(action if other == seat else WAIT for other in range(self.num_players)))

    def lay(self, seat, cards):
        for card in cards:
            self.act(seat, play(card))

    def wait(self, ticks):
        for _ in range(ticks):
            self.act(0, WAIT)

    def seen(self, field, seat=0):
        vector, _ = self.game.observe(seat)
        return poopyhead_v0.decode(vector, **self.options)[field].tolist()

    def by_seat(self, field):
        return self.seen(field)[: self.num_players]


def stuck_table(cards_left, **options):
    """A table at which nobody can play, with this many cards in each hand (four on average)."""
    num_players = len(cards_left)
    pile = iter(DEAD_END * num_players)
    spare = iter([kind for kind in KINDS if kind not in DEAD_END] * num_players)
    laid = [[next(pile) for _ in range(12 - left)] for left in cards_left]
    table = Table(
        [cards + [next(spare) for _ in range(12 - len(cards))] for cards in laid], **options
    )
    for seat, cards in enumerate(laid):
        table.lay(seat, cards)
    return table


def match_lost_by(takers, num_players, **options):
    """Play a round for each of `takers`, in which that seat takes the pile."""
    table = Table(*[equal_hands(num_players)] * len(takers), **options)
    for taker in takers:
        table.lay((taker - 1) % num_players, CHAIN)
    return table


def one_hot(seat, num_players):
    return [int(other == seat) for other in range(num_players)]


def test_only_the_orange_toilet_opens_a_round():
    table = Table(sorted_hands(2))
    assert table.game.legal_actions(0) == [WAIT, OPENING]
    assert table.game.legal_actions(1) == [WAIT, PRESS]


@pytest.mark.parametrize(
    ("laid", "playable"),
    [
        (1, ["poop-green", "poop-blue"]),
        (2, ["paper-orange", "paper-blue"]),
        (3, ["wash-orange", "wash-green"]),
        (4, ["toilet-green", "toilet-blue"]),
    ],
)
def test_the_next_symbol_follows_in_another_colour(laid, playable):
    table = Table(equal_hands(2))
    table.lay(0, CHAIN[:laid])
    assert table.game.legal_actions(1) == [WAIT, *map(play, playable)]


@every_seat
def test_only_the_quickest_card_lands(num_players, seat):
    table = Table(equal_hands(num_players))
    table.game.step(*[OPENING] * num_players, quickest=seat)
    assert table.by_seat("hand_sizes") == [12 - lost for lost in one_hot(seat, num_players)]
    assert table.seen("played") == grid(["toilet-orange"])


def test_a_card_that_lost_its_race_is_unseen():
    views = set()
    for slower in (WAIT, play("poop-green"), play("poop-blue")):
        table = Table(equal_hands(2))
        table.act(0, OPENING)
        table.game.step(play("poop-green"), slower, quickest=0)
        views.add((table.game.history(0), table.game.observe(0)[0].tobytes()))
    assert len(views) == 1


def test_a_press_is_void_and_unseen_when_a_card_lands():
    pressed, waited = Table(sorted_hands(3)), Table(sorted_hands(3))
    pressed.game.step(OPENING, PRESS, WAIT)
    waited.game.step(OPENING, WAIT, WAIT)
    assert (pressed.seen("window"), pressed.seen("caller")) == (0, [0, 0, 0, 0])
    for seat in (0, 2):
        assert pressed.game.history(seat) == waited.game.history(seat)


def test_after_three_quiet_ticks_everybody_must_move():
    table = Table(sorted_hands(2))
    table.wait(3)
    assert table.seen("quiet") == 3
    assert table.game.legal_actions(0) == [OPENING]
    assert table.game.legal_actions(1) == [PRESS]


def test_a_seat_that_can_play_must_do_so_before_the_window_closes():
    table = Table(sorted_hands(3))
    table.wait(2)
    table.game.step(WAIT, PRESS, PRESS, quickest=2)
    assert (table.seen("caller"), table.seen("quiet")) == ([0, 0, 1, 0], 0)
    for window in (3, 2):
        assert table.seen("window") == window
        assert [table.game.legal_actions(seat) for seat in range(3)] == [
            [WAIT, OPENING],
            [WAIT],
            [WAIT],
        ]
        table.wait(1)
    assert [table.game.legal_actions(seat) for seat in range(3)] == [[OPENING], [WAIT], [WAIT]]


@pytest.mark.parametrize("delay", [0, 1, 2])
def test_a_card_during_the_window_cancels_the_call(delay):
    table = Table(sorted_hands(2))
    table.act(1, PRESS)
    table.wait(delay)
    table.act(0, OPENING)
    assert (table.seen("window"), table.seen("caller")) == (0, [0, 0, 0, 0])
    assert table.seen("rounds_left") == 5


@every_seat
def test_a_last_card_ends_the_round_and_the_next_is_dealt(num_players, seat):
    table = Table(equal_hands(num_players), sorted_hands(num_players), reward="score")
    table.lay(seat, CHAIN)
    taker = one_hot((seat + 1) % num_players, num_players)
    assert table.by_seat("piles") == taker
    assert list(table.game.rewards) == [-pile for pile in taker]
    assert table.seen("rounds_left") == 4
    assert table.seen("hand") == grid(sorted_hands(num_players)[0])
    assert table.seen("top") == table.seen("played") == grid([])


@every_seat
def test_an_unanswered_call_ends_the_round_after_three_ticks(num_players, seat):
    table = stuck_table([4] * num_players)
    table.act(seat, PRESS)
    table.wait(2)
    assert table.seen("rounds_left") == 5
    table.wait(1)
    assert table.by_seat("piles") == one_hot((seat + 1) % num_players, num_players)
    assert (table.seen("window"), table.seen("caller")) == (0, [0, 0, 0, 0])


@pytest.mark.parametrize(
    ("cards_left", "caller", "taker"),
    [
        pytest.param((7, 1), 0, 1, id="immune at 2"),
        pytest.param((3, 8, 1), 1, 0, id="immune at 3"),
        pytest.param((1, 3, 10, 2), 2, 1, id="immune at 4"),
        pytest.param((2, 4, 6), 0, 2, id="most cards at 3"),
        pytest.param((2, 4, 4, 6), 0, 3, id="most cards at 4"),
        pytest.param((5, 2, 5), 1, 2, id="tie at 3"),
        pytest.param((2, 2, 6, 6), 0, 2, id="tie beyond the neighbour"),
        pytest.param((6, 6, 2, 2), 2, 0, id="tie past the last seat"),
        pytest.param((6, 2, 2, 6), 1, 3, id="tie not to the lowest seat"),
    ],
)
def test_the_pile_goes_to_the_first_fullest_hand_after_the_ender(cards_left, caller, taker):
    table = stuck_table(cards_left)
    assert table.by_seat("hand_sizes") == list(cards_left)
    table.act(caller, PRESS)
    table.wait(3)
    assert table.by_seat("piles") == one_hot(taker, len(cards_left))


@pytest.mark.parametrize(
    ("takers", "winners", "rewards"),
    [
        ((0, 1, 0, 1, 0), (1,), (-1, 1)),
        ((0, 1), (), (0, 0)),
        ((2, 2, 2, 0, 0), (0, 1), (1 / 2, 1 / 2, -1)),
        ((0, 2, 1, 2, 0), (1,), (-1 / 2, 1, -1 / 2)),
        ((0, 1, 2), (), (0, 0, 0)),
        ((0, 1, 2, 3, 1), (0, 2, 3), (1 / 3, -1, 1 / 3, 1 / 3)),
        ((3, 3, 0, 0, 1), (1, 2), (-1 / 2, 1 / 2, 1 / 2, -1 / 2)),
        ((0, 1, 3), (2,), (-1 / 3, -1 / 3, 1, -1 / 3)),
        ((0, 1, 2, 3), (), (0, 0, 0, 0)),
    ],
)
def test_the_seats_with_most_piles_lose_and_all_others_win(takers, winners, rewards):
    game = match_lost_by(takers, len(rewards), rounds=len(takers)).game
    assert game.result().scores == tuple(takers.count(seat) for seat in range(len(rewards)))
    assert game.result().winners == winners
    assert game.rewards == game.returns == pytest.approx(rewards)


def test_the_longest_match_counts_every_pile():
    table = match_lost_by([1] * 100, 2, rounds=100, reward="score")
    assert table.by_seat("piles") == [0, 100]
    assert table.game.result().scores == (0, 100)
    assert table.game.returns == (0, -100)


@pytest.mark.parametrize(("reward", "rewards"), [("win", (0, 0)), ("score", (0, -1))])
def test_truncation_pays_a_pile_but_no_final_reward(reward, rewards):
    game = match_lost_by([1], 2, max_cycles=12, reward=reward).game
    result = game.result()
    assert (result.truncated, result.scores, result.winners) == (True, (0, 1), (0,))
    assert game.rewards == rewards


def test_ending_by_the_rules_on_the_last_allowed_tick_terminates():
    game = match_lost_by([1], 2, rounds=1, max_cycles=12).game
    assert not game.result().truncated
    assert game.rewards == (1, -1)


@pytest.mark.filterwarnings("ignore:.*mask")
@pytest.mark.parametrize(("reward", "rewards"), [("win", (-0.5, 1, -0.5)), ("score", (-2, 0, -2))])
def test_offenders_take_every_remaining_pile_and_lose(reward, rewards):
    table = match_lost_by([1, 1, 1], 3, illegal_action="forfeit", reward=reward)
    table.game.step(play("wash-blue"), WAIT, play("poop-green"))
    assert table.game.result().scores == (2, 3, 2)
    assert table.game.result().winners == (1,)
    assert table.game.rewards == rewards


@every_table_size
@pytest.mark.parametrize("press_when_quiet", [2, 3])
def test_a_table_that_stalls_as_long_as_it_may_ends_within_the_bound(num_players, press_when_quiet):
    bound = 7 * (11 * num_players + 1)
    for seed in range(10):
        game = poopyhead_v0.Game(num_players=num_players, seed=seed, rounds=1)
        for _ in range(bound):
            quiet = poopyhead_v0.decode(game.observe(0)[0], rounds=1)["quiet"]
            choices = [game.legal_actions(seat) for seat in game.to_move]
            press = quiet == press_when_quiet
            game.step(*(PRESS if press and PRESS in legal else legal[0] for legal in choices))
            if game.done:
                break
        assert game.done
        assert not game.result().truncated


def assert_near(counts, trials, chance):
    """Each count is within four standard deviations of what `chance` predicts."""
    deviation = (trials * chance * (1 - chance)) ** 0.5
    assert list(counts) == pytest.approx([trials * chance] * len(counts), abs=4 * deviation)


def after_one_aec_tick(hands, actions, trials):
    """Seat 0's decoded observation after the same first tick under many seeds."""
    env = poopyhead_v0.env(num_players=len(hands))
    vectors = []
    for seed in range(trials):
        env.reset(seed=seed, options={"deal": [hands]})
        for action in actions:
            env.step(action)
        vectors.append(env.observe("player_0")["observation"])
    return poopyhead_v0.decode(np.array(vectors))


@every_table_size
def test_no_place_in_the_aec_order_has_an_edge_in_a_race_for_the_pile(num_players):
    seen = after_one_aec_tick(equal_hands(num_players), [OPENING] * num_players, trials=2000)
    landed = (seen["hand_sizes"] == 11).sum(axis=0)
    assert_near(landed[:num_players], 2000, 1 / num_players)


@pytest.mark.parametrize("num_players", [3, 4])
def test_no_place_in_the_aec_order_has_an_edge_in_a_race_for_the_cushion(num_players):
    actions = [WAIT] + [PRESS] * (num_players - 1)
    seen = after_one_aec_tick(sorted_hands(num_players), actions, trials=2000)
    assert_near(seen["caller"].sum(axis=0)[1:num_players], 2000, 1 / (num_players - 1))


@pytest.mark.parametrize(("num_players", "par"), [(2, 0.5), (3, 0.5432), (4, 0.6621)])
def test_equal_players_win_at_par_from_every_seat(num_players, par):
    tables = 4000
    batch = poopyhead_v0.batch_env(tables, num_players=num_players, seed=0)
    batch.reset()
    wins, playing = np.zeros(num_players), np.ones(tables, bool)
    while playing.any():
        step = batch.step(batch.bot_actions("normal"))
        wins += step.winners[playing & step.terminated].sum(axis=0)
        playing &= ~step.terminated
    assert_near(wins, tables, par)


@every_table_size
@pytest.mark.parametrize("reward", ["win", "score"])
def test_the_aec_and_parallel_forms_give_the_same_game(num_players, reward):
    rng = random.Random(num_players)
    aec = poopyhead_v0.env(num_players=num_players, reward=reward)
    parallel = poopyhead_v0.parallel_env(num_players=num_players, reward=reward)
    aec.reset(seed=7)
    seen, _ = parallel.reset(seed=7)

    def assert_same_observations():
        for agent in parallel.possible_agents:
            assert np.array_equal(aec.observe(agent)["observation"], seen[agent]["observation"])

    while parallel.agents:
        actions = {}
        for agent in parallel.agents:
            # Checked before each seat chooses, so a pending choice that showed would be caught.
            assert_same_observations()
            assert aec.agent_selection == agent
            assert np.array_equal(aec.observe(agent)["action_mask"], seen[agent]["action_mask"])
            actions[agent] = rng.choice(np.flatnonzero(seen[agent]["action_mask"]).tolist())
            aec.step(actions[agent])
        seen, rewards, terminations, truncations, _ = parallel.step(actions)
        assert (aec.rewards, aec.terminations) == (rewards, terminations)
        assert aec.truncations == truncations
    assert_same_observations()
    assert all(aec.terminations.values())
