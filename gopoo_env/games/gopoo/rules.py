"""The rules of Go Poo!."""

from gopoo_env.engine.jit.decorators import Table, rule
from gopoo_env.engine.random_streams import DEAL, open_stream, shuffle
from gopoo_env.engine.record import LIVE, NOBODY, SEATS, TERMINATED, seat_after
from gopoo_env.games.gopoo.cards import (
    ASK,
    ATTACK,
    CATEGORIES,
    DIARRHEA,
    DRAW,
    GIVE,
    HAND_SIZE,
    KINDS,
    VALUES,
)
from gopoo_env.games.gopoo.memory import (
    remember_ask,
    remember_deal,
    remember_draw,
    remember_gift,
    remember_gift_finished_story,
    remember_story,
    tally,
)

EVERY_CATEGORY = 0b11111


@rule
def mover_count(table: Table) -> int:
    return 1


@rule
def open_game(table: Table) -> None:
    # Sort the deck first, counting in `face_up`, so that the deal depends on the seed alone.
    for card in range(KINDS):
        table["face_up"][card] = 0
    for place in range(table["deck_size"]):
        table["face_up"][table["deck"][place]] += 1
    place = 0
    for card in range(KINDS):
        for _ in range(table["face_up"][card]):
            table["deck"][place] = card
            place += 1
    shuffle(table["deck"], 0, place, open_stream(table["seed"], DEAL, 0))
    table["deals"] = 1
    deal(table)


@rule
def deal(table: Table) -> None:
    for card in range(KINDS):
        table["face_up"][card] = 0
    for seat in range(table["num_players"]):
        empty_hand(table, seat)
        table["hand_sizes"][seat] = table["skipping"][seat] = table["asked"][seat] = 0
        table["story_counts"][seat] = table["story_points"][seat] = 0
        table["diarrhea_points"][seat] = 0
        remember_deal(table, seat)
        for place in range(HAND_SIZE * seat, HAND_SIZE * (seat + 1)):
            move_card(table, seat, int(table["deck"][place]), 1)
        lay_story(table, seat)
    table["toilet"] = table["deck_size"] - HAND_SIZE * table["num_players"]
    table["on_turn"] = table["mover"] = 0
    table["asked_category"] = NOBODY


@rule
def legal_bits(table: Table, seat: int) -> int:
    category = int(table["asked_category"])
    if category == NOBODY:
        legal = 1 << DRAW
        for steps in range(1, table["num_players"]):
            spent = (
                0 if table["repeat_asks"] else int(table["asked"][seat_after(table, seat, steps)])
            )
            legal |= (EVERY_CATEGORY - spent) << ASK + CATEGORIES * (steps - 1)
        return legal
    legal = 0
    for points in range(1, VALUES + 1):
        legal |= int(table["hand"][seat, card_of(category, points)] > 0) << GIVE + points
        legal |= int(table["hand"][seat, card_of(DIARRHEA, points)] > 0) << ATTACK + points
    return legal


@rule
def play(table: Table) -> None:
    action = int(table["choices"][0])
    if action == DRAW:
        turn_over = draw(table)
    elif action <= GIVE:
        turn_over = ask(table, (action - ASK) // CATEGORIES + 1, (action - ASK) % CATEGORIES)
    elif action <= GIVE + VALUES:
        turn_over = give(table, action - GIVE)
    else:
        turn_over = attack(table, action - ATTACK)
    if table["toilet"] == 0 and not (table["play_on"] and story_is_possible(table)):
        table["status"] = TERMINATED
    if turn_over and table["status"] == LIVE:
        pass_turn(table)


# Each of the four moves says whether it ends the turn.


@rule
def draw(table: Table) -> bool:
    if table["toilet"] > 0:  # otherwise it is a pass
        seat = int(table["on_turn"])
        move_card(table, seat, int(table["deck"][table["deck_size"] - table["toilet"]]), 1)
        table["toilet"] -= 1
        remember_draw(table, seat)
        lay_story(table, seat)
    return True


@rule
def ask(table: Table, steps: int, category: int) -> bool:
    asker = int(table["on_turn"])
    asked = seat_after(table, asker, steps)
    holds = table["held"][asked, category] > 0
    table["asked"][asked] |= 1 << category
    remember_ask(table, asker, asked, category, holds)
    if holds:
        table["mover"] = asked
        table["asked_category"] = category
    return not holds


@rule
def give(table: Table, points: int) -> bool:
    giver, asker = int(table["mover"]), int(table["on_turn"])
    category = int(table["asked_category"])
    move_card(table, giver, card_of(category, points), -1)
    move_card(table, asker, card_of(category, points), 1)
    remember_gift(table, giver, asker, category)
    if lay_story(table, asker):
        remember_gift_finished_story(table, asker, category)
    table["mover"] = asker
    table["asked_category"] = NOBODY
    return False


@rule
def attack(table: Table, points: int) -> bool:
    attacker, asker = int(table["mover"]), int(table["on_turn"])
    move_card(table, attacker, card_of(DIARRHEA, points), -1)
    table["face_up"][card_of(DIARRHEA, points)] += 1
    table["diarrhea_points"][asker] += points
    table["skipping"][asker] = 1
    table["asked_category"] = NOBODY
    tally(table["attacks"], attacker)
    return True


@rule
def pass_turn(table: Table) -> None:
    table["cycles"] += 1
    for seat in range(SEATS):
        table["asked"][seat] = 0
    seat = seat_after(table, int(table["on_turn"]), 1)
    while table["skipping"][seat]:
        table["skipping"][seat] = 0
        seat = seat_after(table, seat, 1)
    table["on_turn"] = table["mover"] = seat
    table["recent_asks"][seat] = 0


@rule
def lay_story(table: Table, seat: int) -> bool:
    """Lays down the best card of each category, if the hand has all five."""
    if fewest_held(table, seat) == 0:
        return False
    for category in range(CATEGORIES):
        card = best_card(table, seat, category)
        move_card(table, seat, card, -1)
        table["face_up"][card] += 1
        table["story_points"][seat] += card - card_of(category, 0)
    table["story_counts"][seat] += 1
    remember_story(table, seat)
    return True


@rule
def story_is_possible(table: Table) -> bool:
    for category in range(CATEGORIES):
        in_hands = 0
        for seat in range(table["num_players"]):
            in_hands += table["held"][seat, category]
        if in_hands == 0:
            return False
    return True


@rule
def score(table: Table, seat: int) -> int:
    total = face_up_points(table, seat)
    for points in range(1, VALUES + 1):
        total -= points * int(table["hand"][seat, card_of(DIARRHEA, points)])
    return max(total, 0)


@rule
def winner_bits(table: Table) -> int:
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
def dense_points(table: Table, seat: int) -> int:
    return table["scores"][seat] if table["status"] == TERMINATED else face_up_points(table, seat)


@rule
def forfeit(table: Table, seat: int) -> int:
    return -1  # below any score that playing on could give


@rule
def face_up_points(table: Table, seat: int) -> int:
    return int(table["story_points"][seat]) - int(table["diarrhea_points"][seat])


@rule
def card_of(category: int, points: int) -> int:
    return VALUES * category + points - 1


@rule
def best_card(table: Table, seat: int, category: int) -> int:
    """In a category that the seat holds."""
    card = card_of(category, VALUES)
    while table["hand"][seat, card] == 0:
        card -= 1
    return card


@rule
def fewest_held(table: Table, seat: int) -> int:
    fewest = table["held"][seat, 0]
    for category in range(1, CATEGORIES):
        fewest = min(fewest, table["held"][seat, category])
    return fewest


@rule
def move_card(table: Table, seat: int, card: int, change: int) -> None:
    """Puts a card into a hand (+1) or takes it out (-1)."""
    table["hand"][seat, card] += change
    table["held"][seat, card // VALUES] += change
    table["hand_sizes"][seat] += change


@rule
def empty_hand(table: Table, seat: int) -> None:
    """Removes the cards, and leaves the public hand size alone."""
    for card in range(KINDS):
        table["hand"][seat, card] = 0
    for category in range(CATEGORIES + 1):
        table["held"][seat, category] = 0
