"""Poopyhead's cards and actions, and how they are numbered."""

SYMBOL_NAMES = ("toilet", "poop", "paper", "wash")
COLOUR_NAMES = ("orange", "green", "blue")
SYMBOLS = 4
COLOURS = 3
KINDS = 12  # kind = COLOURS * symbol + colour; the deck has one of each for every player
HAND_SIZE = 12
ORANGE_TOILET = 0
MAX_ROUNDS = 100

CARD_NAMES = tuple(f"{symbol}-{colour}" for symbol in SYMBOL_NAMES for colour in COLOUR_NAMES)

WAIT = 0
PLAY = 1  # + kind
PRESS = 13

ACTION_NAMES = ("wait", *(f"play {name}" for name in CARD_NAMES), "press")

WINDOW = 3  # ticks to answer "No more possible!"
PATIENCE = 3  # quiet ticks after which somebody must move
