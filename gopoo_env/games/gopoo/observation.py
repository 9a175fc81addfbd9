"""What a Go Poo! seat sees."""

from gopoo_env.engine.bits import (
    copy_by_seat,
    copy_padded,
    copy_run,
    flag_seat,
    flag_seated,
    flags_padded,
    one_hot_padded,
    rows_by_seat_padded,
    spread_by_seat,
)
from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.engine.record import seat_after
from gopoo_env.games.gopoo.cards import CATEGORIES, KINDS
from gopoo_env.games.gopoo.memory import TALLY_LIMIT
from gopoo_env.games.gopoo.state import State
from gopoo_env.games.layout import Field, Layout

VISIBLE = Layout(
    Field("hand", (6, 5), "my copies, by category and points", "most copies"),
    Field("held", (6,), "my cards in each category", "largest category"),
    Field("holds", (5,), "flags: the story categories that I hold"),
    Field("hand_sizes", (4,), "cards in each hand", "cards"),
    Field("story_counts", (4,), "stories laid down", "smallest category"),
    Field("story_points", (4,), "their points", "story points"),
    Field("diarrhea_points", (4,), "diarrhea received, as a positive sum", "diarrhea points"),
    Field("face_up", (6, 5), "the cards shown in stories and attacks", "most copies"),
    Field("toilet", (), "cards left to draw", "cards"),
    Field("seated", (4,), "flags: the seats in use"),
    Field("on_turn", (4,), "whose turn it is; the asker's, during an answer"),
    Field("skipping", (4,), "flags: who will miss a turn"),
    Field("asked_category", (5,), "what was asked for, while an answer is awaited"),
    Field("asked_seat", (4,), "who must answer"),
    Field("asked", (4, 5), "flags: the (seat, category) pairs asked in this turn"),
)
FULL = Layout(
    *VISIBLE.fields,
    Field("at_least", (4, 5), "public lower bounds on cards, by category", "largest category"),
    Field("at_most", (4, 5), "public upper bounds", "largest category"),
    Field("recent_asks", (4, 5), "flags: what each seat asked for in its latest turn"),
    Field("asks", (4,), "asks made in this game, counted up to 15", TALLY_LIMIT),
    Field("gifts", (4,), "cards given, up to 15", TALLY_LIMIT),
    Field("attacks", (4,), "attacks made, up to 15", TALLY_LIMIT),
    Field("fresh_cards", (4,), "cards dealt or drawn since its last gift, up to 15", TALLY_LIMIT),
)


def state_layout(deck_size: int) -> Layout:
    return Layout(
        *FULL.fields,
        Field("other_hands", (3, 6, 5), "the other seats' hands, clockwise", "most copies"),
        Field("toilet_cards", (deck_size,), "the Toilet from the top: 1 + card, then 0", KINDS),
    )


HAND = FULL.start("hand")
HELD = FULL.start("held")
HOLDS = FULL.start("holds")
HAND_SIZES = FULL.start("hand_sizes")
STORY_COUNTS = FULL.start("story_counts")
STORY_POINTS = FULL.start("story_points")
DIARRHEA_POINTS = FULL.start("diarrhea_points")
FACE_UP = FULL.start("face_up")
TOILET = FULL.start("toilet")
SEATED = FULL.start("seated")
ON_TURN = FULL.start("on_turn")
SKIPPING = FULL.start("skipping")
ASKED_CATEGORY = FULL.start("asked_category")
ASKED_SEAT = FULL.start("asked_seat")
ASKED = FULL.start("asked")
AT_LEAST = FULL.start("at_least")
AT_MOST = FULL.start("at_most")
RECENT_ASKS = FULL.start("recent_asks")
ASKS = FULL.start("asks")
GIFTS = FULL.start("gifts")
ATTACKS = FULL.start("attacks")
FRESH_CARDS = FULL.start("fresh_cards")
OTHER_HANDS = state_layout(0).start("other_hands")
TOILET_CARDS = state_layout(0).start("toilet_cards")

ALL_CATEGORIES = CATEGORIES + 1


@rule
def observe(state: State, seat: int, observation: Counts) -> None:
    """Writes the fields in layout order, so that each overwrites the previous one's padding."""
    players, asked_category = int(state["num_players"]), int(state["asked_category"])
    asked_seat = int(state["mover"]) | asked_category >> 7  # NOBODY if no answer is awaited
    copy_padded(observation, HAND, state["hand"][seat], KINDS)
    copy_padded(observation, HELD, state["held"][seat], ALL_CATEGORIES)
    flags_padded(observation, HOLDS, state["held"][seat], CATEGORIES)
    copy_by_seat(observation, HAND_SIZES, state["hand_sizes"], seat, players)
    copy_by_seat(observation, STORY_COUNTS, state["story_counts"], seat, players)
    copy_by_seat(observation, STORY_POINTS, state["story_points"], seat, players)
    copy_by_seat(observation, DIARRHEA_POINTS, state["diarrhea_points"], seat, players)
    copy_padded(observation, FACE_UP, state["face_up"], KINDS)
    observation[TOILET] = state["toilet"]
    flag_seated(observation, SEATED, players)
    flag_seat(observation, ON_TURN, int(state["on_turn"]), seat, players)
    copy_by_seat(observation, SKIPPING, state["skipping"], seat, players)
    one_hot_padded(observation, ASKED_CATEGORY, asked_category, CATEGORIES)
    flag_seat(observation, ASKED_SEAT, asked_seat, seat, players)
    spread_by_seat(observation, ASKED, state["asked"], seat, players, CATEGORIES)

    rows_by_seat_padded(observation, AT_LEAST, state["at_least"], seat, players, CATEGORIES)
    rows_by_seat_padded(observation, AT_MOST, state["at_most"], seat, players, CATEGORIES)
    spread_by_seat(observation, RECENT_ASKS, state["recent_asks"], seat, players, CATEGORIES)
    copy_by_seat(observation, ASKS, state["asks"], seat, players)
    copy_by_seat(observation, GIFTS, state["gifts"], seat, players)
    copy_by_seat(observation, ATTACKS, state["attacks"], seat, players)
    copy_by_seat(observation, FRESH_CARDS, state["fresh_cards"], seat, players)


@rule
def observe_hidden(state: State, seat: int, observation: Counts) -> None:
    for steps in range(1, state["num_players"]):
        hand = state["hand"][seat_after(state, seat, steps)]
        copy_run(observation, OTHER_HANDS + KINDS * (steps - 1), hand, KINDS)
    top = int(state["deck_size"]) - int(state["toilet"])
    for depth in range(state["toilet"]):
        observation[TOILET_CARDS + depth] = 1 + state["deck"][top + depth]
