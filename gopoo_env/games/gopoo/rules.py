"""The rules of Go Poo!: the turn, the moves, stories, the end and the score.

`dealing` sets the game up. Each `remember_` call notes what onlookers learn, and affects no play.
"""

from gopoo_env.engine.bits import as_index
from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.record import LIVE, NOBODY, SEATS, TERMINATED, seat_after
from gopoo_env.games.gopoo.cards import ATTACK, CATEGORIES, DIARRHEA, DRAW, GIVE, VALUES
from gopoo_env.games.gopoo.hands import add_card, best_card, fewest_held, remove_card, top_of_toilet
from gopoo_env.games.gopoo.memory import (
    remember_ask,
    remember_attack,
    remember_draw,
    remember_gift,
    remember_gift_finished_story,
    remember_story,
)
from gopoo_env.games.gopoo.numbering import (
    attack_card,
    card_of,
    category_asked,
    first_ask,
    gift_card,
    is_ask,
    is_gift,
    points_of,
    steps_to_asked,
)
from gopoo_env.games.gopoo.state import State

# The turn.


@rule
def play(table: State) -> None:
    """The seat on turn draws or asks. An asked seat that holds the category gives or attacks."""
    action = as_index(table["choices"][0])
    if action == DRAW:
        turn_over = draw(table)
    elif is_ask(action):
        turn_over = ask(table, steps_to_asked(action), category_asked(action))
    elif is_gift(action):
        turn_over = give(table, gift_card(action, as_index(table["asked_category"])))
    else:
        turn_over = attack(table, attack_card(action))
    if game_is_over(table):
        table["status"] = TERMINATED
    if turn_over and table["status"] == LIVE:
        pass_turn(table)


@rule
def draw(table: State) -> bool:
    """Like each of the four moves, it says whether it ends the turn."""
    if table["toilet"] > 0:  # otherwise it is a pass
        seat = as_index(table["on_turn"])
        add_card(table, seat, top_of_toilet(table))
        table["toilet"] -= 1
        remember_draw(table, seat)
        lay_story(table, seat)
    return True


@rule
def ask(table: State, steps: int, category: int) -> bool:
    asker = as_index(table["on_turn"])
    asked = seat_after(table, asker, steps)
    holds = table["held"][asked, category] > 0
    table["asked"][asked] |= 1 << category
    remember_ask(table, asker, asked, category, holds)
    if holds:
        table["mover"] = asked
        table["asked_category"] = category
    return not holds


@rule
def give(table: State, card: int) -> bool:
    giver, asker = as_index(table["mover"]), as_index(table["on_turn"])
    category = as_index(table["asked_category"])
    remove_card(table, giver, card)
    add_card(table, asker, card)
    remember_gift(table, giver, asker, category)
    if lay_story(table, asker):
        remember_gift_finished_story(table, asker, category)
    table["mover"] = asker
    table["asked_category"] = NOBODY
    return False


@rule
def attack(table: State, card: int) -> bool:
    attacker, asker = as_index(table["mover"]), as_index(table["on_turn"])
    lay_face_up(table, attacker, card)
    table["diarrhea_points"][asker] += points_of(card)
    table["skipping"][asker] = 1
    table["asked_category"] = NOBODY
    remember_attack(table, attacker)
    return True


@rule
def pass_turn(table: State) -> None:
    """Clockwise, past the seats that were attacked."""
    table["cycles"] += 1
    for seat in range(SEATS):
        table["asked"][seat] = 0
    seat = seat_after(table, as_index(table["on_turn"]), 1)
    while table["skipping"][seat]:
        table["skipping"][seat] = 0
        seat = seat_after(table, seat, 1)
    table["on_turn"] = table["mover"] = seat
    table["recent_asks"][seat] = 0


# What a seat may do, as a bit for each action.


@rule
def mover_count(table: State) -> int:
    return 1


@rule
def legal_bits(table: State, seat: int) -> int:
    if table["asked_category"] == NOBODY:
        return legal_turns(table, seat)
    return legal_answers(table, as_index(seat), as_index(table["asked_category"]))


@rule
def legal_turns(table: State, seat: int) -> int:
    """A draw, or any ask that this turn has not made yet."""
    spent = 0
    if not table["repeat_asks"]:
        for steps in range(
            1, SEATS
        ):  # a constant length unrolls; the extra seats are cut off below
            spent |= int(table["asked"][seat_after(table, seat, steps)]) << first_ask(steps)
    draw_and_asks = (1 << first_ask(int(table["num_players"]))) - 1
    return draw_and_asks & ~spent


@rule
def legal_answers(table: State, seat: int, category: int) -> int:
    """Any card of that category, or any diarrhea."""
    legal = 0
    for points in range(1, VALUES + 1):
        legal |= int(table["hand"][seat, card_of(category, points)] > 0) << (GIVE + points)
        legal |= int(table["hand"][seat, card_of(DIARRHEA, points)] > 0) << (ATTACK + points)
    return legal


# Stories.


@rule
def lay_story(table: State, seat: int) -> bool:
    """Lays down the best card of each category, if the hand has all five."""
    if fewest_held(table, seat) == 0:
        return False
    for category in range(CATEGORIES):
        card = best_card(table, seat, category)
        lay_face_up(table, seat, card)
        table["story_points"][seat] += points_of(card)
    table["story_counts"][seat] += 1
    remember_story(table, seat)
    return True


@rule
def lay_face_up(table: State, seat: int, card: int) -> None:
    remove_card(table, seat, card)
    table["face_up"][card] += 1


# The end, and the score.


@rule
def game_is_over(table: State) -> bool:
    return table["toilet"] == 0 and not (table["play_on"] != 0 and story_is_possible(table))


@rule
def story_is_possible(table: State) -> bool:
    for category in range(CATEGORIES):
        in_hands = 0
        for seat in range(table["num_players"]):
            in_hands += table["held"][seat, category]
        if in_hands == 0:
            return False
    return True


@rule
def score(table: State, seat: int) -> int:
    total = face_up_points(table, seat)
    for points in range(1, VALUES + 1):
        total -= points * int(table["hand"][seat, card_of(DIARRHEA, points)])
    return max(total, 0)


@rule
def winner_bits(table: State) -> int:
    """The highest score, then the most stories, then shared."""
    best, winners = -1, 0
    for seat in range(table["num_players"]):
        # One number, as the CUDA compiler cannot order tuples. There are under 100 stories.
        rank = 100 * int(table["scores"][seat]) + int(table["story_counts"][seat])
        if rank > best:
            best, winners = rank, 0
        if rank == best:
            winners |= 1 << seat
    return winners


@rule
def dense_points(table: State, seat: int) -> int:
    return table["scores"][seat] if table["status"] == TERMINATED else face_up_points(table, seat)


@rule
def forfeit(table: State, seat: int) -> int:
    return -1  # below any score that playing on could give


@rule
def face_up_points(table: State, seat: int) -> int:
    return int(table["story_points"][seat]) - int(table["diarrhea_points"][seat])
