"""Go Poo!, as plainly as it can be written."""

from tests.naive import seen_from, win_rewards

CATEGORIES = ["person", "size", "color", "consistency", "smell"]
ROWS = [*CATEGORIES, "diarrhea"]
DEFAULT_DECK = {
    "person": [4, 3, 2, 1, 1],
    "size": [4, 3, 2, 1, 1],
    "color": [3, 3, 2, 1, 1],
    "consistency": [3, 3, 2, 1, 1],
    "smell": [3, 3, 2, 1, 1],
    "diarrhea": [0, 4, 3, 2, 2],
}
NUM_ACTIONS = 25
DRAW = 0
COUNTER_LIMIT = 15


def ask(seats_clockwise, category):
    return 1 + 5 * (seats_clockwise - 1) + CATEGORIES.index(category)


def give(value):
    return 15 + value


def attack(value):
    return 19 + value


def category_of(card):
    return card[:-2]


def points(card):
    return int(card[-1])


def total(cards):
    return sum(map(points, cards))


def only(category, cards):
    return [card for card in cards if card.startswith(category)]


def cards_of(deck):
    return [
        f"{category}-{value}"
        for category in ROWS
        for value, copies in enumerate(deck[category], start=1)
        for _ in range(copies)
    ]


def grid(cards):
    """Copies by category and points."""
    copies = {category: [0] * 5 for category in ROWS}
    for card in cards:
        copies[category_of(card)][points(card) - 1] += 1
    return list(copies.values())


def flags(categories):
    return [int(category in categories) for category in CATEGORIES]


class Player:
    """One seat's cards, and what the table has seen it do."""

    def __init__(self, hand):
        self.hand = hand
        self.stories = []
        self.diarrhea_received = []
        self.skipping = False
        self.asked_for = []  # by the seat on turn, during this turn
        self.recent_asks = []
        self.at_least = dict.fromkeys(CATEGORIES, 0)
        self.at_most = dict.fromkeys(CATEGORIES, 5)
        self.asks = self.gifts = self.attacks = 0
        self.fresh_cards = 5

    def lay_stories(self):
        while all(only(category, self.hand) for category in CATEGORIES):
            story = [max(only(category, self.hand), key=points) for category in CATEGORIES]
            self.stories.append(story)
            for card in story:
                self.hand.remove(card)
                self.move_bounds(category_of(card), -1)

    def move_bounds(self, category, change):
        self.at_least[category] = max(0, self.at_least[category] + change)
        self.at_most[category] += change

    def story_cards(self):
        return [card for story in self.stories for card in story]

    def face_up_points(self):
        return total(self.story_cards()) - total(self.diarrhea_received)

    def score(self):
        return max(0, self.face_up_points() - total(only("diarrhea", self.hand)))


class GoPoo:
    """One game, from a deal (top card first) to its result."""

    def __init__(
        self,
        deal,
        num_players=2,
        deck=DEFAULT_DECK,
        repeat_asks=False,
        ending="last_draw",
        reward="win",
        max_cycles=1000,
        illegal_action="raise",
        memory=True,
    ):
        if sorted(deal) != sorted(cards_of(deck)):
            raise ValueError("the deal is not the deck")
        self.repeat_asks = repeat_asks
        self.ending = ending
        self.reward = reward
        self.max_cycles = max_cycles
        self.illegal_action = illegal_action
        self.memory = memory

        self.seats = list(range(num_players))
        self.players = [Player(list(deal[5 * seat : 5 * seat + 5])) for seat in self.seats]
        self.toilet = list(deal[5 * num_players :])
        self.on_turn = 0
        self.asked_seat = self.asked_category = None
        self.finished_turns = 0
        self.terminated = self.truncated = False
        self.offender = None
        self.rewards = [0] * num_players
        self.returns = [0] * num_players
        for player in self.players:
            player.lay_stories()

    @property
    def done(self):
        return self.terminated or self.truncated

    @property
    def to_move(self):
        if self.done:
            return ()
        return (self.on_turn if self.asked_seat is None else self.asked_seat,)

    def clockwise(self, seat, distance=1):
        return (seat + distance) % len(self.seats)

    def legal_actions(self, seat):
        if seat not in self.to_move:
            return []
        if seat == self.asked_seat:
            hand = self.players[seat].hand
            gifts = {give(points(card)) for card in only(self.asked_category, hand)}
            attacks = {attack(points(card)) for card in only("diarrhea", hand)}
            return sorted(gifts | attacks)
        return [DRAW] + [
            ask(distance, category)
            for distance in self.seats[1:]
            for category in CATEGORIES
            if self.repeat_asks
            or category not in self.players[self.clockwise(seat, distance)].asked_for
        ]

    def step(self, action):
        (seat,) = self.to_move
        if action not in self.legal_actions(seat):
            if self.illegal_action == "raise":
                raise ValueError(f"action {action} is illegal")
            self.offender = seat
            self.terminated = True
        elif action == DRAW:
            self.draw()
        elif action < give(1):
            opponent, category = divmod(action - 1, 5)
            self.ask(self.clockwise(seat, opponent + 1), CATEGORIES[category])
        elif action < attack(2):
            self.give(f"{self.asked_category}-{action - give(0)}")
        else:
            self.attack(f"diarrhea-{action - attack(0)}")

        if self.nothing_left_to_play():
            self.terminated = True
        self.truncated = not self.terminated and self.finished_turns == self.max_cycles
        self.rewards = self.rewards_due()
        self.returns = [sum(pair) for pair in zip(self.returns, self.rewards, strict=True)]

    def draw(self):
        player = self.players[self.on_turn]
        if self.toilet:
            player.hand.append(self.toilet.pop(0))
            player.fresh_cards += 1
            for category in CATEGORIES:
                player.at_most[category] += 1
            player.lay_stories()
        self.end_turn()

    def ask(self, seat, category):
        asker, opponent = self.players[self.on_turn], self.players[seat]
        asker.asks += 1
        asker.recent_asks.append(category)
        opponent.asked_for.append(category)
        if only(category, opponent.hand):
            opponent.at_least[category] = max(1, opponent.at_least[category])
            self.asked_seat, self.asked_category = seat, category
        else:
            opponent.at_most[category] = 0
            self.end_turn()

    def give(self, card):
        asker, giver = self.players[self.on_turn], self.players[self.asked_seat]
        giver.hand.remove(card)
        giver.move_bounds(category_of(card), -1)
        giver.gifts += 1
        giver.fresh_cards = 0
        asker.hand.append(card)
        asker.move_bounds(category_of(card), +1)
        asker.lay_stories()
        self.asked_seat = self.asked_category = None

    def attack(self, card):
        asker, attacker = self.players[self.on_turn], self.players[self.asked_seat]
        attacker.hand.remove(card)
        attacker.attacks += 1
        asker.diarrhea_received.append(card)
        asker.skipping = True
        self.asked_seat = self.asked_category = None
        self.end_turn()

    def end_turn(self):
        self.finished_turns += 1
        for player in self.players:
            player.asked_for = []
        self.on_turn = self.clockwise(self.on_turn)
        while self.players[self.on_turn].skipping:
            self.players[self.on_turn].skipping = False
            self.on_turn = self.clockwise(self.on_turn)
        self.players[self.on_turn].recent_asks = []

    def nothing_left_to_play(self):
        if self.toilet:
            return False
        if self.ending == "last_draw":
            return True
        in_hands = [card for player in self.players for card in player.hand]
        return not all(only(category, in_hands) for category in CATEGORIES)

    def rewards_due(self):
        if self.reward == "win":
            return win_rewards(self.winners() if self.terminated else [], len(self.seats))
        if self.offender is not None:
            return [-1 - self.returns[seat] if seat == self.offender else 0 for seat in self.seats]
        return [
            (player.score() if self.terminated else player.face_up_points()) - paid
            for player, paid in zip(self.players, self.returns, strict=True)
        ]

    def scores(self):
        return [player.score() for player in self.players]

    def winners(self):
        if self.offender is not None:
            return [seat for seat in self.seats if seat != self.offender]
        ranks = [(player.score(), len(player.stories)) for player in self.players]
        return [seat for seat in self.seats if ranks[seat] == max(ranks)]

    def observations(self):
        """Every seat's observation, as {field: nested lists}. The bounds are plain counting."""
        players = self.players
        face_up = grid(card for p in players for card in p.story_cards() + p.diarrhea_received)
        numbers = {
            "hand_sizes": [len(p.hand) for p in players],
            "story_counts": [len(p.stories) for p in players],
            "story_points": [total(p.story_cards()) for p in players],
            "diarrhea_points": [total(p.diarrhea_received) for p in players],
            "seated": [1 for _ in players],
            "on_turn": [int(seat == self.on_turn) for seat in self.seats],
            "skipping": [int(p.skipping) for p in players],
            "asked_seat": [int(seat == self.asked_seat) for seat in self.seats],
        }
        by_category = {"asked": [flags(p.asked_for) for p in players]}
        if self.memory:
            numbers["asks"] = [min(p.asks, COUNTER_LIMIT) for p in players]
            numbers["gifts"] = [min(p.gifts, COUNTER_LIMIT) for p in players]
            numbers["attacks"] = [min(p.attacks, COUNTER_LIMIT) for p in players]
            numbers["fresh_cards"] = [min(p.fresh_cards, COUNTER_LIMIT) for p in players]
            by_category["at_least"] = [list(p.at_least.values()) for p in players]
            by_category["at_most"] = [list(p.at_most.values()) for p in players]
            by_category["recent_asks"] = [flags(p.recent_asks) for p in players]

        observations = []
        for seat in self.seats:
            hand = grid(players[seat].hand)
            held = [sum(row) for row in hand]
            observation = {
                "hand": hand,
                "held": held,
                "holds": [int(count > 0) for count in held[:5]],
                "face_up": face_up,
                "toilet": len(self.toilet),
                "asked_category": flags([self.asked_category]),
            }
            for field, values in numbers.items():
                observation[field] = seen_from(seat, values)
            for field, rows in by_category.items():
                observation[field] = seen_from(seat, rows, padding=[0] * 5)
            observations.append(observation)
        return observations
