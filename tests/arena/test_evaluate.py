"""`evaluate`, `compare` and `gopoo eval`."""

import json
import random
from pathlib import Path

import numpy as np
import pytest

from gopoo_env import AgentError, evaluate, load_agent
from gopoo_env.agents import Policy
from gopoo_env.agents.spec import load
from gopoo_env.arena import compare
from gopoo_env.arena.evaluation import evaluation_setup
from gopoo_env.arena.matches import Outcomes, play_block
from gopoo_env.games import GAMES, set_up
from tests.support import arena_agents as agents
from tests.support.arena import gopoo, same_games

SAMPLES = Path(__file__).parents[1] / "samples"
both_games = pytest.mark.parametrize("game", GAMES)


class Witness:
    """Notes what each of its copies was started with, and first saw."""

    shared_attributes = ("notes",)

    def __init__(self):
        self.notes = []

    def start(self, seat, options, seed):
        self.note = {"seat": seat, "options": options, "seed": seed}
        self.notes.append(self.note)

    def choose(self, view):
        self.note.setdefault("hand", view.fields["hand"].tobytes())
        self.note["size"] = view.observation.size
        return view.legal_actions[0]


@both_games
@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_report_adds_up(game, players):
    report = evaluate("normal", "easy", game, players, games=301, seed=1)
    deals = -(-301 // players)
    assert report.games == deals * players
    assert report.rewards.shape == report.scores.shape == (deals, players)
    assert report.par < report.win_rate_ci[0] < report.win_rate < report.win_rate_ci[1]
    assert report.mean_reward_ci[0] < report.mean_reward < report.mean_reward_ci[1]
    assert (report.truncated, report.illegal) == (0, 0)
    won, winners = report.outcomes.won, report.outcomes.won + report.outcomes.opponents_won
    split = (winners > 0) & (winners < players)
    shares = np.where(won, 1 / np.maximum(winners, 1), -1 / np.maximum(players - winners, 1))
    assert report.rewards == pytest.approx(shares * split)


def test_par():
    pars = [evaluate("easy", "easy", game, n, games=1).par for game in GAMES for n in (2, 3, 4)]
    assert pars == pytest.approx([1 / 2, 1 / 3, 1 / 4, 0.5, 0.5432, 0.6621], abs=5e-5)


@both_games
def test_a_seed_fixes_the_games_and_a_longer_run_extends_a_shorter(game):
    short, long, other = (
        evaluate("normal", "easy", game, games=games, seed=seed)
        for games, seed in ((100, 7), (1100, 7), (100, 8))
    )
    assert np.array_equal(short.outcomes.play_stats, long.outcomes.play_stats[:50])
    assert not np.array_equal(short.outcomes.play_stats, other.outcomes.play_stats)


@both_games
def test_blocks_do_not_change_the_games(game):
    setup = evaluation_setup(game, 3, None)
    agents = [load(name, setup) for name in ("random", "easy", "smart")]
    blocks = range(7), range(7, 20), range(20)
    *parts, whole = (play_block(setup, agents, 3, deals)[0] for deals in blocks)
    assert all(map(np.array_equal, Outcomes.joined(parts), whole))


def test_each_deal_is_played_from_every_seat_and_no_two_seats_share_a_seed():
    ours, theirs = Witness(), Witness()
    evaluate(ours, theirs, "poopyhead", 3, games=30, options={"rounds": 1})
    assert [note["seat"] for note in ours.notes] == [0, 1, 2] * 10
    assert ours.notes[0]["options"]["rounds"] == 1
    hands = np.empty((30, 3), object)
    for number, note in [
        *enumerate(ours.notes),
        *((n % 30, x) for n, x in enumerate(theirs.notes)),
    ]:
        hands[number, note["seat"]] = note["hand"]
    by_deal = hands.reshape(10, 3, 3)
    assert (by_deal == by_deal[:, :1]).all()
    assert len({tuple(deal) for deal in by_deal[:, 0]}) == 10
    assert len({note["seed"] for note in ours.notes + theirs.notes}) == 30 * 3


def test_policies_never_share_a_random_number(monkeypatch):
    drawn = []

    def sample(probabilities, random):
        drawn.extend(random.tolist())
        return probabilities.argmax(axis=1)

    class First(Policy):
        def compute_probabilities(self, vectors, masks):
            return np.eye(masks.shape[1])[masks.argmax(axis=1)]

    monkeypatch.setattr("gopoo_env.agents.adapters.sample", sample)
    agent = First("first", set_up("poopyhead"))
    evaluate(agent, agent, "poopyhead", 4, games=40, options={"rounds": 1})
    assert len(set(drawn)) == len(drawn) > 1000


@both_games
def test_every_kind_of_agent_plays_the_same_games(game):
    kinds = [
        agents.first_legal,
        agents.FirstLegal(),
        agents.FirstLegalFromView(),
        "tests.support.arena_agents:first_legal",
        "tests.support.arena_agents:FirstLegal",
        "tests.support.arena_agents:FirstLegalFromView",
        load_agent(agents.FirstLegal(), game),
    ]
    for play in (
        lambda kind: evaluate(kind, "normal", game, games=4),
        lambda kind: evaluate("normal", ["easy", kind], game, 3, games=3),
    ):
        first, *rest = map(play, kinds)
        assert all(same_games(first, report) for report in rest)


@both_games
def test_a_network_plays_the_same_by_name_from_its_file_and_loaded(game, tmp_path):
    expert, path = load_agent("expert", game), tmp_path / "mine.safetensors"
    expert.networks[2].weights.save(path)
    first, *rest = (evaluate(kind, "easy", game, games=20) for kind in ("expert", expert, path))
    assert all(same_games(first, report) for report in rest)


@pytest.mark.needs("sb3_contrib")
def test_an_sb3_zip_plays_its_models_policy(tmp_path):
    import torch
    from sb3_contrib import MaskablePPO

    from gopoo_env.sb3 import make_vec_env

    model = MaskablePPO("MlpPolicy", make_vec_env("GoPoo-v0", n_envs=1), n_steps=64, seed=0)
    with torch.no_grad():  # always the lowest legal action
        model.policy.action_net.bias -= 100 * torch.arange(25)
    model.save(tmp_path / "model.zip")
    reports = [evaluate(kind, games=20) for kind in (tmp_path / "model.zip", agents.FirstLegal())]
    assert same_games(*reports)


def test_only_the_agent_goes_without_memory():
    ours, theirs = Witness(), Witness()
    evaluate(ours, theirs, games=2, options={"memory": False})
    assert ours.notes[0]["size"] == set_up("gopoo", memory=False).observed.size
    assert theirs.notes[0]["size"] == set_up("gopoo").observed.size > ours.notes[0]["size"]


def test_global_generators_are_seeded_for_the_agent_and_left_as_they_were():
    reports = []
    for seed in (1, 2):
        random.seed(seed)
        np.random.seed(seed)
        reports.append(evaluate(agents.GlobalDice(), game="poopyhead", games=10))
        assert random.random() == random.Random(seed).random()
        assert np.random.random() == np.random.RandomState(seed).random()
    assert same_games(*reports)


def test_a_truncated_game_is_no_win():
    report = evaluate("smart", "easy", games=40, options={"max_cycles": 6})
    assert (report.truncated, report.win_rate, report.mean_reward) == (40, 0, 0)
    assert not report.outcomes.opponents_won.any()


def test_dense_returns_are_the_scores():
    report = evaluate("normal", "easy", games=40, options={"reward": "score"})
    assert np.array_equal(report.rewards, report.scores)
    assert report.mean_reward_ci[0] > 1


@both_games
def test_an_illegal_action_forfeits_or_raises(game):
    ours, theirs = (
        evaluate(*pair, game, games=10)
        for pair in ((agents.illegal, "smart"), ("smart", agents.illegal))
    )
    assert (ours.illegal, ours.opponent_illegal, ours.win_rate) == (10, 0, 0)
    assert (theirs.illegal, theirs.opponent_illegal, theirs.win_rate) == (0, 10, 1)
    with pytest.raises(AgentError, match=r"'illegal' may not take action .* legal actions"):
        evaluate(agents.illegal, game=game, games=2, options={"illegal_action": "raise"})


def test_an_agents_exception_is_raised_under_its_name_with_its_traceback():
    with pytest.raises(AgentError, match="agent 'raises' failed: KeyError") as caught:
        evaluate("smart", agents.raises, games=2)
    assert isinstance(caught.value.__cause__, KeyError)
    with pytest.raises(AgentError, match="'<lambda>' failed: TypeError: an action must be"):
        evaluate(lambda observation, mask: "draw", games=2)


def test_progress_counts_up_to_the_total():
    calls = []
    evaluate("easy", games=2100, progress=lambda *call: calls.append(call))
    assert calls == [(1000, 2100), (2000, 2100), (2100, 2100)]


def test_workers_change_nothing_even_when_one_is_killed(tmp_path):
    agent = agents.KillsItsWorkerOnce(tmp_path / "killed")
    shared = evaluate(agent, agents.GlobalDice(), games=2100, workers=2)
    assert (tmp_path / "killed").exists()
    assert same_games(shared, evaluate(agents.FirstLegal(), agents.GlobalDice(), games=2100))


def test_an_agent_that_cannot_travel_says_what_to_do():
    with pytest.raises(AgentError, match=r"'Locked' cannot be copied .* module:attribute"):
        evaluate(agents.Locked(), games=2, workers=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"agent": "smrt"}, "unknown agent 'smrt': an agent is one of random"),
        ({"agent": 3}, "3 is no agent"),
        ({"agent": agents.FirstLegal}, "pass an instance"),
        ({"agent": "absent.safetensors"}, "no such file"),
        ({"agent": "tests.support.arena_agents:absent"}, "cannot load the agent"),
        ({"against": ["easy", "easy"]}, "one opponent, or a list of 1, not 2"),
        ({"game": "uno"}, "game must be one of 'gopoo', 'poopyhead'"),
        ({"num_players": 5}, "num_players must be a whole number from 2 to 4"),
        ({"num_players": 3, "options": {"num_players": 4}}, "3, but 4 in options"),
        ({"games": 0}, "games must be a whole number from 1 to 10,000,000"),
        ({"games": 10**12}, "games must be"),
        ({"games": 10.5}, "games must be"),
        ({"seed": -1}, "seed must be"),
        ({"options": {"rounds": 3}}, "unknown option 'rounds'; the options are"),
        ({"options": "fast"}, "options must be a dict"),
        ({"workers": -1}, "workers must be"),
        ({"ray": "somewhere"}, "local, auto or HOST:PORT, not 'somewhere'"),
        ({"ray": "127.0.0.1:99999"}, "local, auto or HOST:PORT"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        evaluate(**{"agent": "easy"} | arguments)


def test_a_comparison_is_paired_and_says_whether_the_difference_is_real():
    smart, normal = (evaluate(name, "easy", "poopyhead", games=600) for name in ("smart", "normal"))
    ahead, behind, level = compare(smart, normal), compare(normal, smart), compare(smart, smart)
    assert ahead.difference == pytest.approx(smart.win_rate - normal.win_rate)
    assert ahead.real and behind.real and "smart is better" in str(behind)
    assert behind.difference_ci == pytest.approx([-end for end in reversed(ahead.difference_ci)])
    assert not level.real and 0 < np.ptp(level.difference_ci) < np.ptp(smart.win_rate_ci) / 2


def test_a_sweep_of_three_deals_proves_nothing():
    pair = [evaluate(agent, "random", "poopyhead", games=6) for agent in ("smart", agents.illegal)]
    assert compare(*pair).difference > 0.8 and not compare(*pair).real


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ({"seed": 1}, "seed"),
        ({"games": 6}, "number of games"),
        ({"against": "easy"}, "opponents"),
        ({"game": "poopyhead"}, "game"),
        ({"options": {"repeat_asks": True}}, "repeat_asks"),
    ],
)
def test_reports_on_other_deals_are_not_compared(change, name):
    with pytest.raises(ValueError, match=f"needs the same {name} in both"):
        compare(evaluate("easy", games=4), evaluate("easy", **{"games": 4} | change))


def test_the_command_prints_what_evaluate_returns(capsys):
    flags = ["--game", "Poopyhead", "--players", 3, "--games", 30, "--seed", 4]
    flags += ["--against", "easy", "--against", "normal", "--option", "rounds=2"]
    report = evaluate("smart", ["easy", "normal"], "poopyhead", 3, 30, 4, {"rounds": 2})
    assert gopoo(capsys, "eval", "smart", *flags)[:2] == (0, f"{report}\n")
    assert json.loads(gopoo(capsys, "eval", "smart", *flags, "--json")[1]) == report.to_dict()
    assert f"{report.win_rate:.1%}" in str(report) and "easy, normal" in str(report)


def test_the_json_keeps_the_keys_of_format_1_and_is_strict(capsys):
    sample = json.loads((SAMPLES / "eval_format_1.json").read_text())
    flags = ["--games", 1, "--option", "reward=score", "--json"]
    _, output, errors = gopoo(capsys, "eval", "tests.support.arena_agents:Talkative", *flags)
    printed = json.loads(output, parse_constant=pytest.fail)
    assert {key: type(printed[key]) for key in sample} == {k: type(v) for k, v in sample.items()}
    assert printed["format"] == 1 and "thinking" in errors


def test_the_command_compares(capsys):
    flags = ["eval", "normal", "--compare", "easy", "--against", "easy", "--games", 200]
    assert "The difference is real: normal is better." in gopoo(capsys, *flags)[1]
    printed = json.loads(gopoo(capsys, *flags, "--json")[1])
    lead = printed["win_rate"] - printed["compared_with"]["win_rate"]
    assert printed["comparison"]["difference"] == pytest.approx(lead)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Missing argument"),
        (["smrt"], "unknown agent 'smrt'"),
        (["smart", "--compare", "smrt", "--games", "10000000"], "unknown agent 'smrt'"),
        (["smart", "--games", "many"], "Invalid value for '--games'"),
        (["smart", "--players", "9"], "from 2 to 4, not 9"),
        (["smart", "--option", "rounds"], "NAME=VALUE"),
        (["tests.support.arena_agents:raises"], "failed: KeyError"),
    ],
)
def test_a_mistake_gets_one_line_and_exit_code_2(capsys, arguments, message):
    code, output, errors = gopoo(capsys, "eval", *arguments)
    assert (code, output, errors.count("\n")) == (2, "", 1)
    assert message in errors
