"""A person plays a game in the terminal."""

import unicodedata

from gopoo_env._checks import seed_or_entropy, whole_number
from gopoo_env._files import PathLike
from gopoo_env.agents.seated import SeatedAgent
from gopoo_env.agents.spec import AgentLike, load_all, parse_opponents
from gopoo_env.games.game import Game
from gopoo_env.games.scene import Scene
from gopoo_env.games.setup import Setup
from gopoo_env.games.text.wording import Words, printable
from gopoo_env.show.replays.files import append_replay, prepare_to_append
from gopoo_env.show.replays.recording import recorded_name
from gopoo_env.show.replays.replay import Replay
from gopoo_env.show.terminal.hints import Hints
from gopoo_env.show.terminal.screen import Screen

HINT = ("h", "hint", "提示")
RULES = ("r", "rules", "?", "help", "规则", "帮助")
QUIT = ("q", "quit", "exit", "退出")
MAX_DIGITS = 9


def play(
    setup: Setup,
    opponents: AgentLike,
    seat: int = 0,
    seed: int | None = None,
    language: str = "en",
    record: PathLike | None = None,
    hinter: AgentLike | None = None,
) -> None:
    """One game. However it ends, Ctrl-C included, it is added to the `record` file."""
    count = setup.num_players
    seat, seed = whole_number("seat", seat, 0, count - 1), seed_or_entropy(seed)
    screen = Screen(Words.for_setup(setup, language, seat))
    words = screen.words
    agents = {
        place % count: SeatedAgent(agent, setup, place % count, seed, full_observation=True)
        for place, agent in enumerate(load_all(parse_opponents(opponents, setup), setup), seat + 1)
    }
    hints = Hints(hinter, setup, seat, words)
    if record is not None:
        prepare_to_append(record)
    game = setup.new_game(seed)
    players = ["human" if s == seat else recorded_name(agents[s].name) for s in range(count)]
    others = [words.labelled(words.who(s), printable(players[s])) for s in sorted(agents)]
    screen.say(words.say("welcome", title=words.say("title"), others=words.listed(others)), "bold")
    try:
        _play_on(game, seat, agents, screen, hints)
    except EOFError:
        screen.say("\n" + words.say("goodbye"))
    except KeyboardInterrupt:
        screen.say("\n" + words.say("goodbye"))
        raise
    finally:
        if record is not None:
            append_replay(record, Replay.of(game, players, seat))
            screen.say(words.say("saved", path=record), "dim")


def _play_on(
    game: Game, seat: int, agents: dict[int, SeatedAgent], screen: Screen, hints: Hints
) -> None:
    shown = 0
    while True:
        view = game.view(seat)
        scene = Scene.of_view(view)
        screen.events(scene.history[shown:])
        shown = len(scene.history)
        if game.done:
            return screen.table(scene)
        moves = {
            mover: agents[mover].choose(game.view(mover), allow_illegal=game.setup.forfeits)
            for mover in game.to_move
            if mover != seat
        }
        if scene.legal_actions:
            hints.note_turn(view)
        if len(scene.legal_actions) == 1:  # there is nothing to ask
            moves[seat] = scene.legal_actions[0]
        elif scene.legal_actions:
            screen.table(scene)
            moves[seat] = _choose(scene, screen, hints)
            screen.say()
        game.step(*(moves[mover] for mover in game.to_move))


def _choose(scene: Scene, screen: Screen, hints: Hints) -> int:
    words, legal = screen.words, scene.legal_actions
    labels = [words.action_label(scene, action) for action in legal]
    screen.choices(labels)
    screen.say(words.say("prompt help"), "dim")
    while True:
        answer = normalised(screen.ask(words.say("prompt")))
        if answer in QUIT:
            raise EOFError
        if answer in HINT:
            screen.say("\n".join(hints.lines()), "magenta")
        elif answer in RULES:
            screen.say(f"\n{words.rules()}\n")
            screen.choices(labels)
        elif (number := parse_number(answer)) and number <= len(legal):
            return legal[number - 1]
        else:
            try:
                return words.parse_action(scene, answer)
            except ValueError:
                screen.say(words.say("not understood", count=len(legal)), "yellow")


def normalised(answer: str) -> str:
    """Lower case, with the wide letters and digits of Chinese keyboards made plain."""
    return unicodedata.normalize("NFKC", answer).lower().strip(" .。")


def parse_number(answer: str) -> int | None:
    return int(answer) if answer.isdecimal() and len(answer) <= MAX_DIGITS else None
