"""Draws a replay as an animated GIF."""

from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from gopoo_env._checks import whole_number
from gopoo_env._extras import needs_extra
from gopoo_env._files import PathLike, is_stream
from gopoo_env._outputs import Output
from gopoo_env.games.scene import Scene
from gopoo_env.games.text.wording import Words
from gopoo_env.show.replays.replay import Replay

MAX_FRAMES = 1000  # Pillow holds them all until the end, at 0.7 MB each.
# A frame stays long enough for its new events to be read.
BASE_MS, MS_PER_BYTE, LAST_FRAME_MS = 500, 14, 3000
PALETTE_FRAMES, COLOURS = 6, 192


def write_gif(
    path: PathLike,
    replay: Replay,
    viewer: int | None = 0,
    language: str = "en",
    first: int = 0,
    last: int | None = None,
    progress: Callable[[int, int], None] | None = None,
    *,
    force: bool = False,
) -> None:
    """Draws a game as an animated GIF, with a frame for each step. It needs the [render] extra.

    Args:
        path: The file, whose name ends in `.gif`.
        replay: The game.
        viewer: The seat whose view is drawn. None draws every card.
        language: "en" or "zh".
        first: The first step to draw. Step 0 is the deal.
        last: The last step to draw. By default it is the end of the game.
        progress: A function that is called with the number of frames drawn and the total.
        force: If true, it may replace a file that this package did not write.

    Raises:
        ValueError: If there would be over 1,000 frames, or the file is misnamed, cannot be written
            or may not be replaced.
    """
    with needs_extra("render", "Drawing a GIF"):
        from PIL import Image

    steps = len(replay.transcript.steps)
    first = whole_number("the first step", first, 0, steps)
    last = steps if last is None else whole_number("the last step", last, first, steps)
    count = last - first + 1
    if count > MAX_FRAMES:
        raise ValueError(f"a GIF holds up to {MAX_FRAMES:,} steps, not {count:,}: draw a part")
    if Path(path).suffix.lower() != ".gif" and not is_stream(path):
        raise ValueError(f"the name of a GIF must end in .gif, unlike {path}")
    output = gif_output(path, force).check()
    words = Words.for_setup(replay.setup, language, viewer, replay.labels(language))
    from gopoo_env.render.pictures import draw  # It needs the [render] extra.

    scenes = [Scene.of_game(game, viewer) for game in islice(replay.positions(), first, last + 1)]

    # With one palette for all frames, each stores only what changed.
    samples = [
        draw(scene, words) for scene in (*scenes[:: -(-count // PALETTE_FRAMES)], scenes[-1])
    ]
    strip = Image.new("RGB", (samples[0].width, samples[0].height * len(samples)))
    for row, sample in enumerate(samples):
        strip.paste(sample, (0, row * sample.height))
    palette = strip.quantize(COLOURS, Image.Quantize.FASTOCTREE)

    def frames() -> Iterator[Any]:
        for done, scene in enumerate(scenes, 1):
            yield draw(scene, words).quantize(palette=palette, dither=Image.Dither.NONE)
            if progress:
                progress(done, count)

    rest = frames()
    durations = [_duration(*pair, words) for pair in pairwise([scenes[0], *scenes])]
    durations[-1] = LAST_FRAME_MS
    with output.writing() as scratch:
        next(rest).save(
            scratch, "GIF", save_all=True, append_images=rest, duration=durations, loop=0
        )


def gif_output(path: PathLike, force: bool) -> Output:
    return Output(path, "GIF", force)


def _duration(before: Scene, scene: Scene, words: Words) -> int:
    text = "".join(words.tell(scene.history[len(before.history) :]))
    return BASE_MS + MS_PER_BYTE * len(text.encode())  # A Chinese character counts for three.
