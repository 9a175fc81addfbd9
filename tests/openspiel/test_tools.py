"""OpenSpiel's own checks and tools, run on our games."""

import unittest

import pytest

pyspiel = pytest.importorskip("pyspiel")

from open_spiel.integration_tests import api_test  # noqa: E402
from open_spiel.python.algorithms import generate_playthrough  # noqa: E402

from tests.support.spiel import playthrough  # noqa: E402

every_form = pytest.mark.parametrize(
    "name",
    [
        "python_gopoo(max_cycles=6)",
        "python_poopyhead(players=3,max_cycles=6)",
        "turn_based_simultaneous_game(game=python_poopyhead(max_cycles=6))",
    ],
)


@every_form
def test_the_five_checks_of_api_test_pass(name):
    class Checks(api_test.EnforceAPIOnPartialTreeBase):
        game_name, game = name, pyspiel.load_game(name)

        @classmethod
        def setUpClass(cls):
            """Its own sample of states never gets past the deal."""
            cls.some_states, cls.game_type = [*playthrough(cls.game, 0)], cls.game.get_type()

    result = unittest.defaultTestLoader.loadTestsFromTestCase(Checks).run(unittest.TestResult())
    assert result.testsRun >= 5 and result.errors + result.failures == []


@every_form
def test_it_writes_a_playthrough(name):
    text = generate_playthrough.playthrough(name, None, seed=0)
    assert "IsTerminal() = True" in text
    if name.startswith("python"):
        assert "InformationStateTensor(1).history" in text and "PublicObservationString" in text
