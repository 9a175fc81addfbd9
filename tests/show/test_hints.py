"""The hints of `gopoo play`."""

import re
from pathlib import Path

import numpy as np
import pytest

from gopoo_env import gopoo_v0, load_agent, poopyhead_v0
from gopoo_env.agents import SeatedAgent
from gopoo_env.games import set_up
from gopoo_env.games.text.wording import Words
from gopoo_env.show import read_replays
from gopoo_env.show.terminal.hints import Hints
from tests.support.apis import SMALL_DECK, every_game
from tests.support.showing import gopoo, positions, untrained_run  # noqa: F401

# ruff: noqa: F811
OTHER_DECK = "--option deck=deck.toml"


@pytest.fixture(autouse=True)
def deck_file(gopoo):
    Path("deck.toml").write_text("".join(f"{kind} = {row}\n" for kind, row in SMALL_DECK.items()))


def listed(text):
    """Each hinted move's number in the menu, and its percentage."""
    return [(int(n), int(share)) for n, share in re.findall(r"  (\d+) .*  \([<>]?(\d+)%\)", text)]


def hint(view, hinter=None):
    hints = Hints(hinter, view.setup, view.seat, Words.for_setup(view.setup, "en", view.seat))
    hints.note_turn(view)
    return "\n".join(hints.lines())


@pytest.mark.parametrize(("language", "meaning"), [("en", "chance of winning"), ("zh", "胜率")])
def test_the_expert_gives_its_choice_and_three_chances_of_winning(language, meaning, gopoo):
    game, expert = gopoo_v0.Game(seed=1), load_agent("expert")
    _, out, _ = gopoo(f"play --seed 1 --option memory=false --language {language}", "h\n")
    (first, chance), _, _ = listed(out)
    assert game.legal_actions(0)[first - 1] == expert.probabilities(*game.observe(0)).argmax()
    assert meaning in out and abs(chance - 100 * expert.value(game.observe(0)[0])) < 10


def test_perfects_chances_are_exact():
    game = poopyhead_v0.Game(seed=2, rounds=1)
    perfect = load_agent("perfect", "poopyhead", options={"rounds": 1})
    values = perfect.action_values(*game.observe(0))
    text = hint(game.view(0), "perfect")
    shown = {game.legal_actions(0)[number - 1]: chance for number, chance in listed(text)}
    assert shown == {move: round(100 * values[move]) for move in game.legal_actions(0)}
    assert "estimates" not in text


@every_game
def test_a_hint_does_not_depend_on_hidden_cards(game):
    table = next(t for t in positions(game, 3) if 0 in t.to_move and len(t.legal_actions(0)) > 1)
    view = table.view(0)
    assert listed(text := hint(view)) and text == hint(view.sample(seed=5).view(0))


def test_on_another_deck_smart_gives_the_hints_and_says_so(gopoo):
    code, out, _ = gopoo(f"play {OTHER_DECK} --seed 0", "h\n" + "1\n" * 99)
    assert code == 0 and "default deck, so smart gives" in out and "Final scores" in out
    assert "how often it would" in out and listed(out)
    code, out, err = gopoo(f"play {OTHER_DECK} --hint expert")
    assert (code, out) == (2, "") and "trained on the default deck" in err


def test_a_trained_network_gives_chances_of_winning_if_it_was_trained_to_win(gopoo):
    for value, meaning in [("win", "winning after each move"), ("return", "how often it would")]:
        untrained_run(Path(value), set_up("gopoo", deck=SMALL_DECK), value=value)
        _, out, _ = gopoo(f"play {OTHER_DECK} --seed 0 --hint {value}", "h\n")
        assert meaning in out and len(listed(out)) == 3 and "default deck" not in out


def test_a_gru_remembers_the_turns_at_which_no_hint_was_asked(gopoo):
    setup = set_up("gopoo", deck=SMALL_DECK)
    seated = SeatedAgent(untrained_run(Path("run"), setup, "gru"), setup, 0)
    _, out, _ = gopoo(f"play {OTHER_DECK} --seed 0 --hint run --record g.jsonl", "2\n1\n1\nh\nh\n")
    for game in next(read_replays("g.jsonl")).positions():
        if 0 in game.to_move:
            shares = seated.probabilities(game.view(0))[game.legal_actions(0)]
    best = [(at + 1, shares[at]) for at in np.argsort(-shares)[:3]]
    assert listed(out) == [(number, pytest.approx(100 * p, abs=1)) for number, p in best] * 2


def test_an_agent_without_probabilities_names_one_move_and_its_error_ends_no_game(gopoo):
    _, out, _ = gopoo("play --seed 1 --hint tests.support.showing:Viewer", "h\n")
    assert "would choose:\n  6 Ask Player 1 for Smell\n" in out
    code, out, _ = gopoo("play --seed 1 --hint tests.support.showing:quits", "h\n1\n")
    assert code == 0 and re.search(r"No hint: .*showing.py, line \d+.*You drew", out, re.S)
