"""Poopyhead's words, in English and Chinese."""

from collections.abc import Sequence

from gopoo_env.games.poopyhead.cards import CARD_NAMES, PLAY, PRESS, WAIT
from gopoo_env.games.poopyhead.scene import playable_cards, round_of, top_card
from gopoo_env.games.scene import Cards, Scene
from gopoo_env.games.spec import Event
from gopoo_env.games.text import wording

PHRASES: wording.Phrases = {
    "title": ("Poopyhead", "便便头"),
    "toilet": ("Toilet", "马桶"),
    "poop": ("Poop", "便便"),
    "paper": ("Paper", "厕纸"),
    "wash": ("Wash", "洗手"),
    "orange": ("Orange", "橙色"),
    "green": ("Green", "绿色"),
    "blue": ("Blue", "蓝色"),
    "card": ("{colour} {symbol}", "{colour}{symbol}"),
    "copies": ("{card} x{count}", "{card} x{count}"),
    "or": (" or ", "或"),
    # Events.
    "round": ('Round {number}: "Three, two, one, Fart!"', "第{number}轮：“三、二、一，噗！”"),
    "deal": ("{who} got twelve cards.", "{who}拿到了十二张牌。"),
    "choose": ("{who} chose: {move}.", "{who}选择了：{move}。"),
    "slow": (
        "{who} tried {card} in the same tick, but lost the lucky draw.",
        "{who}同一拍想出{card}，可惜没抽中。",
    ),
    "play": ('{who} played {card}: "{symbol}!"', "{who}打出了{card}：“{symbol}！”"),
    "done": ('{who} ran out of cards: "Done!"', "{who}出完了牌：“出完啦！”"),
    "call": ('{who} pressed the cushion: "No more possible!"', "{who}按下了放屁垫：“出不了啦！”"),
    "countdown": ("{number}...", "{number}……"),
    "stuck": ("No card came, so {whom} ended the round.", "没有人再出牌，{whom}结束了这一轮。"),
    "quiet": ("Nobody moved.", "谁都没有动。"),
    "pile": (
        "Plop! {who} took a poop pile, with {cards} left.",
        "噗通！{who}还剩{cards}，头上多了一坨便便。",
    ),
    # Moves.
    "wait move": ("Wait", "等一等"),
    "play move": ("Play {card}", "打出{card}"),
    "press move": ('Press the cushion: "No more possible!"', "按放屁垫：“出不了啦！”"),
    # The table.
    "round of": ("Round {number} of {rounds}", "第{number}轮，共{rounds}轮"),
    "the pile": ("Pile", "牌堆"),
    "top": ("Top of the pile", "牌堆最上面"),
    "empty": ("empty", "空的"),
    "next": ("Next", "下一张"),
    "cushion": ("Cushion", "放屁垫"),
    "caller": ("No more possible!", "出不了啦！"),
    "piles": ("Poop piles", "便便堆"),
    "played": ("Played in this round", "本轮已出"),
    "race": ("Quick! Who has {cards}?", "快！谁有{cards}？"),
    "window": (
        "{who} called! Ticks left to play {cards}: {count}.",
        "{who}按了放屁垫！还有{count}拍可以出{cards}。",
    ),
    "pile count": ("{count} poop piles", "{count}坨便便"),
    "one pile": ("1 poop pile", "1坨便便"),
    "pile rounds": ("{piles} (from round {rounds})", "{piles}（第{rounds}轮）"),
    "piles rounds": ("{piles} (from rounds {rounds})", "{piles}（第{rounds}轮）"),
    "rules": (
        """\
You are playing Poopyhead, a race for {players} players. Rounds in this match: {rounds}. Each \
card has a symbol (Toilet, Poop, Paper or Wash) and a color (Orange, Green or Blue), and the deck \
has {players} of each kind. In every round, everyone gets twelve hidden cards.

A round's first card is the Orange Toilet. After that, a card must show the next symbol, in the \
order Toilet, Poop, Paper, Wash and Toilet again, and must differ in color from the top card.

Time passes in ticks. In each tick everyone chooses in secret: play a card, wait, \
or, with nothing to play, press the cushion and call "No more possible!". If several play, one of \
them, drawn by lot, is the quickest, and the others keep their cards. After three ticks in which \
nobody moved, waiting is not allowed.

You end the round by playing your last card, or by pressing the cushion if no card lands in the \
next three ticks. Whoever can play in the last of those must. Among the other players, the one \
with the most cards takes a poop pile; in a tie, the first of them clockwise from whoever ended \
the round. After the last round, those with the most piles lose, and everyone else wins.""",
        """\
你在玩便便头，一个{players}人比手快的游戏，一共{rounds}轮。每张牌有一个图案（马桶、便便、厕纸、\
洗手）和一种颜色（橙色、绿色、蓝色），每种牌各有{players}张。每轮每人拿十二张牌，别人看不到。

每轮的第一张必须是橙色马桶。之后要按马桶、便便、厕纸、洗手、再回到马桶的顺序出牌，\
而且颜色不能和最上面那张相同。

时间一拍一拍地过。每一拍，大家同时悄悄做选择：出牌、等一等，或者在无牌可出时按下放屁垫，喊\
“出不了啦！”。几个人同时出牌时，抽签决定谁最快，其他人的牌留在手里。连续三拍没有人动，\
就不能再等了。

出完最后一张牌，或者按下放屁垫之后三拍内没有人出牌，你就结束了这一轮；最后一拍时，能出牌的人\
必须出。其余玩家中剩牌最多的人头上加一坨便便；一样多时，算从结束这一轮的人开始顺时针的第一位。\
最后一轮结束后，便便最多的人输，其他人都赢。""",
    ),
}


class Words(wording.Words):
    phrases = wording.PHRASES | PHRASES

    def card_name(self, card: str) -> str:
        symbol, colour = map(self.say, card.split("-"))
        return self.say("card", symbol=symbol, colour=colour)

    def event(self, event: Event) -> str:
        card = event.cards[0] if event.cards else None
        action = event.topic and self.setup.spec.action_names.index(event.topic)
        left = event.numbers[event.seat] if event.seat is not None and event.numbers else 0
        return self.say(
            event.kind,
            who=self.who(event.seat),
            whom=self.whom(event.seat),
            card=card and self.card_name(card),
            symbol=card and self.say(card.split("-")[0]),
            move=isinstance(action, int) and self._move(action),
            number=event.numbers and event.numbers[0],
            cards=self.card_count(left),
        )

    def worth_telling(self, events: Sequence[Event]) -> list[Event]:
        """Of the secret choices, only the viewer's lost races are told, as "slow" events."""
        told, tried = [], None
        for event in events:
            if event.kind == "choose" and event.seat == self.viewer:
                tried = str(event.topic).partition("play ")[2]
            elif event.kind not in ("choose", "deal"):
                if event.kind == "play" and tried and event.seat != self.viewer:
                    told.append(Event("slow", self.viewer, cards=(tried,)))
                told.append(event)
        return told

    def action_label(self, scene: Scene, action: int) -> str:
        return self._move(action)

    def awaited(self, scene: Scene) -> str:
        cards = self.say("or").join(map(self.card_name, playable_cards(scene)))
        caller, count = scene.flagged("caller"), int(scene.fields["window"])
        key = "race" if caller is None else "window"
        return self.say(key, who=self.who(caller), cards=cards, count=count)

    def score_sum(self, scene: Scene, seat: int) -> str:
        assert scene.result is not None
        count = scene.result.scores[seat]
        rounds = [str(n) for n, event in enumerate(scene.events("pile"), 1) if event.seat == seat]
        if not rounds or len(rounds) != count:  # a forfeit adds piles that no round gave
            return self.pile_count(count)
        key = "pile rounds" if count == 1 else "piles rounds"
        return self.say(key, piles=self.pile_count(count), rounds=self.listed(rounds))

    def rules(self) -> str:
        rounds = self.setup.options.to_dict()["rounds"]
        return self.say("rules", players=self.setup.num_players, rounds=rounds)

    def situation(self, scene: Scene) -> list[str]:
        top = top_card(scene)
        played = dict(zip(CARD_NAMES, scene.fields["played"].ravel().tolist(), strict=True))
        lines = [
            self.progress(scene),
            self.labelled(self.say("top"), self.card_name(top) if top else self.say("empty")),
            self.labelled(self.say("played"), self._counted(played)),
        ]
        for seat in reversed(scene.seats) if self.viewer is not None else scene.seats:
            cards = self.card_count(int(scene.of_seat("hand_sizes", seat)))
            piles = self.pile_count(int(scene.of_seat("piles", seat)))
            lines.append(self.labelled(self.who(seat), cards + self.say("semicolon") + piles))
            if hand := scene.hands[seat]:
                lines.append(f"  {self.labelled(self.say('hand'), self._hand(hand))}")
        return lines

    def progress(self, scene: Scene) -> str:
        rounds = self.setup.options.to_dict()["rounds"]
        return self.say("round of", number=round_of(scene), rounds=rounds)

    def pile_count(self, count: int) -> str:
        return self.say("one pile" if count == 1 else "pile count", count=count)

    def _move(self, action: int) -> str:
        if action in (WAIT, PRESS):
            return self.say("wait move" if action == WAIT else "press move")
        return self.say("play move", card=self.card_name(CARD_NAMES[action - PLAY]))

    def _hand(self, hand: Cards) -> str:
        return self._counted({card: hand.count(card) for card in hand})

    def _counted(self, copies: dict[str, int]) -> str:
        named = ((self.card_name(card), count) for card, count in copies.items() if count)
        return self.listed(
            name if count == 1 else self.say("copies", card=name, count=count)
            for name, count in named
        )
