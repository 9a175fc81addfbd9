"""An error in the user's own code names its file and line."""

import json
import sys
from pathlib import Path

import pytest

from gopoo_env import evaluate
from gopoo_env.arena import run_ladder
from tests.support.showing import gopoo  # noqa: F401
from tests.support.training import TINY_RECIPE

# ruff: noqa: F811
# Each bug is on the line that is marked BUG.
AGENTS = {
    "import": "import json\nagent = json.loads('{')  # BUG",
    "syntax": "agent = 1\ndef agent(:  # BUG",
    "construction": "class agent:\n  def __init__(self):\n    self.size = {}['size']  # BUG",
    "generated code": """
import dataclasses
@dataclasses.dataclass(frozen=True)
class Frozen: size: int = 1
def agent(observation, mask):
    Frozen().size = 2  # BUG""",
    "library": """
import numpy
def pick(mask):
    return numpy.random.default_rng().choice([])  # BUG
def agent(observation, mask):
    return pick(mask)""",
    "our code": """
from gopoo_env import gopoo_v0
def agent(observation, mask):
    return gopoo_v0.parse_action("dance")  # BUG""",
    "exit": "import sys\ndef agent(observation, mask):\n  sys.exit(3)  # BUG",
    "property": """
class agent:
    def act(self, observations, masks): return masks.argmax(axis=1)
    @property
    def name(self):
        return 1 / 0  # BUG""",
}
NETWORK = """
import torch
class Net(torch.nn.Module):
    def __init__(self, inputs, actions, hidden):
        super().__init__()
        self.layer = torch.nn.Linear(inputs, {})
    def forward(self, inputs):
        outputs = self.layer({})
        return outputs, outputs[:, 0]
"""
TRAINING = {
    "reward": ("reward=buggy:pay", "def pay(step):\n  return step.after['nothing']  # BUG"),
    "construction": ("network=buggy:Net", NETWORK.format("-1  # BUG\n", "inputs")),
    "learning": (
        "network=buggy:Net",
        NETWORK.format("actions", "inputs[:, self.training :]  # BUG\n"),
    ),
}


@pytest.fixture
def plant(gopoo, monkeypatch):
    """Writes `buggy.py`, and gives the place that an error must name."""
    monkeypatch.setattr(sys, "path", [str(Path.cwd()), *sys.path])

    def plant(code):
        Path("buggy.py").write_text(code)
        line = code.partition("# BUG")[0].count("\n") + 1
        return f" in buggy.py, line {line}"

    yield plant
    sys.modules.pop("buggy", None)


@pytest.mark.parametrize("bug", AGENTS)
def test_in_an_agent(bug, plant, gopoo):
    place = plant(AGENTS[bug])
    code, _, err = gopoo("eval buggy:agent --against easy --games 2 --workers 0")
    assert code == 2 and place in err and err.count(".py") == err.count("\n") == 1


def test_in_a_worker(plant):
    with pytest.raises(ValueError, match=f"ValueError{plant(AGENTS['library'])}: "):
        evaluate("buggy:agent", "easy", games=2, workers=1)


@pytest.mark.parametrize("bug", ["property", "library"])
def test_in_a_ladders_report(bug, plant):
    place, small = plant(AGENTS[bug]), {"game": "gopoo", "num_players": 2, "games": 2}
    results = run_ladder(["buggy:agent", "random"], panel="easy", workers=0, **small)
    assert place in json.dumps(results["tables"][0]["broken"])


@pytest.mark.needs("torch")
@pytest.mark.parametrize("bug", TRAINING)
def test_in_training(bug, plant, gopoo):
    setting, source = TRAINING[bug]
    place = plant(source)
    Path("tiny.toml").write_text(TINY_RECIPE + "league = { easy = 1 }")
    code, _, err = gopoo(f"train tiny.toml --set {setting} --steps 100 --out run")
    assert code == 2 and "failed" in err and place in err
