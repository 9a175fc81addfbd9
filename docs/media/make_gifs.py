"""Makes the README's GIFs: `python docs/media/make_gifs.py`."""

from dataclasses import replace
from pathlib import Path

from gopoo_env.show import Replay, play_games, write_gif

STEPS, EARLIEST = 18, 30  # by then the table has something on it
# The events that each GIF must show. It ends on the last of them.
WANTED = {"gopoo": ("refuse", "give", "attack", "story"), "poopyhead": ("call", "stuck", "pile")}


def lively_ending(replay: Replay, wanted: tuple[str, ...]) -> int | None:
    lengths = [len(game.history(0)) for game in replay.positions()]
    history = replay.final().history(0)
    for last in range(EARLIEST + STEPS, len(lengths)):
        kinds = {event.kind for event in history[lengths[last - STEPS] : lengths[last]]}
        closing = {event.kind for event in history[lengths[last - 1] : lengths[last]]}
        if kinds >= set(wanted) and wanted[-1] in closing:
            return last
    return None


for game, wanted in WANTED.items():
    for replay in play_games(["smart", "normal", "easy"], game, games=50, seed=0):
        if last := lively_ending(replay, wanted):
            path = Path(__file__).with_name(f"{game}.gif")
            write_gif(
                path,
                replace(replay, players=("Bear", "Cat", "Frog")),
                first=last - STEPS,
                last=last,
            )
            print(f"{path}: {path.stat().st_size:,} bytes")
            break
