"""The information-state tensor holds all that a seat has seen, and nothing else."""

import numpy as np
import pytest

pyspiel = pytest.importorskip("pyspiel")

from open_spiel.python import rl_environment  # noqa: E402
from open_spiel.python.observation import INFO_STATE_OBS_TYPE, make_observation  # noqa: E402

from gopoo_env import evaluate  # noqa: E402
from gopoo_env.openspiel import as_agent  # noqa: E402
from gopoo_env.openspiel.information_state import BASE  # noqa: E402
from tests.support.spiel import SMALL_DECK, decisions, load, playthrough  # noqa: E402


def tokens_of(state, seat):
    """Unpacked as the docs say."""
    observer = make_observation(state.get_game(), INFO_STATE_OBS_TYPE)
    observer.set_from(state, seat)
    numbers = (observer.dict["history"][:, None] * 64.0 ** np.arange(1, 5)).astype(int) % 64
    return [observer.token_names[number] for number in numbers.ravel() if number]


def children(state):
    if not state.is_simultaneous_node():
        return [state.child(action) for action in state.legal_actions()]
    found = []
    for seat in range(state.num_players()):
        for action in state.legal_actions(seat):
            actions = [state.legal_actions(other)[0] for other in range(state.num_players())]
            actions[seat] = action
            found.append(state.clone())
            found[-1].apply_actions(actions)
    return found


@pytest.mark.parametrize(
    ("name", "sizes"), [("gopoo", [2990, 5492, 7994]), ("poopyhead", [507, 716, 926])]
)
def test_the_default_sizes_are_those_in_the_docs(name, sizes):
    games = [load(name, players) for players in (2, 3, 4)]
    assert [game.information_state_tensor_size() for game in games] == sizes
    assert len(make_observation(games[-1], INFO_STATE_OBS_TYPE).token_names) <= BASE


@pytest.mark.parametrize(
    ("name", "players", "options"),
    [
        ("gopoo", 3, {"deck": SMALL_DECK, "max_cycles": 25}),
        ("gopoo", 4, {"deck": SMALL_DECK, "max_cycles": 12, "ending": "play_on"}),
        ("poopyhead", 2, {"rounds": 2, "max_cycles": 45}),
    ],
)
def test_tensors_are_equal_exactly_when_strings_are(name, players, options):
    """Among a game's states, all their children, and twins that differ in one seat's unknowns."""
    game = load(name, players, **options)
    states = [child for state in playthrough(game, 1) for child in children(state)]
    for number, state in enumerate(decisions(game, 1)[::5]):
        states.append(state.resample_from_infostate(number % players, lambda: 0.5))
    observer, pairs, histories = make_observation(game, INFO_STATE_OBS_TYPE), set(), set()
    for state in states:
        for seat in range(players):
            observer.set_from(state, seat)
            assert observer.tensor.min() >= 0 and observer.tensor.max() <= 1
            pairs.add((observer.string_from(state, seat), observer.tensor.tobytes()))
            observer.dict["observation"][:] = 0  # it must not be what tells two histories apart
            histories.add(observer.tensor.tobytes())
    strings, tensors = map(set, zip(*pairs, strict=True))
    assert len(strings) == len(tensors) == len(histories) == len(pairs) < players * len(states)


def test_the_tokens_of_go_poo_and_the_scores_that_hidden_cards_decide():
    def played(last_card):
        state = load("gopoo", 3, max_cycles=3).new_initial_state()
        hands = "person-1 person-1 size-1 size-1 size-2 color-1 color-1 color-3 smell-1 smell-1"
        story = ["person-5", "size-5", "color-5", "consistency-5", "smell-5"]
        moves = ["ask +1 for color", "give 3", "ask +2 for size", "draw", "size-4", "draw"]
        for move in [*hands.split(), *story, *moves, last_card]:
            state.apply_action(state.string_to_action(move))
        return state

    state, worse = played("person-2"), played("diarrhea-2")
    asker, giver, onlooker = (tokens_of(state, seat)[11:] for seat in range(3))
    assert " ".join(tokens_of(state, 0)[3:7]) == "size-1 size-2 story 2 person-5"
    assert asker == ["ask +1 for color", "give 3", "ask +2 for size", "refuse", "draw", "draw"]
    assert giver == [*asker[:5], "size-4", "draw"]
    assert onlooker == [asker[0], "give", *asker[2:], "person-2"]
    assert state.is_terminal() and tokens_of(state, 0) == tokens_of(worse, 0)
    assert state.information_state_string(0) != worse.information_state_string(0)
    assert state.information_state_tensor(0) != worse.information_state_tensor(0)


def test_a_game_of_the_longest_turns_fits():
    """Two seats pass four cards back and forth, and end each turn on a refusal."""
    state = load("gopoo", max_cycles=100).new_initial_state()
    hands = "person-1 person-1 person-1 person-2 person-2 person-1 size-1 color-1 smell-1 smell-1"
    for card in hands.split():
        state.apply_action(state.string_to_action(card))
    turn = [move for category in (0, 1, 2, 4) for move in (1 + category, 16)] + [1 + 3]
    for action in turn * 100:
        state.apply_action(action)
    assert state.is_terminal() and len(tokens_of(state, 0)) == 5 + 100 * 10


@pytest.mark.parametrize("max_cycles", [0, 10**6])
def test_a_game_that_may_be_too_long_has_no_tensor_and_says_so(max_cycles):
    game = load("gopoo", max_cycles=max_cycles)
    assert rl_environment.Environment(game).use_observation
    assert game.new_initial_state().information_state_string(0) == "seat 0"
    with pytest.raises(ValueError, match="lower max_cycles"):
        game.new_initial_state().information_state_tensor(0)


def test_rl_environment_gives_the_tensor_by_default():
    env = rl_environment.Environment(load("poopyhead"))
    assert env.reset().observations["info_state"][1] == env.get_state.information_state_tensor(1)


@pytest.mark.needs("torch", "tree")
@pytest.mark.parametrize("name", ["gopoo", "poopyhead"])
def test_deep_cfr_trains_and_its_policy_is_an_agent(name):
    from open_spiel.python.pytorch.deep_cfr import DeepCFRSolver

    game = pyspiel.load_game_as_turn_based(f"python_{name}", {"max_cycles": 2})
    solver = DeepCFRSolver(game, (8,), (8,), 1, 2, 1e-3, 2, 2, memory_capacity=100)
    assert np.isfinite(solver.solve()[2])
    assert evaluate(as_agent(solver), "easy", name, 2, 2, 0, {"max_cycles": 2}).illegal == 0
