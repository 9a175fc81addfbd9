"""The one warning that an illegal action forfeited a game."""

import re

import numpy as np
import pytest

from gopoo_env import AgentError, evaluate
from gopoo_env.games import forfeits
from tests.support.apis import APIS, every_api, through


@pytest.fixture(autouse=True)
def no_forfeit_yet(monkeypatch):
    monkeypatch.setattr(forfeits, "_first", None)


def numbers_in(message):
    """The move, then the legal ones."""
    return [int(number) for number in re.findall(r"(?:action|:|,) (\d+) \(", str(message))]


def assert_warns_once(table):
    turn = table.reset(0)
    with pytest.warns(UserWarning, match="^An illegal action forfeited a game.*mask") as caught:
        for _ in range(3):
            table.step(table.reset(0).illegal[-1])
    (warning,) = caught
    assert numbers_in(warning.message) == [turn.illegal[-1], *turn.legal]


@every_api
def test_it_names_the_move_and_the_legal_ones(game, api):
    assert_warns_once(api(game, illegal_action="forfeit"))


@through(*list(APIS)[1:])
def test_under_features_it_numbers_them_as_the_caller_does(game, api):
    assert_warns_once(api(game, illegal_action="forfeit", observation="features"))


class MaskedOut:
    observation = "features"

    def act(self, observations, action_masks):
        self.masks = getattr(self, "masks", action_masks[0].copy())
        return action_masks.argmin(axis=1)


def test_an_evaluation_numbers_them_as_the_agent_does():
    with pytest.warns(UserWarning, match="agent 'MaskedOut' may not") as caught:
        evaluate(agent := MaskedOut(), "easy", "poopyhead", games=2)
    expected = [agent.masks.argmin(), *np.flatnonzero(agent.masks)]
    assert numbers_in(caught[0].message) == expected
    with pytest.raises(AgentError) as error:
        evaluate(MaskedOut(), "easy", "poopyhead", games=2, options={"illegal_action": "raise"})
    assert numbers_in(error.value) == expected


def test_workers_leave_the_warning_to_the_caller(capfd):
    with pytest.warns(UserWarning, match="legal actions") as caught:
        evaluate(lambda _, mask: mask.argmin(), "easy", games=200, workers=1)
    assert len(caught) == 1 and "forfeited" not in capfd.readouterr().err
