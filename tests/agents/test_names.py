"""Aliases, and the permanent names that they stand for."""

import pytest

from gopoo_env import load_agent
from gopoo_env.agents.names import built_in_name, first_meaning
from gopoo_env.arena.ladder.entrants import Entrant


@pytest.mark.parametrize(
    "name",
    ["easy", " Smart", "smart-v0", "never-asks", "expert", "expert-v0", "search@64", "search-v0"],
)
def test_a_built_in_agent_has_one_permanent_name_everywhere(name):
    assert built_in_name(name) == load_agent(name).name == Entrant("any", name).built_in


@pytest.mark.parametrize("name", ["easy-v0", "expert-v9", "smart@4", "search-v2", "mine:search"])
def test_other_names_are_not_ours(name):
    assert built_in_name(name) is None and first_meaning(name) == name


def test_format_1_meant_the_first_version_of_each_alias():
    stored = ["smart", "expert", "search", "search@64", "smart-v1", "normal", "searcher"]
    meant = ["smart-v0", "expert-v0", "search-v0", "search-v0@64", *stored[4:]]
    assert [first_meaning(name) for name in stored] == meant
