"""Steps through a replay in the terminal."""

import sys

from gopoo_env.games.scene import Scene
from gopoo_env.games.text.wording import Words
from gopoo_env.show.replays.replay import Replay
from gopoo_env.show.terminal.play import QUIT, normalised, parse_number
from gopoo_env.show.terminal.screen import Screen

FORWARD, BACK, END, SEAT = ("", "n", "next"), ("b", "back"), ("e", "end"), ("s", "seat")


def step_through(replay: Replay, viewer: int | None, language: str = "en", step: int = 0) -> None:
    """`viewer` is a seat, or None for a spectator. When piped input ends, it plays to the end."""
    last = len(replay.transcript.steps)
    viewers = [*range(replay.setup.num_players), None]
    while True:
        screen = Screen(Words.for_setup(replay.setup, language, viewer, replay.labels(language)))
        words = screen.words
        scene = _show(screen, replay, step)
        screen.say(words.say("replay help"), "dim")
        try:
            answer = _command(screen, words.say("step", step=step, steps=last), last)
        except EOFError:
            screen.say()
            if not sys.stdin.isatty() and step < last:
                final = Scene.of_game(replay.final(), viewer)
                screen.events(final.history[len(scene.history) :])
                screen.table(final)
            return
        screen.say()
        if answer in QUIT or (answer in FORWARD and step == last):
            return
        if answer in SEAT:
            viewer = viewers[(viewers.index(viewer) + 1) % len(viewers)]
        elif answer in (*FORWARD, *BACK):
            step = max(step + (1 if answer in FORWARD else -1), 0)
        else:
            step = last if answer in END else int(answer)


def _show(screen: Screen, replay: Replay, step: int) -> Scene:
    """Prints the events of that step, and the state after it."""
    viewer = screen.words.viewer
    scene = Scene.of_game(replay.position(step), viewer)
    earlier = Scene.of_game(replay.position(step - 1), viewer).history if step else ()
    screen.events(scene.history[len(earlier) :])
    screen.table(scene)
    for note in replay.bot_move_notes(screen.words, step - 1 if step else None):
        screen.say(note, "yellow")
    if step == len(replay.transcript.steps) and replay.result is None:
        screen.say(screen.words.say("unfinished"), "yellow")
    return scene


def _command(screen: Screen, prompt: str, last: int) -> str:
    while True:
        answer = normalised(screen.ask(prompt))
        number = parse_number(answer)
        if answer in (*FORWARD, *BACK, *END, *SEAT, *QUIT) or (
            number is not None and number <= last
        ):
            return answer
        screen.say(screen.words.say("replay help"), "yellow")
