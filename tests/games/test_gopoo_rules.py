"""Go Poo!'s rules, one scripted game each."""

import numpy as np
import pytest

from gopoo_env import gopoo_v0
from tests.naive.gopoo import CATEGORIES, DRAW, ROWS, ask, attack, give, grid

every_table_size = pytest.mark.parametrize("num_players", [2, 3, 4])

JUNK = "person-1 person-1 person-1 person-1 person-1"
NEEDS_SMELL = "person-1 person-2 size-1 color-1 consistency-1"
ARMED = "smell-1 smell-4 size-2 diarrhea-2 diarrhea-5"


def story(*values):
    return " ".join(f"{name}-{value}" for name, value in zip(CATEGORIES, values, strict=True))


class Table:
    """A game whose deck is exactly the given hands and Toilet."""

    def __init__(self, *hands, toilet=JUNK, **options):
        deal = " ".join([*hands, toilet]).split()
        self.options = {"deck": dict(zip(ROWS, grid(deal), strict=True)), **options}
        self.game = gopoo_v0.Game(num_players=len(hands), seed=0, deal=deal, **self.options)

    def play(self, *actions):
        for action in actions:
            self.game.step(action)

    def seen(self, field, seat=0):
        vector, _ = self.game.observe(seat)
        return gopoo_v0.decode(vector, **self.options)[field].tolist()


def test_a_story_in_the_deal_is_laid_at_once_and_paid_with_the_first_step():
    table = Table(JUNK, story(1, 2, 3, 4, 5), reward="score")
    assert table.seen("story_points") == [0, 15, 0, 0]
    assert table.seen("hand_sizes") == [5, 0, 0, 0]
    assert table.game.returns == (0, 0)
    table.play(DRAW)
    assert table.game.rewards == (0, 15)
    table.play(DRAW)
    assert table.game.rewards == (0, 0)


def test_a_story_on_the_last_card_counts():
    table = Table(NEEDS_SMELL, JUNK, toilet="smell-5")
    table.play(DRAW)
    assert table.game.done
    assert table.game.result().scores == (10, 0)
    assert table.game.rewards == (1, -1)


def test_a_story_takes_the_best_card_of_each_category_and_the_turn_goes_on():
    table = Table(NEEDS_SMELL, ARMED)
    table.play(ask(1, "smell"), give(4))
    assert table.seen("face_up") == grid(story(2, 1, 1, 1, 4).split())
    assert table.seen("hand") == grid(["person-1"])
    assert table.game.to_move == (0,)


@pytest.mark.parametrize("opponent", [JUNK, story(1, 1, 1, 1, 1)], ids=["lacking", "empty"])
def test_a_refusal_ends_the_turn_without_a_draw(opponent):
    table = Table(NEEDS_SMELL, opponent)
    table.play(ask(1, "smell"))
    assert table.seen("on_turn") == [0, 1, 0, 0]
    assert table.seen("toilet") == 5
    assert table.seen("at_most")[1][CATEGORIES.index("smell")] == 0


def test_diarrhea_is_no_answer_for_a_seat_that_lacks_the_category():
    table = Table(JUNK, ARMED)
    table.play(ask(1, "color"))
    assert table.seen("on_turn") == [0, 1, 0, 0]
    assert attack(2) not in table.game.legal_actions(1)


def test_the_asked_seat_chooses_among_its_gifts_and_attacks():
    table = Table(JUNK, ARMED)
    table.play(ask(1, "smell"))
    assert table.game.legal_actions(1) == [give(1), give(4), attack(2), attack(5)]
    assert table.game.legal_actions(0) == []
    assert table.seen("on_turn") == [1, 0, 0, 0]


def test_the_asked_seat_acts_even_with_a_single_answer():
    table = Table(JUNK, JUNK)
    table.play(ask(1, "person"))
    assert table.game.to_move == (1,)
    assert table.game.legal_actions(1) == [give(1)]


def test_only_the_two_seats_see_the_value_of_a_gift():
    low, high = Table(JUNK, ARMED, JUNK), Table(JUNK, ARMED, JUNK)
    low.play(ask(1, "smell"), give(1))
    high.play(ask(1, "smell"), give(4))
    same = [low.game.history(seat) == high.game.history(seat) for seat in range(3)]
    assert same == [False, False, True]
    assert np.array_equal(low.game.observe(2)[0], high.game.observe(2)[0])


@pytest.mark.parametrize("repeat_asks", [False, True])
def test_a_pair_is_asked_once_a_turn_unless_repeats_are_allowed(repeat_asks):
    table = Table(JUNK, ARMED, JUNK, repeat_asks=repeat_asks)
    table.play(ask(1, "smell"), give(1))
    legal = table.game.legal_actions(0)
    assert (ask(1, "smell") in legal) == repeat_asks
    assert {ask(2, "smell"), ask(1, "size")} <= set(legal)
    table.play(DRAW, DRAW, DRAW)
    assert ask(1, "smell") in table.game.legal_actions(0)


@every_table_size
def test_an_attacked_seat_skips_exactly_one_turn(num_players):
    table = Table(JUNK, ARMED, *[JUNK] * (num_players - 2), toilet=f"{JUNK} {JUNK}")
    table.play(ask(1, "smell"), attack(5))
    assert table.seen("diarrhea_points") == [5, 0, 0, 0]
    others = list(range(1, num_players))
    for seat in [*others, *others, 0, 1]:
        assert table.game.to_move == (seat,)
        table.play(DRAW)


def test_a_skipping_seat_still_answers():
    table = Table(JUNK, ARMED)
    table.play(ask(1, "smell"), attack(5), ask(1, "person"))
    assert table.game.to_move == (0,)
    table.play(give(1))
    assert table.seen("skipping") == [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("num_players", "turns"), [(2, [0, 1, 0]), (3, [2, 2, 0, 1]), (4, [2, 3, 2, 3, 0, 1])]
)
def test_two_seats_skipping_are_both_passed_over(num_players, turns):
    table = Table(ARMED, ARMED, *[JUNK] * (num_players - 2), toilet=f"{JUNK} {JUNK}")
    table.play(ask(1, "smell"), attack(2), ask(num_players - 1, "smell"), attack(2))
    for seat in turns:
        assert table.game.to_move == (seat,)
        table.play(DRAW)
    assert table.seen("skipping") == [0, 0, 0, 0]


def test_recent_asks_outlast_a_skipped_turn():
    table = Table(JUNK, ARMED)
    table.play(ask(1, "smell"), attack(2), DRAW)
    assert table.seen("recent_asks")[0] == [0, 0, 0, 0, 1]
    table.play(DRAW)
    assert table.seen("recent_asks")[0] == [0, 0, 0, 0, 0]


def test_the_worked_score():
    """18 + 14 - 5 - 3 - 2 = 22."""
    drawn = [*story(3, 3, 3, 3, 2).split(), "diarrhea-2"]
    table = Table(
        story(5, 4, 3, 3, 3),
        "person-1 person-1 person-1 diarrhea-5 diarrhea-3",
        toilet=" ".join(drawn),
        reward="score",
    )
    refused = ask(1, "smell")
    for value in (5, 3):
        table.play(ask(1, "person"), attack(value), refused, refused)
    for _ in range(4):
        table.play(DRAW, refused)
    table.play(DRAW)
    assert table.game.returns == (18 + 14 - 5 - 3, 0)
    table.play(refused, DRAW)
    assert table.game.rewards == (-2, 0)
    assert table.game.result().scores == (22, 0)
    assert table.game.returns == (22, 0)


def test_a_score_is_never_negative():
    table = Table(JUNK, ARMED, toilet="person-1", reward="score")
    table.play(ask(1, "smell"), attack(5))
    assert table.game.returns == (-5, 0)
    table.play(DRAW)
    assert table.game.rewards == (5, 0)
    assert table.game.result().scores == (0, 0)
    assert table.game.result().winners == (0, 1)


@every_table_size
def test_a_tie_goes_to_the_seat_with_most_stories(num_players):
    hands = [story(2, 2, 2, 2, 2)] * (num_players - 1) + [story(1, 1, 1, 1, 1)]
    table = Table(*hands, toilet=story(1, 1, 1, 1, 1))
    for _ in range(5):
        table.play(*[ask(1, "smell")] * (num_players - 1), DRAW)
    assert table.game.result().scores == (10,) * num_players
    assert table.game.result().winners == (num_players - 1,)


def test_more_points_beat_more_stories():
    table = Table(story(3, 2, 2, 2, 2), story(1, 1, 1, 1, 1), toilet=story(1, 1, 1, 1, 1))
    table.play(*[ask(1, "smell"), DRAW] * 5)
    assert table.game.result().scores == (11, 10)
    assert table.game.result().winners == (0,)


def test_a_story_breaks_a_tie_at_the_floor():
    table = Table(story(1, 1, 1, 1, 1), JUNK, toilet="diarrhea-5 person-1 diarrhea-5")
    table.play(DRAW, DRAW, DRAW)
    assert table.game.result().scores == (0, 0)
    assert table.game.result().winners == (0,)


@pytest.mark.parametrize(
    ("values", "winners", "rewards"),
    [
        ((1, 2), (1,), (-1, 1)),
        ((2, 2), (0, 1), (0, 0)),
        ((1, 2, 3), (2,), (-1 / 2, -1 / 2, 1)),
        ((3, 1, 3), (0, 2), (1 / 2, -1, 1 / 2)),
        ((2, 2, 2), (0, 1, 2), (0, 0, 0)),
        ((1, 4, 3, 3), (1,), (-1 / 3, 1, -1 / 3, -1 / 3)),
        ((1, 4, 2, 4), (1, 3), (-1 / 2, 1 / 2, -1 / 2, 1 / 2)),
        ((4, 4, 1, 4), (0, 1, 3), (1 / 3, 1 / 3, -1, 1 / 3)),
        ((2, 2, 2, 2), (0, 1, 2, 3), (0, 0, 0, 0)),
    ],
)
def test_seats_equal_in_points_and_stories_share_the_win(values, winners, rewards):
    table = Table(*(story(value, 1, 1, 1, 1) for value in values), toilet="person-1")
    table.play(DRAW)
    assert table.game.result().winners == winners
    assert table.game.rewards == pytest.approx(rewards)


def test_playing_on_lasts_until_the_hands_lack_a_category():
    table = Table(NEEDS_SMELL, ARMED, toilet="person-1", ending="play_on")
    table.play(DRAW, DRAW)
    assert table.seen("hand_sizes") == [6, 5, 0, 0]
    table.play(ask(1, "smell"), give(1))
    assert table.game.done
    assert table.game.result().scores == (6, 0)
    assert not table.game.result().truncated


def test_playing_on_waits_for_the_toilet_to_empty():
    table = Table(JUNK, JUNK, toilet="size-1 size-1", ending="play_on")
    table.play(DRAW)
    assert not table.game.done
    table.play(DRAW)
    assert table.game.done


@pytest.mark.parametrize(("reward", "rewards"), [("win", (0, 0)), ("score", (10, 0))])
def test_truncation_pays_dense_points_but_no_final_reward(reward, rewards):
    table = Table(NEEDS_SMELL, ARMED, toilet="smell-5 size-1", max_cycles=1, reward=reward)
    table.play(DRAW)
    result = table.game.result()
    assert (result.truncated, result.scores, result.winners) == (True, (10, 0), (0,))
    assert table.game.rewards == rewards
    assert table.game.to_move == ()


def test_a_truncated_result_counts_diarrhea_in_hand_but_the_return_does_not():
    table = Table(
        story(1, 1, 1, 1, 1), JUNK, toilet="diarrhea-2 size-1", max_cycles=1, reward="score"
    )
    table.play(DRAW)
    assert table.game.result().scores == (3, 0)
    assert table.game.returns == (5, 0)


def test_the_limit_counts_neither_gifts_nor_skipped_turns():
    table = Table(JUNK, ARMED, max_cycles=3)
    table.play(ask(1, "size"), give(2), ask(1, "smell"), attack(2), DRAW)
    assert not table.game.done
    table.play(DRAW)
    assert table.game.result().truncated


def test_a_table_that_never_draws_is_cut_short_after_a_thousand_turns():
    table = Table(JUNK, JUNK)
    table.play(*[ask(1, "smell")] * 999)
    assert not table.game.done
    table.play(ask(1, "smell"))
    assert table.game.result().truncated


def test_no_limit_means_no_limit():
    table = Table(JUNK, JUNK, max_cycles=None)
    table.play(*[ask(1, "smell")] * 1500)
    assert not table.game.done


def test_ending_by_the_rules_on_the_last_allowed_turn_terminates():
    table = Table(NEEDS_SMELL, JUNK, toilet="smell-5", max_cycles=1)
    table.play(DRAW)
    assert not table.game.result().truncated
    assert table.game.rewards == (1, -1)


@pytest.mark.filterwarnings("ignore:.*mask")
@pytest.mark.parametrize(("reward", "returns"), [("win", (-1, 0.5, 0.5)), ("score", (-1, 5, 0))])
def test_a_leader_that_forfeits_loses(reward, returns):
    hands = story(5, 5, 5, 5, 5), story(1, 1, 1, 1, 1), JUNK
    table = Table(*hands, illegal_action="forfeit", reward=reward)
    table.play(DRAW, DRAW, DRAW, give(1))
    assert table.game.result().winners == (1, 2)
    assert table.game.returns == returns


def test_leaving_out_the_memory_gives_a_prefix_of_the_observation():
    full, strict = Table(JUNK, ARMED), Table(JUNK, ARMED, memory=False)
    for table in (full, strict):
        table.play(ask(1, "size"), give(2), ask(1, "smell"))
    long, short = full.game.observe(1)[0], strict.game.observe(1)[0]
    assert len(short) < len(long)
    assert np.array_equal(short, long[: len(short)])
