"""Poopyhead's state record."""

from gopoo_env.engine.record import SEATS, table_dtype
from gopoo_env.games.poopyhead.cards import HAND_SIZE, KINDS

TABLE = table_dtype(
    movers=SEATS,
    deck=HAND_SIZE * SEATS,
    fields=[
        ("rounds", "i1"),
        ("hand", "i1", (SEATS, KINDS)),  # hidden
        ("played", "i1", KINDS),
        ("hand_sizes", "i1", SEATS),
        ("piles", "i1", SEATS),
        ("top", "i1"),
        ("caller", "i1"),
        ("rounds_left", "i1"),
        ("window", "i1"),
        ("quiet", "i1"),
    ],
)
