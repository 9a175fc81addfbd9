"""A ladder's files, and the script that publishes them."""

import csv
import io
import json
import warnings
from html.parser import HTMLParser

import pytest
from rich.console import Console

from baselines import ladder as publishing
from gopoo_env import evaluate
from gopoo_env.arena import read_results, run_ladder, write_reports
from gopoo_env.arena.reports import wording
from gopoo_env.arena.reports.terminal import print_standings
from gopoo_env.show import Completion, TextAgent
from tests.support import arena_agents as agents
from tests.support.arena import LONG_NAMES, SAMPLE, ladder_with_long_names

NAMES = ['<img src=x onerror="go()">', "=1+1", "@sum, 'or' \"so\"", "[bold]便便", "\x1b[2J\nwiped"]
SHOWN = [*NAMES[:-1], r"\x1b[2J\nwiped"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.texts.append(data)


def rows_of(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("ladder")
    entrants = dict.fromkeys(NAMES, "smart") | {"-broken": agents.raises}
    run_ladder(entrants, out, game="gopoo", num_players=2, games=10, panel="easy", workers=0)
    return out


def test_names_and_errors_stay_text_on_the_page(folder):
    page = Page(folder / "report.html")
    assert set(SHOWN) <= set(page.texts)
    assert any("no such <b>weights</b>" in text for text in page.texts)
    assert not page.tags & {"img", "script", "link", "iframe"}


def test_the_page_needs_nothing_else(folder):
    page = Page(folder / "report.html")
    places = {f"#{value}" for name, value in page.attributes if name == "id"}
    assert {value for name, value in page.attributes if name in ("href", "src")} == places
    assert not any("url(" in text or "@import" in text for text in page.texts)


def test_the_page_names_the_agents_that_have_no_hash(folder, tmp_path):
    write_reports(read_results(SAMPLE), tmp_path)
    assert not any("No known identity" in text for text in Page(tmp_path / "report.html").texts)
    results = read_results(folder / "ladder.json")
    (row,) = (row for row in results["tables"][0]["standings"] if row["agent"] == NAMES[0])
    row["sha256"] = None
    write_reports(results, tmp_path)
    line = f"No known identity, so the results hold no hash: {NAMES[0]}."
    assert any(line in text for text in Page(tmp_path / "report.html").texts)


def test_names_stay_text_in_the_sheets(folder):
    guarded = {f"'{name}" if name[0] in "=@" else name for name in SHOWN} | {"easy"}
    assert {row["against"] for row in rows_of(folder / "matches.csv")} == guarded
    *played, broken = rows_of(folder / "standings.csv")
    assert {row["agent"] for row in played} == guarded
    assert (broken["agent"], broken["win_rate"]) == ("'-broken", "")
    assert "KeyError" in broken["error"]


def test_names_stay_text_in_the_terminal(folder):
    console = Console(file=io.StringIO(), width=120)
    print_standings(read_results(folder / "ladder.json"), console)
    assert all(name in console.file.getvalue() for name in SHOWN)


@pytest.mark.parametrize("width", [40, 60, 80])
def test_a_narrow_terminal_shows_every_name_and_figure_whole(width):
    console, results = Console(file=io.StringIO(), width=width), read_results(SAMPLE)
    print_standings(results, console)
    shown = console.file.getvalue()
    assert "…" not in shown and max(map(len, shown.splitlines())) <= width
    for row in (row for table in results["tables"] for row in table["standings"]):
        figures = (*wording.win_rate(row), *wording.rating(row))
        assert all(text in shown for text in (row["agent"], *figures))


@pytest.mark.parametrize("width", [40, 56, 76])
def test_the_terminal_has_forfeits_first_and_tells_long_names_apart(width):
    console = Console(file=io.StringIO(), width=width)
    print_standings(ladder_with_long_names(), console)
    shown = "".join(console.file.getvalue().split())  # wherever the lines break
    assert "…" not in shown and shown.index("forfeited7ofits") < shown.index("Winrate")
    for number, (name, rate) in enumerate(zip(LONG_NAMES, (1, 3), strict=True), 1):
        assert f"[{number}]...ns_runs_lr{rate}_more_more_...is{name}" in shown


def test_forfeits_are_counted_wherever_they_happen(tmp_path):
    settings = {"game": "gopoo", "num_players": 2, "games": 4, "panel": "easy", "workers": 0}
    with warnings.catch_warnings(action="ignore"):  # only a process's first forfeit warns
        results = run_ladder({"cheat": lambda _, mask: mask.argmin()}, tmp_path, **settings)
    assert wording.forfeits(results) == {"cheat": "forfeited 4 of its 4 games against the panel."}
    assert {"forfeited 4 of 4", "opponents forfeited 4"} <= set(
        Page(tmp_path / "report.html").texts
    )

    (table,) = results["tables"]
    table["standings"][-1]["illegal"] = 0
    table["matches"] = [match for match in table["matches"] if match["agent"] == "easy"]
    assert wording.forfeits(results)["cheat"].startswith(
        "forfeited 4 games, in matches that do not"
    )


def test_a_file_with_a_match_missing_is_not_taken_for_whole(tmp_path):
    results = read_results(SAMPLE)
    results["tables"][0]["matches"].pop()
    (tmp_path / "ladder.json").write_text(json.dumps(results))
    with pytest.raises(ValueError, match="is damaged"):
        read_results(tmp_path / "ladder.json")


def test_a_failed_write_leaves_no_mix_of_two_runs(folder, tmp_path):
    write_reports(read_results(SAMPLE), tmp_path)
    (tmp_path / "report.html").unlink()
    before = {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()}
    (tmp_path / "report.html").mkdir()
    with pytest.raises(OSError, match="that is a folder"):
        write_reports(read_results(folder / "ladder.json"), tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()} == before


def test_format_1_opens_and_every_file_shows_its_figures(tmp_path):
    results = read_results(SAMPLE)
    write_reports(results, tmp_path)
    assert read_results(tmp_path / "ladder.json") == results
    texts, tables = set(Page(tmp_path / "report.html").texts), results["tables"]
    assert {"At a glance", "Head to head", "Seat advantage", "Asks", "False calls"} <= texts
    for kind in ("standings", "matches"):
        rows = [row for row in rows_of(tmp_path / f"{kind}.csv") if row["games"]]
        for row, figures in zip(rows, (f for table in tables for f in table[kind]), strict=True):
            written = [float(row[name]) for name in ("win_rate", "win_rate_low", "win_rate_high")]
            rates = [figures["win_rate"], *figures["win_rate_ci"]]
            assert written == pytest.approx(rates, abs=1e-6)
            assert (row["format"], row["agent"]) == ("1", figures["agent"])
            assert f"{figures['win_rate']:.1%}" in texts


def test_todays_results_have_the_keys_of_format_1(folder):
    old, new = read_results(SAMPLE), read_results(folder / "ladder.json")
    assert old.keys() <= new.keys() and old["tables"][0].keys() <= new["tables"][0].keys()
    for kind in ("standings", "matches", "comparisons", "broken"):
        assert old["tables"][0][kind][0].keys() <= new["tables"][0][kind][0].keys()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is not a ladder.json"),
        ("[1]", "is not a ladder.json"),
        ('{"format": 1}', "is not a ladder.json"),
        (json.dumps({"format": 2, "tables": []}), "needs a newer gopoo-env"),
    ],
)
def test_other_files_are_refused(content, message, tmp_path):
    (tmp_path / "ladder.json").write_text(content)
    with pytest.raises(ValueError, match=message):
        read_results(tmp_path / "ladder.json")


@pytest.mark.needs("choix")
def test_publishing_replaces_only_what_is_between_the_markers(tmp_path, monkeypatch):
    results, readme = read_results(SAMPLE), tmp_path / "README.md"
    monkeypatch.setattr(publishing, "run_ladder", lambda agent, **settings: results)
    begin, end = "<!-- begin results -->\n", "<!-- end results -->\n"
    readme.write_text(f"above\n{begin}stale\n{end}below\n")
    (tmp_path / "results").mkdir()
    (tmp_path / "results/ladder.json").write_text("{}")  # another ladder's
    publishing.main(tmp_path)
    tables = publishing.markdown(results)
    assert readme.read_text() == f"above\n{begin}{tables}{end}below\n"
    assert f"| {results['tables'][0]['standings'][0]['win_rate']:.1%} (" in tables
    assert read_results(tmp_path / "results/ladder.json") == results


def test_a_text_agents_unplayed_replies_are_reported(tmp_path):
    settings = {"game": "poopyhead", "num_players": 2, "games": 2, "options": {"rounds": 1}}
    mumbles = TextAgent(lambda prompt: "hmm" if "cut off" in prompt else Completion("", "length"))
    results = run_ladder({"llm": mumbles}, tmp_path, panel="easy", workers=0, **settings)
    alone = evaluate(mumbles, "easy", **settings)
    line = (
        f"Unreadable replies against the panel: llm {alone.unreadable} of {alone.prompts}. "
        f"Cut-off or filtered replies against the panel: llm {alone.incomplete} of {alone.prompts}."
    )
    assert line == wording.unplayed_replies(results["tables"][0])
    assert line in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert len(list((tmp_path / ".games").iterdir())) == 1
