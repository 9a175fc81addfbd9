"""Poopyhead, as plainly as it can be written."""

from tests.naive import seen_from, win_rewards

SYMBOLS = ["toilet", "poop", "paper", "wash"]
COLOURS = ["orange", "green", "blue"]
KINDS = [f"{symbol}-{colour}" for symbol in SYMBOLS for colour in COLOURS]
NEXT_SYMBOL = {"toilet": "poop", "poop": "paper", "paper": "wash", "wash": "toilet"}
NUM_ACTIONS = 14
WAIT = 0
PRESS = 13


def play(card):
    return 1 + KINDS.index(card)


def grid(cards):
    """Copies by symbol and colour."""
    copies = [cards.count(kind) for kind in KINDS]
    return [copies[0:3], copies[3:6], copies[6:9], copies[9:12]]


class Poopyhead:
    """One match, from its deals (a list of hands for each round) to its result."""

    def __init__(
        self, deal, num_players=2, rounds=5, reward="win", max_cycles=None, illegal_action="raise"
    ):
        self.future_deals = list(deal)
        self.reward = reward
        self.max_cycles = max_cycles
        self.illegal_action = illegal_action

        self.seats = list(range(num_players))
        self.rounds_left = rounds
        self.piles = [0] * num_players
        self.ticks = 0
        self.terminated = self.truncated = False
        self.offenders = []
        self.rewards = [0] * num_players
        self.returns = [0] * num_players
        self.start_round()

    @property
    def done(self):
        return self.terminated or self.truncated

    @property
    def to_move(self):
        return () if self.done else tuple(self.seats)

    def start_round(self):
        self.hands = [list(hand) for hand in self.future_deals.pop(0)]
        dealt = [card for hand in self.hands for card in hand]
        if sorted(dealt) != sorted(KINDS * len(self.seats)):
            raise ValueError("the deal is not the deck")
        if any(len(hand) != 12 for hand in self.hands):
            raise ValueError("the deal is uneven")
        self.played = []
        self.window = self.quiet = 0
        self.caller = None

    def playable_kinds(self):
        if not self.played:
            return ["toilet-orange"]
        symbol, colour = self.played[-1].split("-")
        return [f"{NEXT_SYMBOL[symbol]}-{other}" for other in COLOURS if other != colour]

    def legal_actions(self, seat):
        if self.done:
            return []
        plays = [play(card) for card in self.playable_kinds() if card in self.hands[seat]]
        must_move = (self.window == 0 and self.quiet == 3) or (self.window == 1 and plays)
        may_press = self.window == 0 and not plays
        return ([] if must_move else [WAIT]) + plays + ([PRESS] if may_press else [])

    def step(self, *actions, quickest=None):
        """Resolve one tick. `quickest` is the seat that wins the race, if there is one."""
        piles_before = list(self.piles)
        offenders = [seat for seat in self.seats if actions[seat] not in self.legal_actions(seat)]
        if not offenders:
            self.resolve(actions, quickest)
        elif self.illegal_action == "raise":
            raise ValueError(f"seats {offenders} chose illegal actions")
        else:
            self.forfeit(offenders)

        self.ticks += 1
        self.terminated = self.rounds_left == 0
        self.truncated = not self.terminated and self.ticks == self.max_cycles
        if self.reward == "win":
            self.rewards = win_rewards(self.winners() if self.terminated else [], len(self.seats))
        else:
            self.rewards = [piles_before[seat] - self.piles[seat] for seat in self.seats]
        self.returns = [self.returns[seat] + self.rewards[seat] for seat in self.seats]

    def resolve(self, actions, quickest):
        playing = [seat for seat in self.seats if actions[seat] not in (WAIT, PRESS)]
        pressing = [seat for seat in self.seats if actions[seat] == PRESS]
        if quickest not in (playing or pressing or [None]):
            raise ValueError(f"seat {quickest} cannot be the quickest of {actions}")

        if playing:
            card = KINDS[actions[quickest] - 1]
            self.hands[quickest].remove(card)
            self.played.append(card)
            self.caller = None
            self.window = self.quiet = 0
            if not self.hands[quickest]:
                self.end_round(quickest)
        elif self.window > 0:
            self.window -= 1
            if self.window == 0:
                self.end_round(self.caller)
        elif pressing:
            self.caller = quickest
            self.window = 3
            self.quiet = 0
        else:
            self.quiet += 1

    def end_round(self, ender):
        others_clockwise = self.seats[ender + 1 :] + self.seats[:ender]
        most = max(len(self.hands[seat]) for seat in others_clockwise)
        tied = [seat for seat in others_clockwise if len(self.hands[seat]) == most]
        self.piles[tied[0]] += 1
        self.rounds_left -= 1
        if self.rounds_left > 0:
            self.start_round()

    def forfeit(self, offenders):
        self.offenders = offenders
        for seat in offenders:
            self.piles[seat] += self.rounds_left
        self.rounds_left = 0

    def scores(self):
        return list(self.piles)

    def winners(self):
        if self.offenders:
            return [seat for seat in self.seats if seat not in self.offenders]
        return [seat for seat in self.seats if self.piles[seat] < max(self.piles)]

    def observations(self):
        """Every seat's observation, as {field: nested lists}."""
        played, top = grid(self.played), grid(self.played[-1:])
        hand_sizes = [len(hand) for hand in self.hands]
        caller = [int(seat == self.caller) for seat in self.seats]
        return [
            {
                "hand": grid(self.hands[seat]),
                "played": played,
                "top": top,
                "hand_sizes": seen_from(seat, hand_sizes),
                "piles": seen_from(seat, self.piles),
                "seated": seen_from(seat, [1] * len(self.seats)),
                "caller": seen_from(seat, caller),
                "rounds_left": self.rounds_left,
                "window": self.window,
                "quiet": self.quiet,
            }
            for seat in self.seats
        ]
