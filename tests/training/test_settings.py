"""A setting takes effect, or is refused."""

import json

import pytest

from gopoo_env import training
from gopoo_env.training import Settings
from tests.support.processes import ROOT
from tests.support.showing import gopoo  # noqa: F401
from tests.support.training import TINY_RECIPE


@pytest.mark.parametrize(
    "settings",
    [
        {"memory_width": 8},
        {"anchor_rate": 0.5},
        {"playouts": 2},
        {"reward": "score", "haste": 0.5},
        {"game": "poopyhead", "impatience": 0.5},
        {"game": "poopyhead", "method": "solver", "entropy": 0.5},
        {"game": "poopyhead", "method": "odds", "minibatch": 64},
        {"network": "mine:Net", "precision": "bfloat16"},
    ],
    ids=lambda settings: [*settings][-1],
)
def test_a_setting_that_would_do_nothing_is_refused(settings, tmp_path):
    with pytest.raises(ValueError, match=f"{[*settings][-1]} would have no effect"):
        training.train(Settings(**settings), tmp_path / "run")
    assert not list(tmp_path.iterdir())


def test_no_shipped_recipe_has_one():
    recipes = list((ROOT / "training/recipes").rglob("*.toml"))
    assert len(recipes) >= 10
    for recipe in recipes:
        Settings.from_recipe(recipe).check_for_new_run()


@pytest.mark.parametrize("pair", [("smart", "Smart"), ("smart", "smart-v1"), ("a.zip", "./a.zip")])
def test_a_league_cannot_hold_one_opponent_twice(pair, tmp_path):
    with pytest.raises(ValueError, match="one opponent twice"):
        training.train(Settings(league=dict.fromkeys(pair, 1)), tmp_path)


def test_set_finds_a_league_entry_in_any_spelling(gopoo, tmp_path):  # noqa: F811
    (tmp_path / "r.toml").write_text(f'{TINY_RECIPE}game = "poopyhead"\nsteps = 500')
    sets = "--set league.Smart-v1=0.4 --set league.SELF=0.2 --set players=3"
    assert gopoo(f"train r.toml --out run --games 2 {sets}")[0] == 0
    league = json.loads((tmp_path / "run/settings.json").read_text())["league"]
    assert league == Settings("poopyhead", players=3).league | {"smart": 0.4, "self": 0.2}
    for twice in ("--set league.smart=1", "--set options.rounds=1 --option rounds=2"):
        code, _, error = gopoo(f"train r.toml --out other {sets} {twice}")
        assert code == 2 and "given twice" in error


def test_a_recipe_may_hold_the_spaces_of_pasted_text(tmp_path):
    text = "seed\u00a0=\u20031\nagainst\u3000= 'my\u00a0agent.zip'  # it's mine\n"
    (tmp_path / "r.toml").write_text(text, "utf-8")
    assert Settings.from_recipe(tmp_path / "r.toml") == Settings(
        seed=1, against="my\u00a0agent.zip"
    )
