"""`gopoo review`: its figures, its judges, and what it makes of every kind of replay."""

import gc
import json
import sys
import weakref
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from baselines import reviews
from gopoo_env import gopoo_v0, load_agent, poopyhead_v0
from gopoo_env.agents import SeatedAgent
from gopoo_env.show import (
    Replay,
    append_replay,
    play_games,
    read_replays,
    review_game,
    review_games,
    write_replays,
)
from gopoo_env.show.review import Decision
from gopoo_env.show.review.rollouts import Rollouts
from tests.support.apis import SHORT, TABLES
from tests.support.showing import dealt, finished, gopoo, untrained_run  # noqa: F401

# ruff: noqa: F811
SAMPLES = Path(__file__).parents[1] / "samples"


def duels(*agents, games=1, **options):
    return list(play_games(agents, "poopyhead", games, rounds=1, **options))


def test_perfect_loses_nothing_and_the_levels_lose_in_the_order_of_their_strength():
    levels = ("perfect", "smart", "normal", "easy", "random")
    losses = [
        reviews.level_summary(level, "perfect", 100, rounds=1)["loss_per_game"] for level in levels
    ]
    assert losses[0] == 0 < losses[1] and losses == sorted(losses)


def test_a_planted_blunder_is_among_the_three_worst_moves():
    games = islice(reviews.planted(reviews.costly_move), 5)
    found = [step in [move.step for move in review_game(game, 0).worst(3)] for game, step in games]
    assert sum(found) >= 4


def test_exact_figures_are_the_solvers():
    (replay,) = duels("random", "smart")
    review, perfect = review_game(replay), load_agent("perfect", "poopyhead", options={"rounds": 1})
    assert review.exact and review.judge == "perfect" and review.loss > 0
    for decision in review.decisions:
        values = perfect.action_values(*replay.position(decision.step).observe(0))
        assert decision.action == replay.transcript.steps[decision.step].actions[0]
        assert decision.chance == np.nanmax(values) == values[decision.best]
        assert decision.loss == decision.chance - values[decision.action]
    assert not review_game(duels("easy", max_cycles=9)[0]).exact, "the solver ignores the limit"


def test_an_estimate_finds_a_win_thrown_away():
    """The last card would make seat 0's story. Asking an empty hand leaves it to seat 1."""
    four = "person-{0} size-{0} color-{0} consistency-{0} "
    game = dealt(four.format(5) + "diarrhea-2", four.format(1) + "smell-1", toilet="smell-2")
    game.step(gopoo_v0.parse_action("ask +1 for person"))
    review = review_game(Replay.of(game))
    (decision,) = review.decisions
    assert (review.judge, review.exact) == ("smart-v1", False), "the expert lacks this deck"
    assert (decision.grade, decision.chance, decision.kind) == ("blunder", 1, "ask")
    assert gopoo_v0.action_name(decision.best) == "draw"


@pytest.mark.parametrize("judge", [None, "smart", "search@16"])
def test_cards_that_the_seat_never_saw_change_no_figure(judge):
    deal = gopoo_v0.Game(seed=3).transcript().deal
    figures = []
    for cards in (deal, deal[:5] + deal[-5:] + deal[10:-5] + deal[5:10]):
        game = gopoo_v0.Game(deal=cards)
        for _ in range(6):
            game.step(0)
        figures.append(review_game(Replay.of(game), 0, judge, samples=4).decisions)
    assert figures[0] == figures[1] and len(figures[0]) == 3 and deal[5:10] != deal[-5:]


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_every_table_is_reviewed_and_its_parts_add_up(game, players):
    options = {"memory": False, "max_cycles": 40} if game == "gopoo" else {"rounds": 1}
    replays = play_games(["random"], game, 2, num_players=players, **options)
    exact = (game, players) == ("poopyhead", 2)
    review = review_games(replays, seat=players - 1, samples=None if exact else 2)
    (summary,), total = review.summaries, sum(side.loss for side in review.games)
    assert summary["exact"] == exact and total != 0
    for parts in ("by_kind", "by_stage", "instead_of"):
        assert sum(part["loss"] for part in summary[parts]) == pytest.approx(total)
    assert summary["loss_per_game"] == pytest.approx(total / 2)
    for decision in (decision for side in review.games for decision in side.decisions):
        after = decision.values[decision.action]
        assert decision.chance == decision.values[decision.best] and 0 <= decision.chance <= 1
        assert decision.loss == decision.chance - after and 0 <= after <= 1
        assert (decision.margin is None) == exact


def test_unfinished_forfeited_and_truncated_games_and_a_stand_ins_moves(gopoo):
    forfeited = poopyhead_v0.Game(seed=1, illegal_action="forfeit")
    forfeited.step(0, 12)
    (helped,) = duels("smart", "random")
    steps = [decision.step for decision in review_game(helped, 1).worst(99)]
    helped = replace(helped, seat=1, bot_moves=tuple((step, 1) for step in sorted(steps)))
    games = gopoo_v0.Game(seed=0), forfeited, finished("gopoo", max_cycles=4)
    write_replays("g.jsonl", [*(Replay.of(game, seat=1) for game in games), helped])
    code, out, _ = gopoo("review g.jsonl --json --html r.html")
    review = json.loads(out)
    empty, lost, cut, played = sorted(review["games"], key=lambda game: game["number"])
    assert code == 0 and len(review["summaries"]) == 4
    assert [game["outcome"] for game in (empty, lost, cut)] == ["unfinished", "lost", "cut short"]
    (forfeit,) = lost["decisions"]
    assert forfeit["kind"] == "forfeit" and forfeit["loss"] == forfeit["chance"] > 0
    assert steps and played["loss"] == 0 and review["summaries"][3]["bot_moves"] == len(steps)
    assert "made by a bot" in gopoo("review g.jsonl --number 4")[1]


def test_an_agent_is_followed_from_seat_to_seat(gopoo):
    gopoo("eval smart --against easy --game poopyhead --games 4 --record g.jsonl")
    append_replay("g.jsonl", duels("random")[0])
    for flags, name in (("", "smart-v1"), ("--agent smart", "smart-v1"), ("--agent EASY", "easy")):
        review = json.loads(gopoo(f"review g.jsonl --json {flags}")[1])
        assert sorted(game["seat"] for game in review["games"]) == [0, 0, 1, 1]
        assert {game["players"][game["seat"]] for game in review["games"]} == {name}
        assert review["skipped"] == 1


def test_a_long_file_keeps_the_worst_moves_and_no_other_games():
    replays = duels("easy", "smart", games=60)
    every = [review_game(replay) for replay in replays]
    alive, most = weakref.WeakValueDictionary(), []

    def stream():
        for number, replay in enumerate(replays):
            alive[number] = own = replace(replay)
            if number % 20 == 19:
                gc.collect()
                most.append(len(alive))
            yield own

    review = review_games(stream(), keep=3).to_dict()
    losses = sorted((move.loss for game in every for move in game.decisions), reverse=True)
    assert [move["loss"] for move in review["worst_moves"]] == losses[:10]
    assert len(review["games"]) == 13 and max(most) < 20
    low, high = review["summaries"][0]["loss_per_game_ci"]
    by_game = np.array([game.loss for game in every])
    assert (high - low) / 2 == pytest.approx(1.96 * by_game.std(ddof=1) / 60**0.5, 1e-3)


def test_a_games_figures_depend_neither_on_its_place_nor_on_the_workers():
    replays = list(play_games(["easy", "smart"], games=3, max_cycles=8))
    abandoned = [Replay.of(replays[0].position(0), replays[0].players)] * 100
    early, late = review_games(replays, workers=2), review_games(abandoned + replays)
    loss = early.summaries[0]["loss_per_game"]
    assert loss != 0 and late.summaries[0]["loss_per_game"] == pytest.approx(loss)
    for game in early.games:
        assert game.decisions == review_game(replays[game.number - 1]).decisions


@pytest.mark.parametrize(
    ("margin", "grade"), [(None, "blunder"), (0.01, "blunder"), (0.06, "mistake"), (0.11, None)]
)
def test_a_grade_needs_the_support_of_its_margin(margin, grade):
    assert Decision(0, 0, 1, 0.5, 0.12, "ask", "early", False, {}, margin).grade == grade


def test_a_margin_is_as_wide_as_the_noise():
    (replay,) = play_games(["random", "smart"], seed=2)
    replay = Replay.of(replay.position(60))
    one, other = (review_game(replay, 0, seed=seed).decisions for seed in (0, 1))
    pairs = [(a, b) for a, b in zip(one, other, strict=True) if a.loss != b.loss]
    errors = [1.96 * (a.loss - b.loss) / np.hypot(a.margin, b.margin) for a, b in pairs]
    assert len(pairs) > 5 and 0.5 < np.sqrt(np.mean(np.square(errors))) < 1.6


@pytest.mark.parametrize("judge", ["expert", "search@16"])
def test_the_judges_choice_stands_even_where_the_move_made_did_better(judge):
    (replay,) = play_games(["easy", "smart"], seed=2)
    replay = Replay.of(replay.position(40))
    review, expert = review_game(replay, 0, judge, samples=2), load_agent("expert")
    assert any(move.loss < 0 and move.best != move.action for move in review.decisions)
    assert review.loss == pytest.approx(sum(move.loss for move in review.decisions))
    assert all((move.margin > 0) == (move.best != move.action) for move in review.decisions)
    liked = [expert.probabilities(*replay.position(m.step).observe(0)) for m in review.decisions]
    agrees = [row.argmax() == move.best for row, move in zip(liked, review.decisions, strict=True)]
    assert all(agrees) if judge == "expert" else np.mean(agrees) > 0.5
    assert review_game(replay, 0, judge, samples=32).margin < review.margin


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_review_by_search_names_the_expert_that_played_its_rollouts(version):
    replay = Replay.of(next(play_games(["easy", "smart"], seed=2)).position(4))
    (summary,) = review_games([replay], 0, judge=f"search-{version}@4", samples=2).summaries
    assert summary["opponent"] == f"expert-{version}"


def test_noise_is_neither_summed_as_loss_nor_graded(gopoo, monkeypatch):
    """No move truly loses anything here, though the judge picks the best of many estimates."""

    def noise(self, views, moves, count, stage):
        return np.random.default_rng(stage).random((*moves.shape, count))

    monkeypatch.setattr(Rollouts, "_outcomes", noise)
    (replay,) = play_games(["random", "smart"], seed=2)
    write_replays("g.jsonl", [Replay.of(replay.position(40))])
    command = f"review g.jsonl --judge {__name__}:LikesCards"
    (game,) = json.loads(gopoo(f"{command} --json")[1])["games"]
    assert abs(game["loss"]) < game["margin"] and game["verdict"].startswith("No clear mistake")
    assert max(move["loss"] for move in game["decisions"]) > 0.02
    out = " ".join(gopoo(command)[1].split())
    assert "No clear mistake" in out and "none is clear" in out and "Most of" not in out
    worst = max(game["decisions"], key=lambda move: move["loss"])
    assert f"{worst['loss']:.1%} ±{100 * worst['margin']:.1f}" in out


def test_games_under_other_options_get_summaries_that_say_what_differs(gopoo):
    deck = gopoo_v0.Game().setup.options.to_dict()["deck"]
    other = deck | {"size": deck["size"][::-1]}
    games = [gopoo_v0.Game(), gopoo_v0.Game(deck=other), gopoo_v0.Game(), poopyhead_v0.Game()]
    write_replays("g.jsonl", [*map(Replay.of, games), *duels("easy")])
    summaries = review_games("g.jsonl", seat=0).summaries
    assert [(summary["games"], summary["differs"]) for summary in summaries] == [
        (2, {"deck.size": deck["size"]}),
        (1, {"deck.size": other["size"]}),
        (1, {"rounds": games[3].setup.options.rounds}),
        (1, {"rounds": 1}),
    ]
    assert "Poopyhead for 2 with rounds=1:" in gopoo("review g.jsonl --seat 0")[1]


def test_the_loss_per_game_is_of_whole_games_unless_there_are_none(gopoo):
    (whole,) = duels("random", "smart")
    part, empty = (Replay.of(whole.position(step)) for step in (12, 0))
    assert 0 < review_game(part).loss < review_game(whole).loss
    for games, counted, note in (
        ([whole, part, empty], whole, "leaves out 2 games with no ending or no decision"),
        ([part, empty], part, "unfinished play"),
    ):
        write_replays(name := f"{len(games)}.jsonl", games)
        assert review_games(name, 0).summaries[0]["loss_per_game"] == review_game(counted).loss
        assert note in " ".join(gopoo(f"review {name} --seat 0")[1].split())


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"samples": 32}, "'perfect' samples no deals"),
        ({"seed": 1}, "'perfect' draws no random numbers"),
        ({"samples": 8, "judge": f"{__name__}:LikesLowNumbers"}, "samples no deals"),
    ],
)
def test_a_setting_that_the_judge_cannot_use_is_refused(settings, cause):
    (replay,) = duels("easy")
    for review, games in ((review_game, replay), (review_games, [replay])):
        with pytest.raises(ValueError, match=cause):
            review(games, **settings)


def test_samples_are_accepted_if_any_game_of_the_file_uses_them():
    summaries = review_games([*duels("easy"), Replay.of(gopoo_v0.Game())], 0, samples=4).summaries
    assert [summary["samples"] for summary in summaries] == [None, 4]


class LikesLowNumbers:
    def start(self, seat, options, seed):
        self.seat = seat

    def action_values(self, view):
        print("judging")
        assert view.seat == self.seat
        return np.where(view.action_mask, 1 - np.arange(len(view.action_mask)) / 100, np.nan)


class LikesCards:
    def value(self, observations):
        return gopoo_v0.decode(observations)["hand_sizes"][:, 0] / 100


class Broken:
    def __init__(self, answer):
        self.action_values = lambda view: answer()


def test_a_users_judge_gives_action_values_or_a_value(gopoo):
    game = gopoo_v0.Game(seed=1)
    game.step(3)
    write_replays("g.jsonl", [Replay.of(game)])
    code, out, _ = gopoo(f"review g.jsonl --json --judge {__name__}:LikesLowNumbers")
    (move,) = json.loads(out)["worst_moves"]
    assert (code, move["best"], move["loss"]) == (0, 0, pytest.approx(0.03))
    out = gopoo(f"review g.jsonl --judge {__name__}:LikesLowNumbers")[1]
    assert move["margin"] is None and "gives no margins" in " ".join(out.split())
    (decision,) = review_game(Replay.of(game), judge=LikesCards()).decisions
    assert list(decision.values) == game.setup.new_game(1).legal_actions(0)
    assert decision.chance == pytest.approx(0.06, abs=0.01)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda: np.full(14, np.nan), "from 0 to 1, not nan"),
        (lambda: np.full(14, -0.5), "from 0 to 1, not -0.5"),
        (lambda: [0.5], "gave the shape"),
        (sys.exit, "called sys.exit"),
    ],
)
def test_a_judges_wrong_answer_is_an_error(answer, cause):
    with pytest.raises(ValueError, match=f"game 1: .*{cause}"):
        review_games(duels("easy"), judge=Broken(answer))


@pytest.mark.parametrize(
    ("game", "kind"),
    [
        ("gopoo", {}),
        ("gopoo", {"value": "return"}),
        ("gopoo", {"network": "gru"}),
        ("poopyhead", {"network": "gru"}),
    ],
)
def test_a_trained_agent_judges_by_the_moves_that_it_would_make(game, kind, tmp_path):
    replay = Replay.of(finished(game, **SHORT[game]))
    run = untrained_run(tmp_path / "run", replay.setup, **kind)
    seated = SeatedAgent(run, replay.setup, 0)
    choices = {
        step: seated.probabilities(position.view(0)).argmax()
        for step, position in enumerate(replay.positions())
        if 0 in position.to_move
    }
    decisions = review_game(replay, 0, run, samples=2).decisions
    assert 3 < len(decisions) < len(choices), "some moves were forced"
    assert [move.best for move in decisions] == [choices[move.step] for move in decisions]
    assert any(move.loss for move in decisions)


def test_a_review_says_why_smart_judges_another_deck(gopoo):
    write_replays("g.jsonl", [Replay.of(finished("gopoo", **SHORT["gopoo"]))])
    assert "default deck, so smart judges" in gopoo("review g.jsonl --samples 2")[1]
    assert "default deck" not in gopoo("review g.jsonl --samples 2 --judge smart")[1]


def test_damage_is_reported_in_every_output(gopoo):
    write_replays("g.jsonl", duels("easy", games=3))
    Path("g.jsonl").write_bytes(Path("g.jsonl").read_bytes()[:-40])
    code, out, err = gopoo("review g.jsonl --json --html r.html")
    assert code == 0 and json.loads(out)["summaries"][0]["games"] == 2
    for text in (
        err,
        json.loads(out)["damage"],
        Path("r.html").read_text(),
        gopoo("review g.jsonl")[1],
    ):
        assert "line 3: the line is cut off" in text


def test_the_terminal_shows_every_decision_at_60_columns_and_names_as_text(gopoo, monkeypatch):
    game = Replay.of(finished("gopoo", **SHORT["gopoo"]), ["[/red]\x1b[2J", "W" * 200])
    write_replays("g.jsonl", [game])
    monkeypatch.setenv("COLUMNS", "60")
    code, out, _ = gopoo("review g.jsonl --samples 2")
    assert code == 0 and "[/red] [2J in 1 game" in out and "\x1b" not in out and "estimates" in out
    assert max(map(len, out.splitlines())) <= 60 and "100% |" in out
    rows = out.partition("Every decision")[2].splitlines()
    steps = [int(row[:4]) for row in rows if row[:4].strip().isdigit()]
    assert steps == [decision.step for decision in review_game(game, samples=2).decisions]


@pytest.mark.parametrize("version", [1, 2])
def test_each_format_keeps_its_keys_and_exact_figures(version):
    def holds(new, old):
        if isinstance(old, dict):
            return all(holds(new[key], value) for key, value in old.items())
        if isinstance(old, list):
            return len(new) == len(old) and all(map(holds, new, old))
        return new == pytest.approx(old, abs=1e-6)

    review = review_games(read_replays(SAMPLES / "review_format_1.jsonl")).to_dict()
    stored = json.loads((SAMPLES / f"review_format_{version}.json").read_text())
    assert stored["version"] == version and holds(review, stored | {"version": 2})


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--agent nobody", "no player is named 'nobody': these games have 'easy'"),
        ("--agent easy --seat 0", "not both"),
        ("--seat 2", "has a seat 2"),
        ("--number 2", "holds 1 game"),
        ("--number 1 --games 1", "give one of them"),
        ("--number 1 --keep 3", "--keep has none to add"),
        ("--judge perfect", "only for Poopyhead at two seats"),
        ("--judge nobody", "unknown agent 'nobody'"),
        ("--judge tests.support.showing:Counting", "cannot judge"),
        ("--samples 0", "samples must be"),
        ("--html .", "folder"),
        ("--html g.jsonl", "is an input"),
        ("--html g.jsonl/r.html", "cannot write"),
    ],
)
def test_a_mistake_gets_one_line(flags, cause, gopoo):
    write_replays("g.jsonl", [Replay.of(gopoo_v0.Game(seed=0), ["easy", "easy"])])
    code, _, err = gopoo(f"review g.jsonl {flags}")
    assert code == 2 and cause in err and err.count("\n") == 1
    assert [path.name for path in Path().iterdir()] == ["g.jsonl"]


class Guesses:
    """A judge with a generator of its own, which also draws from the global one."""

    generator = np.random.default_rng()

    def value(self, observations):
        return (self.generator.random(len(observations)) + np.random.rand()) / 2


def test_a_judges_random_numbers_depend_on_the_game_alone():
    first, second = play_games(["easy"], games=2, max_cycles=4)
    alone = review_game(second, 0, Guesses(), samples=2)
    review = review_games([first, second], 0, judge=Guesses(), samples=2)
    (later,) = (game for game in review.games if game.number == 2)
    assert alone.decisions and later.decisions == alone.decisions
