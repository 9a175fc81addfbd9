"""Pictures, the window and GIFs."""

import copy
import pickle
import sys
from itertools import islice, pairwise

import gymnasium
import numpy as np
import pytest

from gopoo_env import gopoo_v0
from gopoo_env.games import set_up
from gopoo_env.games.scene import Scene
from gopoo_env.games.text.wording import Words
from gopoo_env.render import window
from gopoo_env.render.pictures import draw
from gopoo_env.show import Replay, write_gif
from tests.support.apis import IDS, LARGEST_DECK, LOPSIDED_DECK, MODULES, SHORT, TABLES, every_game
from tests.support.showing import finished, positions

Image = pytest.importorskip("PIL.Image")
SHAPE = (688, 960, 3)


def picture(game, viewer, language="en", names=None):
    scene = Scene.of_game(game, viewer)
    return np.array(draw(scene, Words.for_scene(scene, language, names)))


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_headless_frames_are_full_and_change(game, players):
    env = gymnasium.make(IDS[game], num_players=players, render_mode="rgb_array")
    _, info = env.reset(seed=0)
    frames = [env.render()]
    for _ in range(3):
        *_, info = env.step(int(np.flatnonzero(info["action_mask"])[-1]))
        frames.append(env.render())
    assert all(frame.shape == SHAPE and frame.dtype == np.uint8 for frame in frames)
    assert len(np.unique(frames[0][::4, ::4, 0])) > 100
    assert not any(np.array_equal(*pair) for pair in pairwise(frames))


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("gopoo", {"deck": LARGEST_DECK, "memory": False}),
        ("gopoo", {"deck": LOPSIDED_DECK, "ending": "play_on"}),
        ("gopoo", {"max_cycles": 3}),
        ("poopyhead", {"rounds": 30}),
    ],
)
def test_crowded_and_finished_tables_are_drawn_for_a_seat_and_the_spectator(game, options):
    table = finished(game, 4, **options)
    assert not np.array_equal(picture(table, 0), picture(table, None, "zh"))


def test_the_font_has_every_letter_and_other_names_are_not_drawn_as_boxes():
    from gopoo_env.render.canvas import can_write

    for game in MODULES:
        for key, pair in Words.for_setup(set_up(game)).phrases.items():
            assert key == "rules" or can_write("".join(pair)), "run docs/media/cut_font.py"
    game = gopoo_v0.Game(seed=0)
    assert np.array_equal(picture(game, 0, names=["Ann", "Жора"]), picture(game, 0))
    assert not np.array_equal(picture(game, 0, names=["Ann", "Zoë"]), picture(game, 0))


def test_human_mode_prints_text_without_a_display(capsys):
    env = gopoo_v0.env(render_mode="human")
    env.reset(seed=0)
    assert capsys.readouterr().out == env.game.view(0).text() + "\n"


def test_without_the_extra_human_mode_says_so_and_rgb_array_refuses(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "PIL", None)
    with pytest.warns(UserWarning, match=r"Showing text instead.*\[render\]"):
        gopoo_v0.env(render_mode="human").reset(seed=0)
    assert "Your turn" in capsys.readouterr().out
    with pytest.raises(ImportError, match=r'pip install "\.\[render\]"'):
        gopoo_v0.env(render_mode="rgb_array")


@pytest.mark.needs("pygame")
def test_the_window_shows_the_picture_until_it_is_closed(monkeypatch, capsys):
    import pygame

    monkeypatch.setattr(window, "NO_SCREEN", ())  # takes SDL's dummy driver for a screen
    env = gopoo_v0.env(render_mode="human")
    env.reset(seed=0)
    shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    assert np.array_equal(shown, picture(env.game, 0))
    assert copy.deepcopy(env).render_mode == pickle.loads(pickle.dumps(env)).render_mode
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    env.step(0)
    env.step(0)
    assert pygame.display.get_surface() is None
    assert "Your turn" not in capsys.readouterr().out
    env.close()


@every_game
@pytest.mark.needs("moviepy")
def test_record_video(game, tmp_path):
    from moviepy import VideoFileClip

    env = gymnasium.make(IDS[game], render_mode="rgb_array")
    env = gymnasium.wrappers.RecordVideo(env, str(tmp_path / "videos"))
    _, info = env.reset(seed=0)
    for _ in range(3):
        *_, info = env.step(int(info["action_mask"].argmax()))
    last = env.unwrapped.render()
    env.close()
    with VideoFileClip(next((tmp_path / "videos").glob("*.mp4"))) as clip:
        frames = list(clip.iter_frames())
    assert len(frames) == 4
    assert np.abs(frames[-1].astype(int) - last).mean() < 6


@every_game
def test_a_gif_shows_each_step(game, tmp_path):
    replay = Replay.of(finished(game, **SHORT[game]))
    write_gif(tmp_path / "game.gif", replay, viewer=1, first=2, last=5)
    with Image.open(tmp_path / "game.gif") as gif:
        assert gif.n_frames == 4
        for frame, table in enumerate(islice(positions(game, **SHORT[game]), 2, 6)):
            gif.seek(frame)
            error = np.abs(np.array(gif.convert("RGB")).astype(int) - picture(table, 1))
            assert error.mean() < 3 and error.max() < 120
    with pytest.raises(ValueError, match="the last step must be"):
        write_gif(tmp_path / "other.gif", replay, last=10_000)
    assert [path.name for path in tmp_path.iterdir()] == ["game.gif"]
