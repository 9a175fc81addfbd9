"""What each of `canonical_form`'s features is. The docs' tables are made from this."""

from gopoo_env.games.features.layout import FeatureLayout
from gopoo_env.games.layout import Field
from gopoo_env.games.poopyhead.cards import KINDS

LAYOUT = FeatureLayout(
    KINDS,
    group=[
        Field("holds", (), "flag: I hold this kind of card"),
        Field("held", (), "my copies of it, ÷ 2"),
        Field("others_hold", (), "flag: another seat holds it"),
        Field("others_held", (), "the other seats' copies, ÷ 2"),
        Field("i_follow", (), "flag: I could follow it"),
        Field("others_follow", (), "flag: another seat could follow it"),
        Field("free_run", (), "flag: I hold it, and no other seat could follow it"),
    ],
    overall=[
        Field("empty_pile", (), "flag: no card has been played in this round"),
        Field("seated", (2,), "flags: there is a third seat, and a fourth"),
        Field("caller", (4,), 'flags: who called "No more possible!", while the window is open'),
        Field("window", (3,), "flags: 1, 2 and 3 ticks are left to answer the call"),
        Field("quiet", (), "ticks in a row in which nobody moved, ÷ 3"),
        Field("hand_sizes", (4,), "cards in each hand, ÷ 6"),
        Field("one_card", (4,), "flags: the seats with one card left"),
        Field("two_cards", (4,), "flags: the seats with two"),
        Field("behind", (3,), "my cards less each opponent's, ÷ 4"),
        Field("behind_sign", (3,), "the sign of that"),
        Field("behind_fullest", (), "my cards less the fullest opponent's, ÷ 2, clipped to ±2"),
        Field("fullest", (3,), "flags: the opponents with most cards"),
        Field("pile_lead", (3,), "each opponent's piles less mine, ÷ 2, clipped to ±2"),
        Field("most_piles", (3,), "flags: the opponents with most piles"),
        Field("safety", (), "their piles less mine, ÷ the rounds left, clipped to ±2"),
        Field("standing", (2,), "flags: I have fewer piles than they, and more"),
        Field("decided", (2,), "flags: I can no longer lose, and no longer win"),
        Field("rounds_left", (), "rounds to go, up to 5, ÷ 3"),
        Field("last_round", (), "flag: this is the last round"),
        Field(
            "look_ahead",
            (2, 3, 3),
            "estimates for the next 3 cards and the next 7, if nobody waits. Each has my lead in "
            "cards shed, and twice the probability of a dead end if I avoid one and if I seek one. "
            "Each of those is given after the first playable kind, after the second, and as twice "
            "their difference",
        ),
        Field("symbols_held", (4,), "my cards of each symbol, from the next one on, ÷ 3"),
        Field("others_symbols", (4,), "the same for the other seats together"),
        Field("soonest_finish", (), "roughly, cards that must land before I can finish, ÷ 12"),
        Field("finish_gap", (), "that number less the opponents', ÷ 4, clipped to ±2"),
    ],
)
