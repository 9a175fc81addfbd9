"""Everything said to a player, in English and Chinese. Each game's `words` adds its own.

>>> from gopoo_env import gopoo_v0
>>> scene = Scene.of_view(gopoo_v0.Game(seed=0).view(0))
>>> words = Words.for_scene(scene, "en", names=["Ann", "Bo"])
>>> words.card_name("smell-5"), words.action_label(scene, 2)
('Dragon Breath', 'Ask Bo for Size')
"""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from gopoo_env._checks import one_of
from gopoo_env.games.scene import Scene
from gopoo_env.games.setup import Setup
from gopoo_env.games.spec import Event
from gopoo_env.games.text.commands import Vocabulary

LANGUAGES = ("en", "zh")
RECENT_EVENTS = 12
Phrases = dict[str, tuple[str, str]]  # by key, in the order of LANGUAGES

# Events are told in the past tense, which reads the same after "You" and after a name.
PHRASES: Phrases = {
    "player": ("Player {seat}", "玩家{seat}"),
    "you": ("You", "你"),
    "you, as object": ("you", "你"),
    "comma": (", ", "、"),
    "semicolon": ("; ", "；"),
    "labelled": ("{label}: {text}", "{label}：{text}"),
    "and": ("{others} and {last}", "{others}和{last}"),
    "none": ("none", "无"),
    "seated": (
        "{title} for {count} players. You are {name}.",
        "{title}，{count}人对局。你是{name}。",
    ),
    "watching": (
        "{title} for {count} players. You are watching, and see every hand.",
        "{title}，{count}人对局。你在旁观，能看到所有手牌。",
    ),
    "hand": ("Hand", "手牌"),
    "your hand": ("Your hand", "你的手牌"),
    "their hand": ("{who}'s hand", "{who}的手牌"),
    "cards": ("{count} cards", "{count}张牌"),
    "one card": ("1 card", "1张牌"),
    "recent": ("Recent events:", "最近发生的事："),
    "moves": (
        "Legal moves (answer with the words before a colon):",
        "可选的行动（请用冒号前面的文字回答）：",
    ),
    "scores": ("Final scores", "最终得分"),
    "winner": ("Winner", "赢家"),
    "won": ("{who} won!", "{who}赢了！"),
    "nobody won": ("Nobody won.", "没有人获胜。"),
    "cut short": ("The game was cut short. {outcome}", "对局提前结束。{outcome}"),
    "in the lead": ("In the lead: {who}.", "领先的是{who}。"),
    "nobody leads": ("Nobody is in the lead.", "没有人领先。"),
    "forfeit": ("{who} made an illegal move and gave up the game.", "{who}违规出牌，被判负。"),
    "end": ("The game is over.", "游戏结束。"),
    # At the terminal.
    "welcome": ("Welcome to {title} ({others})", "来玩{title}（{others}）"),
    "prompt": ("Your move", "请选择"),
    "prompt help": (
        "Type a number or a move. h: hint, r: rules, q: quit.",
        "输入编号或行动。h：提示，r：规则，q：退出。",
    ),
    "not understood": (
        "That is not one clear move. Type a number from 1 to {count}.",
        "没有这个选项。请输入 1 到 {count} 之间的编号。",
    ),
    "hint wins": (
        "Hint from {name}, its own choice first, with your chance of winning after each move:",
        "{name} 的提示，它的选择在最前。后面是走这一步之后你的胜率：",
    ),
    "hint estimates": (
        "These are estimates, for play against {opponent}, so a small gap means little.",
        "胜率只是估计，对手是 {opponent}，可能高了或低了。",
    ),
    "hint shares": (
        "Hint from {name}, with how often it would make each move (not your chance of winning):",
        "{name} 的提示。后面是它有多大可能走这一步，不是你的胜率：",
    ),
    "hint move": ("Hint from {name}, which would choose:", "{name} 的提示。它会选："),
    "hint without expert": (
        "The expert knows only the default deck, so {name} gives the hints. "
        "For an agent that you trained on this deck, use --hint.",
        "牌换过了，高手没有玩过，所以改用 {name} 给出提示。要用你的机器人，请加上 --hint。",
    ),
    "no hint": ("No hint: {cause}", "无法提示：{cause}"),
    "goodbye": ("Bye for now!", "下次再玩！"),
    "saved": ("Replay saved in {path}", "回放已保存到 {path}"),
    "step": ("Step {step} of {steps}", "第 {step} 步，共 {steps} 步"),
    "replay help": (
        "Enter: next, b: back, a number: that step, e: end, s: next seat, q: quit.",
        "回车：下一步，b：上一步，数字：跳到该步，e：结尾，s：换座位，q：退出。",
    ),
    "bot move": ("A bot moved for {whom}.", "机器人替{whom}走了这一步。"),
    "bot moves": ("Moves that a bot made for {whom}: {count}.", "机器人替{whom}走了{count}步。"),
    "unfinished": ("The recording stops here.", "记录到此为止。"),
}


def checked_language(language: Any) -> str:
    tidy = language.strip().lower() if isinstance(language, str) else language
    return one_of("language", tidy, LANGUAGES)


def printable(name: str) -> str:
    """Without the control characters that would command a terminal."""
    if name.isprintable():
        return name
    return "".join(" " if unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") else c for c in name)


class Words:
    """Text for one viewer (None: the spectator) in one language. `names` are by seat.

    It returns plain text, with the names as they were given: escape it for HTML.
    """

    phrases: ClassVar[Phrases] = PHRASES

    def __init__(
        self,
        setup: Setup,
        language: str = "en",
        viewer: int | None = None,
        names: Sequence[str] | None = None,
    ) -> None:
        self.setup = setup
        self.language = checked_language(language)
        self.viewer = viewer
        self._column = LANGUAGES.index(self.language)
        if names is None:
            names = [self.say("player", seat=seat) for seat in range(setup.num_players)]
        self.names = [printable(name) for name in names]

    @staticmethod
    def for_setup(
        setup: Setup,
        language: str = "en",
        viewer: int | None = None,
        names: Sequence[str] | None = None,
    ) -> "Words":
        """That game's words."""
        return setup.spec.words(setup, language, viewer, names)

    @staticmethod
    def for_scene(
        scene: Scene, language: str = "en", names: Sequence[str] | None = None
    ) -> "Words":
        return Words.for_setup(scene.setup, language, scene.viewer, names)

    # What each game supplies.

    def card_name(self, card: str) -> str:
        """The name printed on a card such as "smell-3" or "toilet-orange"."""
        raise NotImplementedError

    def action_label(self, scene: Scene, action: int) -> str:
        """One of the scene's legal actions, as a button would say it."""
        raise NotImplementedError

    def score_sum(self, scene: Scene, seat: int) -> str:
        """How a seat's final score came about, as far as the viewer can tell."""
        raise NotImplementedError

    def rules(self) -> str:
        """The rules under these options, in paragraphs: for a person, or as a prompt."""
        raise NotImplementedError

    def situation(self, scene: Scene) -> list[str]:
        """Lines that describe the current position."""
        raise NotImplementedError

    def awaited(self, scene: Scene) -> str:
        """What a game in progress is waiting for."""
        raise NotImplementedError

    def event(self, event: Event) -> str:
        """An event of the viewer's history, as a sentence. A game adds its own kinds."""
        return self.say(event.kind, who=self.who(event.seat))

    def worth_telling(self, events: Sequence[Event]) -> list[Event]:
        """The events of whole steps, less those that would only clutter a log."""
        return [e for e in events if e.kind != "deal" or e.seat == self.viewer]

    # Shared by all games.

    def say(self, key: str, /, **values: Any) -> str:
        return self.phrases[key][self._column].format(**values)

    def who(self, seat: int | None) -> str:
        """The subject of a sentence."""
        return "" if seat is None else self.say("you") if seat == self.viewer else self.names[seat]

    def whom(self, seat: int | None) -> str:
        mine = seat is not None and seat == self.viewer
        return self.say("you, as object") if mine else self.who(seat)

    def listed(self, items: Iterable[str]) -> str:
        return self.say("comma").join(items) or self.say("none")

    def together(self, names: Iterable[str]) -> str:
        *others, last = [*names] or [""]
        return self.say("and", others=self.listed(others), last=last) if others else last

    def hand_title(self, seat: int) -> str:
        return self.say("your hand" if seat == self.viewer else "their hand", who=self.who(seat))

    def labelled(self, label: str, text: str) -> str:
        return self.say("labelled", label=label, text=text)

    def card_count(self, count: int) -> str:
        return self.say("one card" if count == 1 else "cards", count=count)

    def tell(self, events: Sequence[Event]) -> list[str]:
        """The sentences of a log."""
        return [self.event(event) for event in self.worth_telling(events)]

    def parse_action(self, scene: Scene, text: str) -> int:
        """The legal action that `text` means: by its name, or its label in any language."""
        return self.vocabulary(scene).read(text)

    def vocabulary(self, scene: Scene) -> Vocabulary:
        if not scene.legal_actions:
            raise ValueError(f"seat {scene.viewer} is not to move, so it has no action to name")
        # With bare numbers as names too, "ask 1" is refused where it could be +1 or Player 1.
        numbers = [str(seat) for seat in range(self.setup.num_players)]
        voices = [self, Words.for_scene(scene, "en", numbers)]
        voices += [Words.for_scene(scene, language) for language in LANGUAGES]
        spellings = {action: [name] for action, name in enumerate(self.setup.spec.action_names)}
        for action in scene.legal_actions:
            spellings[action] += [voice.action_label(scene, action) for voice in voices]
        return Vocabulary(spellings, scene.legal_actions)

    def status(self, scene: Scene) -> str:
        """One line: who is to do what, or who won."""
        result = scene.result
        if result is None:
            return self.awaited(scene)
        winners = [seat for seat in scene.seats if seat in result.winners]
        if result.truncated:
            key = "in the lead" if winners else "nobody leads"
            return self.say(
                "cut short", outcome=self.say(key, who=self.together(map(self.whom, winners)))
            )
        return self.say(
            "won" if winners else "nobody won", who=self.together(map(self.who, winners))
        )

    def describe(self, scene: Scene) -> str:
        """The situation, recent events and legal moves, or the final scores."""
        setup, viewer = self.setup, self.viewer
        heading = self.say(
            "watching" if viewer is None else "seated",
            title=self.say("title"),
            count=setup.num_players,
            name=self.names[viewer or 0],
        )
        recent = self.worth_telling(scene.history)[-RECENT_EVENTS:]
        closing = [self.status(scene)]
        if scene.result is not None:
            closing += [self.labelled(self.who(s), self.score_sum(scene, s)) for s in scene.seats]
        elif scene.legal_actions:
            closing.append(self.say("moves"))
            closing += [
                f"- {setup.spec.action_names[action]}: {self.action_label(scene, action)}"
                for action in scene.legal_actions
            ]
        log = [self.say("recent"), *(f"- {self.event(event)}" for event in recent)]
        paragraphs = [[heading], self.situation(scene), log if recent else [], closing]
        return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)
