"""The soak command runs, and its checks can fail."""

import numpy as np
import pytest

from baselines import soak
from gopoo_env.agents.runner import Runner
from gopoo_env.agents.spec import load
from gopoo_env.games import set_up


def test_a_short_soak_plays_every_share(monkeypatch, capsys):
    monkeypatch.setattr(soak, "TABLES", 20)
    soak.soak(games=20 * len(soak.MIX) + 1)
    output = capsys.readouterr().out
    assert f"No invariant broken in {20 * len(soak.MIX) + 1} endings" in output
    assert "and 0 positions" not in output


def test_a_soak_fails_if_memory_grows(monkeypatch):
    monkeypatch.setattr(soak, "TABLES", 1)
    monkeypatch.setattr(soak, "peak_memory_mb", iter(range(100, 1000)).__next__)
    with pytest.raises(SystemExit, match="Memory grew"):
        soak.soak(games=50)


@pytest.mark.parametrize(
    ("game", "field", "change", "invariant"),
    [
        ("gopoo", "hand", 1, "cards are conserved"),
        ("gopoo", "face_up", 1, "cards are conserved"),
        ("gopoo", "hand_sizes", 1, "hand sizes"),
        ("gopoo", "hand_sizes", 70, "their space"),
        ("gopoo", "at_least", 6, "bounds are sound"),
        ("gopoo", "story_points", 1, "stories add up"),
        ("gopoo", "diarrhea_points", 1, "attacks add up"),
        ("gopoo", "scores", 1, "scores follow"),
        ("gopoo", "winners", 1, "winners follow"),
        ("gopoo", "offenders", 1, "has a move"),
        ("gopoo", "status", -1, "games end"),
        ("gopoo", "rewards", 1, "sum to zero"),
        ("poopyhead", "hand", 1, "cards are conserved"),
        ("poopyhead", "hand_sizes", 1, "hand sizes"),
        ("poopyhead", "piles", 1, "a pile a round"),
        ("poopyhead", "window", 1, "one caller"),
        ("poopyhead", "winners", 1, "winners follow"),
    ],
)
def test_one_wrong_number_in_one_table_is_caught(game, field, change, invariant):
    setup, everyone = set_up(game, num_players=3), np.arange(4)
    runner = Runner(setup, 4, [load("easy", setup)] * 3)
    runner.start(everyone, everyone.astype(np.uint64), everyone * 0)
    runner.run()
    soak.check_endings(runner)
    (runner.rewards if field == "rewards" else runner.states[field])[2:3].flat[0] += change
    with pytest.raises(soak.BrokenInvariantError, match=invariant):
        soak.check_endings(runner)
