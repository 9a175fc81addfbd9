"""Every kind of agent, at one seat or in a batch, with a memory of its own."""

import asyncio
import copy
import pickle
import random
import shelve
import sys
import threading
from collections import deque

import numpy as np
import pytest

from gopoo_env import AgentError, evaluate, load_agent
from gopoo_env.agents import SeatedAgent, adapters
from gopoo_env.agents.copies import copy_for_seat
from gopoo_env.agents.interface import Needs
from gopoo_env.agents.runner import Runner
from gopoo_env.agents.spec import load
from gopoo_env.games import set_up
from tests.support.apis import SHORT, every_game
from tests.support.stateful_agents import Checksum, SampledChecksum, nth_legal

needs_torch = pytest.mark.needs("torch")


class Reader:
    def __init__(self, **parts):
        self.seen, self.chance = [], random.Random(0)
        vars(self).update(parts)

    def start(self, seat, options, seed):
        pass

    def choose(self, view):
        self.seen.append(len(view.history))
        assert self.seen == sorted(set(self.seen)), "it holds another game's moves"
        return self.chance.choice(view.legal_actions)


KINDS = {
    "bot": lambda setup: "normal",
    "function": lambda setup: lambda observation, mask: int(np.flatnonzero(mask)[-1]),
    "views": lambda setup: Reader(),
    "state": lambda setup: Checksum(),
    "sampled state": lambda setup: SampledChecksum("sampled", setup),
}


def short_setup(game, **options):
    return set_up(game, max_cycles=40, **SHORT[game], **options)


def played_together(runner, seeds):
    envs = np.arange(len(seeds), dtype=np.int32)  # NumPy 1's default on Windows
    runner.start(envs, np.array(seeds, np.uint64), envs % runner.setup.num_players)
    runner.run()
    return [runner.games[index].transcript() for index in envs]


def played_alone(setup, agent, seed):
    game, seats = setup.new_game(seed), range(setup.num_players)
    seated = [SeatedAgent(agent, setup, seat, seed) for seat in seats]
    while not game.done:
        game.step(*[seated[seat].choose(game.view(seat)) for seat in game.to_move])
    return game.transcript()


@every_game
@pytest.mark.parametrize("kind", KINDS)
def test_a_batch_plays_the_games_that_are_played_one_at_a_time(game, kind):
    setup = short_setup(game, num_players=3)
    agent = load(KINDS[kind](setup), setup)
    runner = Runner(setup, 3, [agent] * 3, keep_games=True)
    for seeds in ([1, 2, 3], [4, 5, 6]):  # the second deals must start from blank memories
        assert played_together(runner, seeds) == [played_alone(setup, agent, s) for s in seeds]


def test_a_state_is_kept_as_the_agents_own_loop_would_keep_it():
    setup, agent = short_setup("gopoo"), Checksum()
    game, states, handed = setup.new_game(7), [agent.initial_state(1) for _ in range(2)], [0, 0]
    while not game.done:
        view = game.view(seat := game.to_move[0])
        news, handed[seat] = view.events[handed[seat] :], len(view.events)
        seen = view.observation[None], view.action_mask[None]
        actions, states[seat] = agent.step(*seen, states[seat], (news, np.array([len(news)])))
        game.step(actions[0])
    assert game.transcript() == played_alone(setup, agent, 7)


class Halves:
    """It takes no events, and its state starts as integers."""

    def __init__(self, zeros):
        self.zeros, self.largest = zeros, 0.0

    def initial_state(self, count):
        return self.zeros(count)

    def step(self, observations, action_masks, state):
        self.largest = max(self.largest, float(state.max()))
        return nth_legal(action_masks, np.zeros(len(state), int)), state + 0.5


@pytest.mark.parametrize("library", ["numpy", pytest.param("torch", marks=needs_torch)])
def test_a_state_of_arrays_or_tensors_is_never_rounded(library):
    module = pytest.importorskip(library)
    agent = Halves(lambda count: module.zeros((count, 2), dtype=module.int64))
    evaluate(agent, "easy", games=4, options=SHORT["gopoo"])
    assert agent.largest > 1


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        (lambda moves, state: moves, r"must return \(actions, state\)"),
        (lambda moves, state: (moves, None), "must keep the form"),
        (lambda moves, state: (moves, state[:, :1]), "must keep their shape"),
        (lambda moves, state: (moves, state.T), "a row for each of the"),
        (lambda moves, state: (moves + 99, state), "must be from 0 to 24"),
        (lambda moves, state: sys.exit(), r"called sys.exit\(\)"),
    ],
)
def test_a_wrong_answer_is_blamed_on_the_agent(answer, complaint):
    agent = Halves(lambda count: np.zeros((count, 7)))
    agent.step = lambda observations, masks, state: answer(masks.argmax(axis=1), state)
    with pytest.raises(AgentError, match=f"'Halves'.*{complaint}"):
        evaluate(agent, "easy", games=4)


def test_a_seated_agent_refuses_the_wrong_view_and_reports_an_illegal_move():
    game = set_up("gopoo").new_game(0)
    clumsy = SeatedAgent(lambda observation, mask: int(mask.argmin()), game.setup, 0)
    with pytest.raises(AgentError, match="<lambda>"):
        clumsy.choose(game.view(0))
    assert clumsy.choose(game.view(0), allow_illegal=True) not in game.legal_actions(0)
    with pytest.raises(ValueError, match="has seat 0"):
        clumsy.choose(game.view(1))
    with pytest.raises(ValueError, match="not to move"):
        SeatedAgent("easy", game.setup, 1).choose(game.view(1))
    expected = load_agent("normal").probabilities(*game.observe(0))
    assert np.array_equal(
        SeatedAgent("normal", game.setup, 0).probabilities(game.view(0)), expected
    )


def test_an_openspiel_policy_is_not_taken_for_a_function():
    def policy(state): ...

    policy.action_probabilities = policy
    with pytest.raises(TypeError, match=r"openspiel\.as_agent"):
        load_agent(policy)


def test_a_batch_for_act_never_holds_two_seats_of_one_game():
    sizes = set()

    class Counting:
        def act(self, observations, masks):
            sizes.add(len(masks))
            return masks.argmax(axis=1)

    setup = short_setup("poopyhead", num_players=3)
    played_together(Runner(setup, 2, [load(Counting(), setup)] * 3, keep_games=True), [0, 1])
    assert max(sizes) == 2


def test_choose_many_is_asked_once_for_all_the_seats_that_wait():
    sizes = []

    class Together(Reader):
        def choose_many(self, copies, views):
            sizes.append(len(views))
            return [own.choose(view) for own, view in zip(copies, views, strict=True)]

    setup = short_setup("poopyhead", num_players=3)
    together, apart = (
        played_together(Runner(setup, 2, [load(kind(), setup)] * 3), [0, 1])
        for kind in (Together, Reader)
    )
    assert together == apart and sizes[0] == 6


class Notebook:
    def __init__(self, **parts):
        self.lines = deque()
        vars(self).update(parts)


def test_a_copy_has_its_own_memory_however_large_and_the_originals_locks():
    lock, event, weights = threading.Lock(), threading.Event(), np.ones(10**5)
    agent = Reader(
        book=Notebook(lock=lock, layers={"first": weights}), event=event, tally=np.zeros(9)
    )
    agent.write = agent.book.lines.append
    own = copy_for_seat(agent, 0)
    own.book.lines.append(1)
    own.tally += 1
    assert not agent.book.lines and not agent.tally.any()
    assert own.book.lock is lock and own.event is event
    assert not np.shares_memory(own.book.layers["first"], weights)
    own.write(2)
    assert list(own.book.lines) == [1, 2]


@needs_torch
def test_a_copy_shares_torch_parameters_but_no_other_tensor():
    import torch

    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.cell, self.hidden = torch.nn.GRUCell(2, 2), torch.zeros(10**5)
            self.register_buffer("seen", torch.zeros(10**5))
            self.gain = torch.nn.Parameter(torch.ones(1))

    agent = Reader(net=Net())
    own = copy_for_seat(agent, 0)
    own.net.hidden += 1
    own.net.seen += 1
    assert own.net.cell.weight_hh is agent.net.cell.weight_hh and own.net.gain is agent.net.gain
    assert not agent.net.hidden.any() and not agent.net.seen.any()


def test_a_users_helper_is_copied_around_its_lock_and_a_librarys_client_is_shared(tmp_path):
    class Closing(Notebook):
        def __del__(self): ...

    with shelve.open(str(tmp_path / "cache")) as cache:
        agent = Reader(book=Closing(lock=threading.Lock()), cache=cache, queue=asyncio.Queue())
        own = copy_for_seat(agent, 0)
        assert own.cache is cache and own.queue is not agent.queue
        assert own.book.lock is agent.book.lock and own.book.lines is not agent.book.lines


def test_a_copys_stored_methods_and_own_deepcopy_work_on_the_copy():
    class Private(Reader):
        def __init__(self):
            super().__init__(lock=threading.Lock())
            self.rule = self.__rule

        def __rule(self):
            return self

        def __deepcopy__(self, memo):
            memo[id(self)] = other = object.__new__(Private)
            vars(other).update(copy.deepcopy(vars(self), memo))
            return other

    first, second = (copy_for_seat(Private(), seed) for seed in (0, 1))
    assert first.rule() is first and first.chance.random() != second.chance.random()


def test_a_callable_with_probabilities_can_play_greedily():
    class Module:
        def __call__(self, observation, mask):
            raise AssertionError("a greedy agent is asked only for its probabilities")

        def probabilities(self, observations, masks):
            return masks / masks.sum(axis=1, keepdims=True)

    assert evaluate(Module(), "easy", games=2, greedy=True).illegal == 0


def test_each_copy_draws_numbers_of_its_own():
    agent = Reader(new=np.random.default_rng(0), old=np.random.RandomState(0))

    def draws(seed):
        own = copy_for_seat(agent, seed)
        return own.chance.random(), own.new.random(), own.old.random()

    assert draws(0) == draws(0) and not set(draws(0)) & set(draws(1))


def test_seats_share_a_table_only_if_it_is_declared():
    class Learns(Reader):
        def choose(self, view):
            self.table[0] += 1
            return super().choose(view)

    agent = Learns(table=np.zeros(10**5))
    evaluate(agent, "easy", games=2, options=SHORT["gopoo"])
    assert agent.table[0] == 0
    Learns.shared_attributes = ("table",)
    evaluate(agent, "easy", games=2, options=SHORT["gopoo"])
    assert agent.table[0] > 2


def test_a_copy_that_is_slow_to_make_is_pointed_out():
    with pytest.warns(UserWarning, match="shared_attributes"):
        copy_for_seat(Reader(table={key: [] for key in range(30_000)}), 0)


def test_a_runner_with_states_goes_on_after_a_pickle():
    setup = short_setup("gopoo")
    agents = [load(agent, setup) for agent in (Checksum(), SampledChecksum("s", setup))]
    runner = Runner(setup, 2, agents, keep_games=True)
    expected = played_together(runner, [0, 1])
    assert played_together(pickle.loads(pickle.dumps(runner)), [0, 1]) == expected


def test_a_new_form_of_agent_needs_only_an_adapter(monkeypatch):
    class Lister:
        def rank(self, legal):
            return sorted(legal)

    class ListerAdapter(adapters.Adapter):
        methods, needs = ("rank",), Needs(observations=True)

        def decide(self, turns):
            return np.array([self.model.rank(np.flatnonzero(mask))[0] for mask in turns.masks])

    monkeypatch.setattr(adapters, "FORMS", (*adapters.FORMS, ListerAdapter))
    setup, first = short_setup("gopoo"), lambda observation, mask: mask.argmax()
    assert played_alone(setup, Lister(), 0) == played_alone(setup, first, 0)
    reports = [evaluate(agent, "easy", games=20) for agent in (Lister(), first)]
    assert np.array_equal(reports[0].scores, reports[1].scores)
