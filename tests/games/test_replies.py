"""A language model's reply is read rightly or sent back, never guessed."""

import pytest

from gopoo_env import gopoo_v0, poopyhead_v0
from gopoo_env.games.scene import Scene
from gopoo_env.games.text.replies import read_reply
from gopoo_env.games.text.wording import LANGUAGES, Words
from tests.support.apis import SHORT, every_game
from tests.support.showing import dealt, positions


def reader(view):
    scene = Scene.of_view(view)
    vocabulary = Words.for_scene(scene).vocabulary(scene)
    return lambda reply: vocabulary.names.get(read_reply(reply, vocabulary).action)


@pytest.fixture(scope="module")
def read():
    """By position: on turn at two and three seats, asked for a smell, and Poopyhead's choices."""
    asked = dealt(
        "size-1 " * 5, "smell-1 smell-3 diarrhea-2 size-2 size-2", toilet="person-1 color-1"
    )
    asked.step(gopoo_v0.parse_action("ask +1 for smell"))

    def poopyhead(name):
        action = poopyhead_v0.parse_action(name)
        return next(t for t in positions("poopyhead") if action in t.legal_actions(0)).view(0)

    views = {
        "turn": gopoo_v0.Game(seed=0).view(0),
        "three": gopoo_v0.Game(3, seed=0).view(0),
        "asked": asked.view(1),
        "play": poopyhead("play toilet-orange"),
        "press": poopyhead("press"),
    }
    return {name: reader(view) for name, view in views.items()}


SIZE = "ask +1 for size"
CLEAR = [
    ("turn", "**Draw.**", "draw"),
    ("turn", "Draw a card from the Toilet", "draw"),
    ("turn", "I think I'll ask Player 1 for a Size card!", SIZE),
    ("turn", "ask for size", SIZE),
    ("turn", "You choose to ask Player 1 for Size.", SIZE),
    ("turn", "- ask +1 for size: Ask Player 1 for Size", SIZE),
    ("turn", "I could draw, but I don't have a size.\n\nask +1 for size", SIZE),
    ("turn", "I don't have any size, so I will ask +1 for size.", SIZE),
    ("turn", "Drawing is too slow. The best move is to ask +1 for size.", SIZE),
    (
        "turn",
        "My options:\n1. draw\n2. ask +1 for size\n\nThe ask gains more.\nask +1 for size",
        SIZE,
    ),
    ("turn", "- I have no size\n- Not draw, then\nask +1 for size", SIZE),
    ("turn", "Given that I lack a size, here is my move:\n```\nask +1 for size\n```", SIZE),
    ("turn", "draw\nOn reflection that is slow.\nFinal answer: ask +1 for size", SIZE),
    ("turn", "<think>\ndraw\nno...</think>ask +1 for size", SIZE),
    ("turn", r"$\boxed{\text{draw}}$", "draw"),
    ("turn", '{"move": "draw"}', "draw"),
    ("turn", "ask +1 for size\nReason: it is better than a draw", SIZE),
    ("turn", "I will ask +1 for size, because a draw is not enough.", SIZE),
    ("turn", "Move: draw\nIt keeps me safe from attacks.", "draw"),
    ("turn", "我选择从马桶抽一张牌。", "draw"),
    ("turn", "我要抽牌", "draw"),
    ("turn", "抽牌不如要牌。\n向玩家1要大小牌", SIZE),
    ("turn", "我没有大小牌，所以我向玩家1要大小牌。", SIZE),
    ("turn", "向玩家1要大小牌\n理由：这比从马桶抽一张牌好", SIZE),
    ("turn", "最终答案：ask +1 for size", SIZE),
    ("three", "ask +2 (Player 2) for size", "ask +2 for size"),
    ("asked", "give 3 (Stinky Cheese)", "give 3"),
    ("asked", "I'll give Old Socks to Player 0.", "give 1"),
    ("asked", "用肚子咕咕攻击", "attack 2"),
    ("play", "Orange Toilet", "play toilet-orange"),
    ("play", "Wait. I do hold it.\nplay toilet-orange", "play toilet-orange"),
    ("play", "I will play the Orange Toilet card.", "play toilet-orange"),
    ("play", "wait\nBecause he may play toilet-orange first", "wait"),
    ("play", "我出橙色马桶", "play toilet-orange"),
    ("press", 'Press the cushion: "No more possible!"', "press"),
    ("press", "我没有牌可出。\n按放屁垫", "press"),
]
UNCLEAR = {
    "turn": [
        *("", "3", "Toilet", "Player 1", "ask", "withdraw", "pass", "give 3", "draw?", "~~draw~~"),
        *(
            "don't draw",
            "I will not draw.",
            "Anything but draw",
            "Worst move: draw",
            "I could draw",
        ),
        *("draw or ask +1 for size", "draw, ask +1 for size", "draw\nask +1 for size"),
        "ask +1 for size or color",
        "- draw\n- ask +1 for person\n- ask +1 for size",
        "- he holds a size\n- draw",
        "I considered:\n- draw\nAsking is stronger.",
        "I must avoid:\ndraw",
        "Alternatively:\ndraw",
        "I will not\ndraw",
        "Asking for size is best. If he refuses, I will draw.",
        "Asking for size is best. Next turn, I will draw.",
        "I will ask +1 for size. I will draw.",
        "I will draw.\nActually, a size would serve me better.",
        "I will draw. Asking for size is stronger.",
        "draw\nThat would lose the game.",
        "draw\nReason: it is safe. No, a size it is.",
        "draw\nReason: it is safe, but on second thought a size",
        "<think>Let me see.\ndraw",
        "draw [cut off]",
        "You asked Player 1 for Size.",
        "你向玩家1要大小牌。",
        "Your turn: ask for a card, or draw.",
        *("不要从马桶抽一张牌", "我不抽牌", "从马桶抽一张牌或向玩家1要大小牌", "抽牌吗？", "不过"),
        "如果他没有，我就从马桶抽一张牌。",
        "我选择抽牌。\n算了，还是要大小牌更好。",
        "不应该选：\n从马桶抽一张牌",
    ],
    "three": ["ask for size", "ask +1 (Player 2) for size", "ask +3 for size"],
    "asked": ["give", "give 2", "give 3 (Old Socks)", "give 1 or 3", "give 3.5", "No Poo For You!"],
    "play": [
        *("Wait, let me think.", "Wait. I hold the Orange Toilet.", "I can't wait", "orange"),
        *("The first card must be:\nOrange Toilet", "play poop-green", "press", "不等", "一"),
        "Wait!\nI have it, so let me play that.",
    ],
    "press": ["no", "more", "no press", "play", "不", "出牌", "不按放屁垫", "don't press"],
}


@pytest.mark.parametrize(("position", "reply", "move"), CLEAR)
def test_a_clear_reply_is_read(read, position, reply, move):
    assert read[position](reply) == move


@pytest.mark.parametrize("position", UNCLEAR)
def test_any_other_is_sent_back(read, position):
    guessed = {reply: move for reply in UNCLEAR[position] if (move := read[position](reply))}
    assert not guessed


@every_game
def test_every_move_is_read_as_the_prompt_lists_it_and_never_when_negated(game):
    seen = set()
    for table in positions(game, 3, **SHORT[game]):
        for view in map(table.view, table.to_move[:1]):
            read = reader(view)
            for language in LANGUAGES:
                for line in (
                    set(view.text(language).splitlines()[-len(view.legal_actions) :]) - seen
                ):
                    seen.add(line)
                    name, label = line[2:].split(": ", 1)
                    for text in (line, name, label):
                        assert read(f"Let me think.\n{text}") == name, text
                    for text in (name, label):
                        assert read(f"Answer: {text}") == read(f"我选择{text}") == name, text
                        assert read(f"Not {text}") is read(f"不{text}") is None, text
    assert len(seen) > 15
