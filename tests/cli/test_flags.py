"""A flag or an option takes effect, or is refused."""

import gymnasium
import pytest

from gopoo_env import gopoo_v0, load_agent
from tests.support.processes import ROOT
from tests.support.showing import gopoo  # noqa: F401

GAMES = ROOT / "tests/samples/replay_format_1.jsonl"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("exploit easy --game poopyhead --exact --games 10", "leave out --games"),
        ("exploit easy --game poopyhead --exact --option num_players=3", "contradicts"),
        ("eval easy --option max_cycles=5 --option max_cycles=6", "given twice"),
        ("eval easy --force", "needs record"),
        ("ladder --out out --benchmark 1 --panel easy", "give one of them"),
        (f"replay {GAMES} --check --seat 1 --from 0", "leave out --seat, --from"),
        (f"replay {GAMES} --json --number 2 --language zh", "leave out --number, --language"),
        (f"replay {GAMES} --force", "no --gif"),
    ],
)
def test_a_flag_that_would_do_nothing_is_refused(command, cause, gopoo, tmp_path):  # noqa: F811
    code, _, error = gopoo(command)
    assert code == 2 and cause in error and not list(tmp_path.iterdir())


@pytest.mark.parametrize("options", [{"num_players": 3}, {"Opponents": "easy"}, {"Deal": []}])
def test_reset_refuses_an_option_that_it_would_ignore(options):
    for env in (gopoo_v0.env(), gymnasium.make("GoPoo-v0"), gymnasium.make_vec("GoPoo-v0", 2)):
        with pytest.raises(ValueError, match="cannot take the option"):
            env.reset(options=options)


def test_load_agent_seeds_an_agent_that_is_already_loaded():
    bot, position = load_agent("random"), gopoo_v0.Game(seed=0).observe(0)
    first, again, other = (load_agent(bot, seed=seed) for seed in (1, 1, 2))
    moves = [[agent.act(*position) for _ in range(20)] for agent in (first, again, other)]
    assert moves[0] == moves[1] != moves[2]
