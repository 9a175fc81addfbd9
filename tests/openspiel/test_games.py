"""The games as OpenSpiel sees them."""

import copy
import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

pyspiel = pytest.importorskip("pyspiel")

from open_spiel.python.observation import make_observation  # noqa: E402

from gopoo_env import gopoo_v0, load_agent, poopyhead_v0  # noqa: E402
from gopoo_env.openspiel.information_state import line_for  # noqa: E402
from tests.support.processes import python  # noqa: E402
from tests.support.spiel import SMALL_DECK, decisions, load, playthrough, seen_by  # noqa: E402

GAMES = {"gopoo": gopoo_v0, "poopyhead": poopyhead_v0}
SHORT = {
    "gopoo": {"deck": SMALL_DECK, "max_cycles": 25},
    "poopyhead": {"rounds": 2, "max_cycles": 60},
}
SAMPLE = Path(__file__).parents[1] / "samples" / "openspiel_state_format_1.txt"
every_game = pytest.mark.parametrize("name", GAMES)
every_size = pytest.mark.parametrize("players", [2, 3, 4])


@every_game
@every_size
def test_openspiels_own_checks_pass(name, players):
    reward = "score" if players == 3 else "win"
    pyspiel.random_sim_test(load(name, players, reward=reward, **SHORT[name]), 1, True, False)


def test_they_pass_on_the_default_deck():
    pyspiel.random_sim_test(pyspiel.load_game("python_gopoo"), 1, False, False)


@pytest.mark.parametrize(
    ("name", "players", "options"),
    [
        ("gopoo", 2, {}),
        ("gopoo", 3, {"reward": "score", "repeat_asks": True, "memory": False}),
        ("gopoo", 4, {"ending": "play_on", "max_cycles": 150}),
        ("gopoo", 2, {"reward": "score", "max_cycles": 12}),
        ("poopyhead", 2, {}),
        ("poopyhead", 3, {"reward": "score", "rounds": 2}),
        ("poopyhead", 4, {"max_cycles": 70}),
    ],
)
def test_it_plays_in_lockstep_with_a_seeded_game(name, players, options):
    """`Game` deals and decides the races, and the chance nodes are made to follow it."""
    played = GAMES[name].Game(players, seed=players, **options)
    agent = load_agent("normal", name, 0, {"num_players": players, **options})
    while not played.done:
        views = [played.view(seat).fully_observed() for seat in played.to_move]
        played.step(*[agent.act(view.observation, view.action_mask) for view in views])
    deal, steps = played.transcript()
    cards = iter(np.ravel(deal))

    game = GAMES[name].Game(players, seed=players, **options)
    state = load(name, players, **options).new_initial_state()
    for actions, quickest in (*steps, (None, None)):
        while state.is_chance_node():
            state.apply_action(state.string_to_action(next(cards)))
        for seat in range(players):
            assert state.observation_tensor(seat) == game.observe(seat)[0].tolist()
            assert state.legal_actions(seat) == game.legal_actions(seat)
        assert (state.rewards(), state.returns()) == (list(game.rewards), list(game.returns))
        assert state.is_terminal() == game.done
        if name == "gopoo" and actions:
            state.apply_action(*actions)
        elif actions:
            state.apply_actions(actions)
            race = "no race" if quickest is None else f"seat {quickest} is quickest"
            state.apply_action(state.string_to_action(race))
        if actions:
            game.step(*actions)
    for seat in range(players):
        lines = state.information_state_string(seat).split("\n")
        assert lines == [f"seat {seat}", *map(line_for, game.history(seat))]


def test_a_card_is_as_likely_as_its_share_of_those_left():
    game = load("gopoo", 3)
    left = Counter(dict(enumerate(game.setup.deck_counts.tolist())))
    was_chance = False
    for state in playthrough(game, 0, "normal"):
        if was_chance:
            left[state.history()[-1]] -= 1
        if was_chance := state.is_chance_node():
            shares = [(card, count / left.total()) for card, count in left.items() if count]
            assert state.chance_outcomes() == shares
    assert left.total() == 0


def test_a_race_is_even_among_those_in_it_and_every_tick_has_its_node():
    sizes, rng = set(), np.random.default_rng(0)
    for state in decisions(load("poopyhead", 4, rounds=2), 1):
        actions = [int(rng.choice(state.legal_actions(seat))) for seat in range(4)]
        state.apply_actions(actions)
        runners = [seat for seat, action in enumerate(actions) if 0 < action < 13]
        runners = runners or [seat for seat, action in enumerate(actions) if action == 13]
        expected = {f"seat {seat} is quickest": 1 / len(runners) for seat in runners}
        found = {state.action_to_string(outcome): p for outcome, p in state.chance_outcomes()}
        assert found == (expected or {"no race": 1.0})
        sizes.add(len(runners))
    assert sizes >= {0, 1, 2, 3}


@every_game
def test_a_seat_forgets_nothing(name):
    """Each string extends the one before, and tells the seat's own choices apart."""
    for state in decisions(load(name, 3, **SHORT[name]), 2):
        seat = max(state.current_player(), 0)
        before, afterwards = state.information_state_string(seat), set()
        for action in state.legal_actions(seat):
            child = state.clone()
            if name == "gopoo":
                child.apply_action(action)
            else:
                child.apply_actions([action, state.legal_actions(1)[0], state.legal_actions(2)[0]])
            afterwards.add(child.information_state_string(seat))
        assert len(afterwards) == len(state.legal_actions(seat))
        assert all(after.startswith(before + "\n") for after in afterwards)


@every_game
@every_size
@pytest.mark.parametrize("agent", ["random", "normal"])
def test_a_resampled_state_looks_the_same_and_owes_nothing_to_the_truth(name, players, agent):
    game = load(name, players, **{"gopoo": {"max_cycles": 80}, "poopyhead": {"rounds": 2}}[name])
    states, changed = decisions(game, players, agent), 0
    for number, at in enumerate(np.linspace(0, len(states) - 1, 5).astype(int)):
        state, seat = states[at], number % players
        other = state.resample_from_infostate(seat, pyspiel.UniformProbabilitySampler(number, 0, 1))
        assert seen_by(other, seat) == seen_by(state, seat)
        changed += other.history() != state.history()
        one, two = (each.resample_from_infostate(seat, lambda: 0.5) for each in (state, other))
        assert one.history() == two.history()
    assert changed == 5


def test_resampling_spreads_the_unseen_cards_evenly():
    """After a refusal of "person", the other hand is five of the other cards, at random."""
    state = load("gopoo").new_initial_state()
    for move in ["size-1"] * 4 + ["size-2"] + ["smell-1"] * 3 + ["smell-2"] * 2:
        state.apply_action(state.string_to_action(move))
    state.apply_action(gopoo_v0.parse_action("ask +1 for person"))
    rng = np.random.default_rng(0)
    hands = [state.resample_from_infostate(0, rng.random).history()[5:10] for _ in range(400)]
    shares = np.bincount(np.ravel(hands) // 5, minlength=6) / 2000
    assert shares[0] == 0
    assert shares == pytest.approx(np.array([0, 6, 10, 10, 10, 11]) / 47, abs=0.03)


@every_game
def test_others_cards_and_choices_stay_hidden_at_chance_nodes(name):
    game = load(name, 3)
    one, two = game.new_initial_state(), game.new_initial_state()
    while one.is_chance_node():
        assert seen_by(one, 0)[:4] == seen_by(two, 0)[:4]
        others = len(one.history()) >= {"gopoo": 5, "poopyhead": 12}[name]
        one.apply_action(one.legal_actions()[0])
        two.apply_action(two.legal_actions()[-1 if others else 0])
    assert seen_by(one, 0) == seen_by(two, 0) and str(one) != str(two)
    if name == "poopyhead":
        one.apply_actions([0, 0, 0])
        two.apply_actions([0, 13, 13])
        assert seen_by(one, 0)[:4] == seen_by(two, 0)[:4]


@every_game
def test_copies_keep_the_state_and_are_independent(name):
    game = load(name, 3, **SHORT[name])
    assert str(pickle.loads(pickle.dumps(game)).new_initial_state().get_game()) == str(game)
    for state in list(playthrough(game, 0))[:-1:17]:
        before = str(state), state.history()
        for twin in (state.clone(), copy.deepcopy(state), pickle.loads(pickle.dumps(state))):
            assert (str(twin), twin.history()) == before
            if twin.is_simultaneous_node():
                twin.apply_actions([twin.legal_actions(seat)[0] for seat in range(3)])
            else:
                twin.apply_action(twin.legal_actions()[0])
            assert str(twin) != before[0]
        assert (str(state), state.history()) == before


def test_a_state_serialized_in_format_1_opens():
    game, state = pyspiel.deserialize_game_and_state(SAMPLE.read_text())
    replayed = game.new_initial_state()
    for action in state.history():
        replayed.apply_action(action)
    assert len(state.history()) == 40 and str(state) == str(replayed)


def test_the_observer_names_its_fields_and_refuses_other_kinds():
    game = load("gopoo", 3)
    observer = make_observation(game)
    observer.set_from(decisions(game, 0, "normal")[0], 1)
    assert observer.dict["toilet"] == pytest.approx([48 / 63])
    public = pyspiel.IIGObservationType(
        perfect_recall=True, public_info=True, private_info=pyspiel.PrivateInfoType.NONE
    )
    with pytest.raises(ValueError, match="public and private"):
        make_observation(game, public)
    everyone = pyspiel.IIGObservationType(
        perfect_recall=False, private_info=pyspiel.PrivateInfoType.ALL_PLAYERS
    )
    with pytest.raises(ValueError, match="one seat's own"):
        make_observation(game, everyone)
    with pytest.raises(ValueError, match="no parameters"):
        make_observation(game, params={"colour": True})


@every_game
def test_the_public_observation_holds_no_seats_secrets_and_the_private_one_holds_the_rest(name):
    game, kinds = load(name, 3, **SHORT[name]), pyspiel.PrivateInfoType
    public, private, whole = (
        make_observation(game, pyspiel.IIGObservationType(shared, False, own))
        for shared, own in [
            (True, kinds.NONE),
            (False, kinds.SINGLE_PLAYER),
            (True, kinds.SINGLE_PLAYER),
        ]
    )
    for state in decisions(game, 0)[::9]:
        twin = state.resample_from_infostate(1, lambda: 0.5)
        assert public.string_from(state, 0) == public.string_from(twin, 2)
        for observer in (public, private, whole):
            observer.set_from(state, 0)
        assert [*private.tensor, *public.tensor] == whole.tensor.tolist()
        assert private.string_from(state, 1) == private.string_from(twin, 1)
        assert state.observation_string(1).startswith(private.string_from(state, 1) + "\n")


def test_a_deck_file_is_a_parameter(tmp_path):
    rows = zip(gopoo_v0.Game().options["deck"], SMALL_DECK.split("/"), strict=True)
    (tmp_path / "deck.toml").write_text(
        "".join(f"{n} = [{r.replace(' ', ',')}]\n" for n, r in rows)
    )
    assert load("gopoo", deck=str(tmp_path / "deck.toml")).get_parameters()["deck"] == SMALL_DECK


def test_mistakes_are_named_and_change_nothing():
    for parameters, cause in [
        ({"players": 5}, "num_players"),
        ({"deck": "1 2 3"}, "6 rows"),
        ({"ending": "soon"}, "ending"),
    ]:
        with pytest.raises(ValueError, match=cause):
            pyspiel.load_game("python_gopoo", parameters)
    root = load("gopoo").new_initial_state()
    turn, tick = (decisions(load(name, max_cycles=2), 0)[0] for name in GAMES)
    for state, mistake, cause in [
        (root, lambda: root.apply_action(25), "not among"),  # there is no diarrhea-1
        (root, lambda: root.resample_from_infostate(0, lambda: 0.5), "is to move"),
        (turn, lambda: turn.apply_action(24), "may not take action 24"),
        (turn, lambda: turn.apply_action(-2), "an action"),
        (turn, lambda: turn.apply_actions([0, 0]), "simultaneous"),
        (tick, lambda: tick.apply_actions([0]), "2 seats"),
        (tick, lambda: tick.apply_actions([0, 12]), "seat 1 may not"),
    ]:
        before = str(state), state.history()
        with pytest.raises(ValueError, match=cause):
            mistake()
        assert (str(state), state.history()) == before


def test_the_import_registers_both_games_and_the_process_ends_cleanly():
    code = "import gopoo_env.openspiel, pyspiel; print(*pyspiel.registered_names())"
    assert {"python_gopoo", "python_poopyhead"} <= set(python("-c", code)[0].split())
