"""What a Poopyhead seat sees."""

from gopoo_env.engine.bits import (
    copy_by_seat,
    copy_padded,
    copy_run,
    flag_seat,
    flag_seated,
    one_hot_padded,
)
from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.engine.record import SEATS, seat_after
from gopoo_env.games.layout import Field, Layout
from gopoo_env.games.poopyhead.cards import HAND_SIZE, KINDS, PATIENCE
from gopoo_env.games.poopyhead.cards import WINDOW as WINDOW_TICKS
from gopoo_env.games.poopyhead.state import State

FULL = Layout(
    Field("hand", (4, 3), "my copies, by symbol and colour", SEATS),
    Field("played", (4, 3), "the copies on this round's pile", SEATS),
    Field("top", (4, 3), "the top card; all zeros on an empty pile"),
    Field("hand_sizes", (4,), "cards in each hand", HAND_SIZE),
    Field("piles", (4,), "poop piles on each head", "rounds"),
    Field("seated", (4,), "flags: the seats in use"),
    Field("caller", (4,), 'who called "No more possible!", while the window is open'),
    Field("rounds_left", (), "rounds to go, counting this one", "rounds"),
    Field("window", (), "ticks left to answer the call", WINDOW_TICKS),
    Field("quiet", (), "ticks in a row in which nobody moved", PATIENCE),
)
STATE = Layout(
    *FULL.fields, Field("other_hands", (3, 4, 3), "the other seats' hands, clockwise", SEATS)
)

HAND = FULL.start("hand")
PLAYED = FULL.start("played")
TOP = FULL.start("top")
HAND_SIZES = FULL.start("hand_sizes")
PILES = FULL.start("piles")
SEATED = FULL.start("seated")
CALLER = FULL.start("caller")
ROUNDS_LEFT = FULL.start("rounds_left")
WINDOW = FULL.start("window")
QUIET = FULL.start("quiet")
OTHER_HANDS = STATE.start("other_hands")


@rule
def observe(state: State, seat: int, observation: Counts) -> None:
    """Writes the fields in layout order, so that each overwrites the previous one's padding."""
    players = int(state["num_players"])
    copy_padded(observation, HAND, state["hand"][seat], KINDS)
    copy_padded(observation, PLAYED, state["played"], KINDS)
    one_hot_padded(observation, TOP, int(state["top"]), KINDS)
    copy_by_seat(observation, HAND_SIZES, state["hand_sizes"], seat, players)
    copy_by_seat(observation, PILES, state["piles"], seat, players)
    flag_seated(observation, SEATED, players)
    flag_seat(observation, CALLER, int(state["caller"]), seat, players)
    observation[ROUNDS_LEFT] = state["rounds_left"]
    observation[WINDOW] = state["window"]
    observation[QUIET] = state["quiet"]


@rule
def observe_hidden(state: State, seat: int, observation: Counts) -> None:
    for steps in range(1, state["num_players"]):
        hand = state["hand"][seat_after(state, seat, steps)]
        copy_run(observation, OTHER_HANDS + KINDS * (steps - 1), hand, KINDS)
