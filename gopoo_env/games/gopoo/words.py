"""Go Poo!'s words, in English and Chinese."""

from gopoo_env.games.gopoo.cards import ASK, ATTACK, CATEGORIES, CATEGORY_NAMES, DRAW, GIVE, VALUES
from gopoo_env.games.gopoo.scene import (
    BAD,
    STORY_CATEGORIES,
    Standing,
    asked_category,
    cards_in,
    category_of,
    points_of,
    total,
)
from gopoo_env.games.scene import Cards, Scene
from gopoo_env.games.spec import Event
from gopoo_env.games.text import wording

CARDS: wording.Phrases = {
    "person-1": ("Baby Bobo", "波波宝宝"),
    "person-2": ("Grandpa Gus", "胡子爷爷"),
    "person-3": ("Pirate Pip", "海盗皮皮"),
    "person-4": ("Queen Toots", "噗噗女王"),
    "person-5": ("Disco Dino", "跳舞恐龙"),
    "size-1": ("Pea-Sized", "豌豆大"),
    "size-2": ("Sausage-Sized", "香肠大"),
    "size-3": ("Pumpkin-Sized", "南瓜大"),
    "size-4": ("Bus-Sized", "巴士大"),
    "size-5": ("Moon-Sized", "月亮大"),
    "color-1": ("Muddy Brown", "泥巴色"),
    "color-2": ("Frog Green", "青蛙绿"),
    "color-3": ("Piggy Pink", "小猪粉"),
    "color-4": ("Glittery Gold", "闪闪金"),
    "color-5": ("Rainbow Striped", "彩虹色"),
    "consistency-1": ("Lumpy", "疙疙瘩瘩"),
    "consistency-2": ("Squishy", "软趴趴"),
    "consistency-3": ("Wobbly", "晃悠悠"),
    "consistency-4": ("Bouncy", "蹦蹦跳"),
    "consistency-5": ("Fizzy", "咕嘟冒泡"),
    "smell-1": ("Old Socks", "旧袜子"),
    "smell-2": ("Cabbage Soup", "白菜汤"),
    "smell-3": ("Stinky Cheese", "臭奶酪"),
    "smell-4": ("Forgotten Fish", "臭咸鱼"),
    "smell-5": ("Dragon Breath", "火龙打嗝"),
    "diarrhea-1": ("Tiny Gurgle", "小咕噜"),
    "diarrhea-2": ("Tummy Rumble", "肚子咕咕"),
    "diarrhea-3": ("Sneaky Squirt", "偷偷一噗"),
    "diarrhea-4": ("Mighty Mudslide", "泥石流"),
    "diarrhea-5": ("Bottom Volcano", "屁屁火山"),
}

PHRASES: wording.Phrases = {
    "title": ("Go Poo!", "Go Poo!"),
    "person": ("Person", "人物"),
    "size": ("Size", "大小"),
    "color": ("Color", "颜色"),
    "consistency": ("Consistency", "质地"),
    "smell": ("Smell", "气味"),
    "diarrhea": ("Diarrhea", "拉肚子"),
    "card": ("{name} ({category} {points})", "{name}（{category} {points}分）"),
    "card, briefly": ("{name} ({points})", "{name}（{points}分）"),
    "sentence": (
        "{person} did a {size}, {color}, {consistency} poo that smelled like {smell}!",
        "{person}拉了一坨{size}、{color}、{consistency}的便便，闻起来像{smell}！",
    ),
    # Events.
    "deal": ("{who} got the cards {cards}.", "{who}拿到了{cards}。"),
    "deal, unseen": ("{who} got five cards.", "{who}拿到了五张牌。"),
    "draw": ("{who} drew {cards}.", "{who}抽到了{cards}。"),
    "draw, unseen": ("{who} drew from the Toilet.", "{who}从马桶里抽了一张牌。"),
    "pass": ("{who} passed.", "{who}过了这一回合。"),
    "ask": ("{who} asked {whom} for {category}.", "{who}向{whom}要{category}牌。"),
    "refuse": (
        '{who} had no {category}: "No Poo For You!"',
        "{who}没有{category}牌：“没有便便给你！”",
    ),
    "give": ("{who} gave {whom} {cards}.", "{who}给了{whom}{cards}。"),
    "give, unseen": ("{who} gave {whom} a {category} card.", "{who}给了{whom}一张{category}牌。"),
    "attack": ("Splat! {who} hit {whom} with {cards}.", "啪叽！{who}用{cards}攻击了{whom}。"),
    "story": (
        '{who} told a story for {points} points: "{sentence}"',
        "{who}讲了一个{points}分的故事：“{sentence}”",
    ),
    "skip": ("{who} missed a turn.", "{who}跳过了一回合。"),
    # Moves.
    "draw move": ("Draw from the Toilet", "从马桶抽一张牌"),
    "pass move": ("Pass", "过"),
    "ask move": ("Ask {whom} for {category}", "向{whom}要{category}牌"),
    "give move": ("Give {card}", "给出{card}"),
    "attack move": ("Attack with {card}", "用{card}攻击"),
    # The table.
    "your turn": ("Your turn: ask for a card, or draw.", "轮到你了：要牌，或者抽牌。"),
    "your last turns": ("Your turn: ask for a card, or pass.", "轮到你了：要牌，或者过。"),
    "their turn": ("It is {who}'s turn.", "轮到{who}了。"),
    "answer": (
        "{who} must answer {whom}: {category}, please!",
        "{who}要回答{whom}：请给{category}牌！",
    ),
    "toilet": ("Toilet", "马桶"),
    "toilet holds": ("The Toilet holds {cards}.", "马桶里还有{cards}。"),
    "stories": ("Stories", "故事"),
    "received": ("Diarrhea received", "收到的拉肚子"),
    "points": ("Points", "得分"),
    "on turn": ("turn", "回合中"),
    "answering": ("asked", "被要牌"),
    "skipping": ("will skip", "下回合跳过"),
    "needed": ("For a story you still need", "凑成故事还缺"),
    "holds": ("Known to hold", "肯定有"),
    "lacks": ("Known to lack", "肯定没有"),
    # The score.
    "sum of stories": ("{terms} (stories)", "{terms}（故事）"),
    "sum received": ("{terms} (received)", "{terms}（收到）"),
    "sum in hand": ("{terms} (in hand)", "{terms}（手里）"),
    "sum": ("{parts} = {score}", "{parts} = {score}"),
    "sum floored": ("{parts} = 0 (never below 0)", "{parts} = 0（最低 0 分）"),
    "rules": (
        """\
You are playing Go Poo!, a card game for {players} players. The deck has {cards} cards. Each is a \
Person, Size, Color, Consistency or Smell worth 1 to 5 points, or one of {bad} Diarrhea cards, \
which cost 2 to 5. Everyone starts with five hidden cards. The rest lie face down in the Toilet.

As soon as you hold all five categories, your best card of each is laid down as a story, and you \
score their points.

On your turn, draw from the Toilet, which ends the turn, or ask one opponent for one category. \
An opponent who has none says "No Poo For You!", and your turn ends without a draw. An opponent \
who has one either gives you a card of that category, and your turn goes on, or attacks you with \
a Diarrhea card: it counts against you, your turn ends, and you miss your next turn. {asking}

{ending} Your score is your stories, less the Diarrhea that you received, less the Diarrhea still \
in your hand, and never below 0. The highest score wins; a tie goes to the most stories, and is \
otherwise shared.""",
        """\
你在玩 Go Poo!，一个{players}人的卡牌游戏。牌堆共有{cards}张牌：人物、大小、颜色、质地、气味\
五类牌各值 1 到 5 分，另有{bad}张拉肚子牌，每张扣 2 到 5 分。开局每人五张手牌，别人看不到。\
其余的牌背面朝上放进马桶。

只要五类牌凑齐，每类里分数最高的一张就会亮出来组成一个故事，这五张牌的分数都归你。

轮到你时，可以从马桶抽一张牌并结束回合，也可以向一位对手要某一类牌。对手没有这类牌，就说\
“没有便便给你！”，你的回合结束，也不能抽牌。对手有这类牌，就要么给你一张，你的回合继续；\
要么用一张拉肚子牌攻击你：这张牌扣你的分，你的回合结束，下一回合也要跳过。{asking}

{ending}得分等于故事的分数，减去收到的拉肚子，再减去手里剩下的拉肚子，最低 0 分。\
分数最高的人获胜；同分时故事多的人获胜，仍然相同就一起获胜。""",
    ),
    "asks once": (
        "In one turn you may ask an opponent for each category only once.",
        "同一回合里，向同一位对手要同一类牌只能要一次。",
    ),
    "asks again": (
        "You may ask the same opponent for the same category again.",
        "你可以向同一位对手反复要同一类牌。",
    ),
    "last_draw": ("The game ends when the last card is drawn.", "最后一张牌被抽走时，游戏结束。"),
    "play_on": (
        "Once the Toilet is empty you pass instead of drawing, and the game ends when all the "
        "hands together lack a category.",
        "马桶空了以后，抽牌改为过；当所有人的手牌加起来也凑不齐五类时，游戏结束。",
    ),
}


class Words(wording.Words):
    phrases = wording.PHRASES | CARDS | PHRASES

    def card_name(self, card: str) -> str:
        return self.say(card)

    def card_in_full(self, card: str, key: str = "card") -> str:
        category = self.say(category_of(card))
        return self.say(key, name=self.card_name(card), category=category, points=points_of(card))

    def story(self, cards: Cards) -> str:
        """The sentence that five cards make."""
        names = {category_of(card): self.card_name(card) for card in cards}
        parts = {kind: name if kind == "person" else name.lower() for kind, name in names.items()}
        return self.say("sentence", **parts)

    def event(self, event: Event) -> str:
        hidden = event.kind in ("deal", "draw", "give") and not event.cards
        return self.say(
            f"{event.kind}, unseen" if hidden else event.kind,
            who=self.who(event.seat),
            whom=self.whom(event.target),
            category=event.topic and self.say(event.topic),
            cards=self.listed(map(self.card_in_full, event.cards)),
            points=total(event.cards),
            sentence=event.kind == "story" and self.story(event.cards),
        )

    def action_label(self, scene: Scene, action: int) -> str:
        if action == DRAW:
            return self.say("draw move" if scene.fields["toilet"] else "pass move")
        if action <= GIVE:
            skipped, category = divmod(action - ASK, CATEGORIES)
            whom = self.whom(scene.seats[1 + skipped])
            return self.say("ask move", whom=whom, category=self.say(CATEGORY_NAMES[category]))
        if action <= GIVE + VALUES:
            card = f"{asked_category(scene)}-{action - GIVE}"
            return self.say("give move", card=self.card_in_full(card))
        return self.say("attack move", card=self.card_in_full(f"{BAD}-{action - ATTACK}"))

    def awaited(self, scene: Scene) -> str:
        on_turn, category = scene.flagged("on_turn"), asked_category(scene)
        if category:
            who, whom = self.who(scene.flagged("asked_seat")), self.whom(on_turn)
            return self.say("answer", who=who, whom=whom, category=self.say(category))
        if on_turn == self.viewer:
            return self.say("your turn" if scene.fields["toilet"] else "your last turns")
        return self.say("their turn", who=self.who(on_turn))

    def score_sum(self, scene: Scene, seat: int) -> str:
        assert scene.result is not None
        standing, score = Standing.of(scene, seat), scene.result.scores[seat]
        if standing.hand is not None:
            held = [points_of(card) for card in cards_in(BAD, standing.hand)]
        else:  # a score above the floor gives away the total, and a score of 0 does not
            held = [score - standing.face_up_points] if 0 < score < standing.face_up_points else []
        stories = " + ".join(str(total(story)) for story in standing.stories) or "0"
        parts = [self.say("sum of stories", terms=stories)]
        received = [points_of(card) for card in standing.received]
        for key, terms in (("sum received", received), ("sum in hand", held)):
            if terms:
                parts.append(self.say(key, terms=" ".join(f"- {-term}" for term in terms)))
        unknown = standing.hand is None and score == 0 and standing.hand_size > 0
        if unknown:
            parts.append(self.say("sum in hand", terms="- ?"))
        floored = unknown or standing.face_up_points + sum(held) < 0
        return self.say("sum floored" if floored else "sum", parts=" ".join(parts), score=score)

    def rules(self) -> str:
        options = self.setup.options.to_dict()
        return self.say(
            "rules",
            players=options["num_players"],
            cards=sum(map(sum, options["deck"].values())),
            bad=sum(options["deck"][BAD]),
            asking=self.say("asks again" if options["repeat_asks"] else "asks once"),
            ending=self.say(options["ending"]),
        )

    def situation(self, scene: Scene) -> list[str]:
        lines = [self.say("toilet holds", cards=self.card_count(int(scene.fields["toilet"])))]
        for seat in reversed(scene.seats) if self.viewer is not None else scene.seats:
            standing = Standing.of(scene, seat)
            lines.append(self.labelled(self.who(seat), self._summary(standing)))
            if standing.hand is None:
                details = [
                    (self.say(key), self.listed(map(self.say, categories)))
                    for key, categories in known(scene, seat)
                    if categories
                ]
            else:
                details = self._hand(standing.hand, seat == self.viewer)
            lines += [f"  {self.labelled(*detail)}" for detail in details]
        return lines

    def _summary(self, standing: Standing) -> str:
        stories = self.listed(str(total(story)) for story in standing.stories)
        received = self.listed(str(points_of(card)) for card in standing.received)
        parts = [
            self.card_count(standing.hand_size),
            self.labelled(self.say("stories").lower(), stories),
            self.labelled(self.say("received").lower(), received),
            *([self.say("skipping")] if standing.skipping else []),
        ]
        return self.say("semicolon").join(parts)

    def _hand(self, hand: Cards, own: bool) -> list[tuple[str, str]]:
        held = {category: cards_in(category, hand) for category in CATEGORY_NAMES}
        rows = [
            (self.say(category), self.listed(self.card_in_full(c, "card, briefly") for c in cards))
            for category, cards in held.items()
            if cards
        ]
        needed = self.listed(self.say(kind) for kind in STORY_CATEGORIES if not held[kind])
        return [*rows, (self.say("needed"), needed)] if own else rows


def known(scene: Scene, seat: int) -> list[tuple[str, list[str]]]:
    """The categories that the asks prove a seat "holds" and "lacks"; nothing without `memory`."""
    if "at_least" not in scene.fields or scene.result is not None:
        return []
    least, most = scene.of_seat("at_least", seat), scene.of_seat("at_most", seat)
    return [
        ("holds", [name for name, n in zip(STORY_CATEGORIES, least, strict=True) if n]),
        ("lacks", [name for name, n in zip(STORY_CATEGORIES, most, strict=True) if not n]),
    ]
