"""A user's agent that raises or plays illegally is named, or forfeits. It is never corrected."""

import random

import numpy as np
import pytest

from gopoo_env import AgentError, evaluate
from tests.support.apis import APIS, LEARNER_APIS, MODULES, SHORT, every_game, play_out, through


def clumsy(observation, action_mask):
    return int(action_mask.argmin())


def answering(answer):
    """Agents of all three kinds that reply with `answer(mask)`, under the name "Mine"."""

    def function(observation, action_mask):
        return answer(action_mask)

    class Batched:
        name = "Mine"

        def act(self, observations, action_masks):
            return [answer(mask) for mask in action_masks]

    class Mine:
        def start(self, seat, options, seed):
            pass

        def choose(self, view):
            return answer(view.action_mask)

    function.__name__ = "Mine"
    return function, Batched(), Mine()


def one_game(table):
    return play_out(table, table.reset(0), random.Random(0))


@through(*LEARNER_APIS)
def test_an_opponent_that_raises_or_answers_nonsense_is_named(game, api):
    for answer, cause in [
        (lambda mask: 1 / 0, "ZeroDivisionError"),
        *((lambda mask, n=n: n, "action") for n in (-1, 99, 0.0, None, "draw", [0, 0])),
    ]:
        for agent in answering(answer):
            with pytest.raises(AgentError, match=f"agent 'Mine' failed: .*{cause}"):
                one_game(api(game, 0, agent))


@through(*LEARNER_APIS)
def test_an_opponents_illegal_action_is_named_or_forfeits(game, api):
    for agent in answering(np.argmin):
        with pytest.raises(AgentError, match="agent 'Mine' may not take action"):
            one_game(api(game, 0, agent, illegal_action="raise"))
        assert one_game(api(game, 0, agent))[-1][2:] == (1.0, True, False, False)


@through(*LEARNER_APIS)
@pytest.mark.parametrize("during", ["reset", "step"])
def test_after_an_opponent_raises_the_env_wants_a_reset_and_is_then_as_new(game, api, during):
    broken = []

    def fragile(observation, action_mask):
        assert not broken
        return int(action_mask.argmax())

    table = api(game, 1, fragile, **SHORT[game])
    expected = one_game(table)
    turn = table.reset(0)
    broken.append(True)
    with pytest.raises(AgentError, match="fragile"):
        table.reset(1) if during == "reset" else table.step(turn.legal[0])
    broken.clear()
    with pytest.raises(RuntimeError, match=r"call reset\(\)"):
        table.step(0)
    assert one_game(table) == expected


@every_game
def test_an_evaluation_counts_forfeits_as_losses(game):
    report = evaluate(clumsy, "easy", game, games=20)
    assert (report.illegal, report.win_rate, report.mean_reward) == (20, 0, -1)


@every_game
def test_all_three_kinds_of_agent_play_the_same_game(game):
    agents = answering(lambda mask: int(np.flatnonzero(mask)[-1]))
    games = [one_game(APIS["gymnasium"](game, 1, agent, **SHORT[game])) for agent in agents]
    assert games[0] == games[1] == games[2]


@every_game
def test_each_table_and_seat_gets_its_own_copy_of_an_agent_that_reads_views(game):
    started = []

    class Remembering:
        def start(self, seat, options, seed):
            self.seat, self.history = seat, ()
            started.append((self, seed))
            assert options["num_players"] == 3

        def choose(self, view):
            assert view.seat == self.seat
            assert view.history[: len(self.history)] == self.history
            self.history = view.history
            return view.legal_actions[0]

    original = Remembering()
    evaluate("easy", original, game, 3, games=6, options=SHORT[game])
    assert len({id(agent) for agent, _ in started}) == len({seed for _, seed in started}) == 12
    assert not vars(original)


def test_opponents_get_the_memory_that_the_learner_goes_without():
    sizes = set()

    def measuring(observation, action_mask):
        sizes.add(len(observation))
        return int(action_mask.argmax())

    turns = one_game(APIS["gymnasium"]("gopoo", 0, measuring, memory=False))
    assert sizes == {len(MODULES["gopoo"].Game().observe(0)[0])}
    assert len(turns[0].observation) < min(sizes)
