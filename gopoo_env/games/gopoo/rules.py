"""The rules of Go Poo!: the deal, the turn, stories, the end and the score.

The Toilet is the draw pile, and a story is a set of one card from each of the five categories. Each
`remember_` call updates the observation's memory fields, and does not affect play.
"""

from gopoo_env.engine.bits import as_index
from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.random_streams import DEAL, open_stream, shuffle
from gopoo_env.engine.record import LIVE, NOBODY, SEATS, TERMINATED, seat_after
from gopoo_env.games.gopoo.cards import (
    ATTACK,
    CATEGORIES,
    DIARRHEA,
    DRAW,
    GIVE,
    HAND_SIZE,
    KINDS,
    VALUES,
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
from gopoo_env.games.gopoo.memory import (
    remember_ask,
    remember_attack,
    remember_deal,
    remember_draw,
    remember_gift,
    remember_gift_finished_story,
    remember_story,
)
from gopoo_env.games.gopoo.state import (
    State,
    add_card,
    best_card,
    empty_hand,
    fewest_held,
    remove_card,
    top_of_toilet,
)

# The deal.


@rule
def open_game(state: State) -> None:
    sort_deck(state)  # so that the deal depends on the seed alone, and not on the last game
    shuffle(state["deck"], 0, int(state["deck_size"]), open_stream(state["seed"], DEAL, 0))
    state["deals"] = 1
    deal(state)


@rule
def deal(state: State) -> None:
    for card in range(KINDS):
        state["face_up"][card] = 0
    for seat in range(int(state["num_players"])):
        empty_hand(state, seat)
        state["hand_sizes"][seat] = state["skipping"][seat] = state["asked"][seat] = 0
        state["story_counts"][seat] = state["story_points"][seat] = 0
        state["diarrhea_points"][seat] = 0
        remember_deal(state, seat)
        for place in range(HAND_SIZE * seat, HAND_SIZE * (seat + 1)):
            add_card(state, seat, int(state["deck"][place]))
        lay_story(state, seat)
    state["toilet"] = state["deck_size"] - HAND_SIZE * state["num_players"]
    state["on_turn"] = state["mover"] = 0
    state["asked_category"] = NOBODY


@rule
def sort_deck(state: State) -> None:
    copies = state["face_up"]  # borrowed, as a rule cannot allocate; `deal` clears it
    for card in range(KINDS):
        copies[card] = 0
    for place in range(state["deck_size"]):
        copies[state["deck"][place]] += 1
    place = 0
    for card in range(KINDS):
        for _ in range(copies[card]):
            state["deck"][place] = card
            place += 1


# The turn.


@rule
def play(state: State) -> None:
    """The seat on turn draws or asks. An asked seat that holds the category gives or attacks."""
    action = as_index(state["choices"][0])
    if action == DRAW:
        turn_over = draw(state)
    elif is_ask(action):
        turn_over = ask(state, steps_to_asked(action), category_asked(action))
    elif is_gift(action):
        turn_over = give(state, gift_card(action, as_index(state["asked_category"])))
    else:
        turn_over = attack(state, attack_card(action))
    if game_is_over(state):
        state["status"] = TERMINATED
    if turn_over and state["status"] == LIVE:
        pass_turn(state)


@rule
def draw(state: State) -> bool:
    """Returns whether the turn ends, as `ask`, `give` and `attack` do."""
    if state["toilet"] > 0:  # otherwise it is a pass
        seat = as_index(state["on_turn"])
        add_card(state, seat, top_of_toilet(state))
        state["toilet"] -= 1
        remember_draw(state, seat)
        lay_story(state, seat)
    return True


@rule
def ask(state: State, steps: int, category: int) -> bool:
    asker = as_index(state["on_turn"])
    asked = seat_after(state, asker, steps)
    holds = state["held"][asked, category] > 0
    state["asked"][asked] |= 1 << category
    remember_ask(state, asker, asked, category, holds)
    if holds:
        state["mover"] = asked
        state["asked_category"] = category
    return not holds


@rule
def give(state: State, card: int) -> bool:
    giver, asker = as_index(state["mover"]), as_index(state["on_turn"])
    category = as_index(state["asked_category"])
    remove_card(state, giver, card)
    add_card(state, asker, card)
    remember_gift(state, giver, asker, category)
    if lay_story(state, asker):
        remember_gift_finished_story(state, asker, category)
    state["mover"] = asker
    state["asked_category"] = NOBODY
    return False


@rule
def attack(state: State, card: int) -> bool:
    attacker, asker = as_index(state["mover"]), as_index(state["on_turn"])
    lay_face_up(state, attacker, card)
    state["diarrhea_points"][asker] += points_of(card)
    state["skipping"][asker] = 1
    state["asked_category"] = NOBODY
    remember_attack(state, attacker)
    return True


@rule
def pass_turn(state: State) -> None:
    """Clockwise, past the seats that were attacked."""
    state["cycles"] += 1
    for seat in range(SEATS):
        state["asked"][seat] = 0
    seat = seat_after(state, as_index(state["on_turn"]), 1)
    while state["skipping"][seat]:
        state["skipping"][seat] = 0
        seat = seat_after(state, seat, 1)
    state["on_turn"] = state["mover"] = seat
    state["recent_asks"][seat] = 0


# What a seat may do, as a bit for each action.


@rule
def mover_count(state: State) -> int:
    return 1


@rule
def legal_bits(state: State, seat: int) -> int:
    if state["asked_category"] == NOBODY:
        return legal_turns(state, seat)
    return legal_answers(state, as_index(seat), as_index(state["asked_category"]))


@rule
def legal_turns(state: State, seat: int) -> int:
    """A draw, or any ask that this turn has not made yet."""
    spent = 0
    if not state["repeat_asks"]:
        for steps in range(1, SEATS):  # a constant length unrolls; unused seats are masked below
            spent |= int(state["asked"][seat_after(state, seat, steps)]) << first_ask(steps)
    draw_and_asks = (1 << first_ask(int(state["num_players"]))) - 1
    return draw_and_asks & ~spent


@rule
def legal_answers(state: State, seat: int, category: int) -> int:
    """Any card of that category, or any diarrhea."""
    legal = 0
    for points in range(1, VALUES + 1):
        legal |= int(state["hand"][seat, card_of(category, points)] > 0) << (GIVE + points)
        legal |= int(state["hand"][seat, card_of(DIARRHEA, points)] > 0) << (ATTACK + points)
    return legal


# Stories.


@rule
def lay_story(state: State, seat: int) -> bool:
    """Lays down the best card of each category, if the hand has all five."""
    if fewest_held(state, seat) == 0:
        return False
    for category in range(CATEGORIES):
        card = best_card(state, seat, category)
        lay_face_up(state, seat, card)
        state["story_points"][seat] += points_of(card)
    state["story_counts"][seat] += 1
    remember_story(state, seat)
    return True


@rule
def lay_face_up(state: State, seat: int, card: int) -> None:
    remove_card(state, seat, card)
    state["face_up"][card] += 1


# The end, and the score.


@rule
def game_is_over(state: State) -> bool:
    return state["toilet"] == 0 and not (state["play_on"] != 0 and story_is_possible(state))


@rule
def story_is_possible(state: State) -> bool:
    for category in range(CATEGORIES):
        in_hands = 0
        for seat in range(state["num_players"]):
            in_hands += state["held"][seat, category]
        if in_hands == 0:
            return False
    return True


@rule
def score(state: State, seat: int) -> int:
    total = face_up_points(state, seat)
    for points in range(1, VALUES + 1):
        total -= points * int(state["hand"][seat, card_of(DIARRHEA, points)])
    return max(total, 0)


@rule
def winner_bits(state: State) -> int:
    """The highest score, then the most stories, then shared."""
    best, winners = -1, 0
    for seat in range(state["num_players"]):
        # One number, as the CUDA compiler cannot order tuples. There are under 100 stories.
        rank = 100 * int(state["scores"][seat]) + int(state["story_counts"][seat])
        if rank > best:
            best, winners = rank, 0
        if rank == best:
            winners |= 1 << seat
    return winners


@rule
def dense_points(state: State, seat: int) -> int:
    return state["scores"][seat] if state["status"] == TERMINATED else face_up_points(state, seat)


@rule
def forfeit(state: State, seat: int) -> int:
    return -1  # below any score that playing on could give


@rule
def face_up_points(state: State, seat: int) -> int:
    return int(state["story_points"][seat]) - int(state["diarrhea_points"][seat])
