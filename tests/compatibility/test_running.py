"""A pickle of an environment or an agent plays on in its own version, and is refused in others."""

import copy
import pickle
import re
import threading

import pytest

from gopoo_env import __version__, evaluate, gopoo_v0
from gopoo_env.agents import StatefulPolicy
from tests.compatibility.archives import files_of
from tests.compatibility.running import IN_0_1, RUNNING, in_use, played_on


def each(names, *before):
    return [pytest.param(*before, n, marks=pytest.mark.needs(*RUNNING[n][2:])) for n in names]


def refusal(version):
    return rf"from version {re.escape(version)}.* this is {re.escape(__version__)}\. Make it again"


@pytest.mark.parametrize("name", each(RUNNING))
def test_a_pickle_plays_on_identically_but_not_from_another_version(name, monkeypatch):
    thing = in_use(name)
    data = pickle.dumps(thing)
    assert played_on(name, pickle.loads(data)) == played_on(name, thing)

    with monkeypatch.context() as later:
        later.setattr("gopoo_env._pickling.__version__", "9.0.0")
        data = pickle.dumps(thing)
    with pytest.raises(pickle.UnpicklingError, match=refusal("9.0.0")):
        pickle.loads(data)


@pytest.mark.parametrize(("release", "name"), [*each(IN_0_1, "0_1"), *each(RUNNING, "0_2")])
def test_a_pickle_from_before_they_had_versions_is_refused(release, name):
    data = files_of(release)[f"running/{name}.pickle"]
    with pytest.raises((pickle.UnpicklingError, ImportError), match=refusal("0.2 or earlier")):
        thing = pickle.loads(data)
        if name == "bot":  # reports from 0.2 hold bots, so one is refused only when it is used
            evaluate(thing, games=2)


def test_the_version_is_checked_before_any_class_is_looked_up(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr("gopoo_env._pickling.__version__", "9.0.0")
        data = pickle.dumps(gopoo_v0.raw_env())
    monkeypatch.delattr("gopoo_env.envs.aec.TurnEnv")
    with pytest.raises(pickle.UnpicklingError, match=refusal("9.0.0")):
        pickle.loads(data)


class WithoutItsLock(StatefulPolicy):
    def __getstate__(self):
        return {name: value for name, value in vars(self).items() if name != "lock"}


class WithSlots(StatefulPolicy):
    __slots__ = ("memory",)


@pytest.mark.parametrize("kind", [WithoutItsLock, WithSlots])
@pytest.mark.parametrize(
    "copied", [copy.copy, copy.deepcopy, lambda agent: pickle.loads(pickle.dumps(agent))]
)
def test_a_users_subclass_may_keep_its_state_in_its_own_way(kind, copied):
    agent = kind("mine", gopoo_v0.Game().setup)
    agent.memory = [1, 2]
    if kind is WithoutItsLock:
        agent.lock = threading.Lock()
    twin = copied(agent)
    assert twin.memory == [1, 2]
    assert vars(twin).keys() == vars(agent).keys() - {"lock"}
