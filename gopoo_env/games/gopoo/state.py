"""Go Poo!'s state record."""

from gopoo_env.engine.record import SEATS, table_dtype
from gopoo_env.games.gopoo.cards import CATEGORIES, KINDS, MAX_DECK

TABLE = table_dtype(
    movers=1,
    deck=MAX_DECK,
    fields=[
        ("repeat_asks", "i1"),
        ("play_on", "i1"),
        ("largest_category", "i1"),
        # Hidden: the hands, and the Toilet, which is the tail of the deck.
        ("hand", "i1", (SEATS, KINDS)),
        ("held", "i1", (SEATS, CATEGORIES + 1)),  # the hands again, summed by category
        # On the table.
        ("toilet", "i1"),
        ("face_up", "i1", KINDS),
        ("hand_sizes", "i1", SEATS),
        ("story_counts", "i1", SEATS),
        ("story_points", "i2", SEATS),
        ("diarrhea_points", "i2", SEATS),
        # The turn. While an answer is awaited, `mover` is the asked seat.
        ("on_turn", "i1"),
        ("asked_category", "i1"),
        ("skipping", "i1", SEATS),
        ("asked", "i1", SEATS),  # a bit a category
        # What a watchful player remembers.
        ("at_least", "i1", (SEATS, CATEGORIES)),
        ("at_most", "i1", (SEATS, CATEGORIES)),
        ("recent_asks", "i1", SEATS),  # a bit a category
        ("asks", "i1", SEATS),
        ("gifts", "i1", SEATS),
        ("attacks", "i1", SEATS),
        ("fresh_cards", "i1", SEATS),
    ],
)
