"""Aliases, and the permanent names that they stand for."""

import pytest

from gopoo_env import load_agent
from gopoo_env.agents.spec import built_in_name, is_built_in
from gopoo_env.arena.ladder.entrants import Entrant
from gopoo_env.migrations import name_from_0_1


@pytest.mark.parametrize(
    "name",
    ["easy", " Smart", "smart-v0", "never-asks", "expert", "expert-v0", "search@64", "search-v1"],
)
def test_a_built_in_agent_has_one_permanent_name_everywhere(name):
    permanent = load_agent(name).name
    assert built_in_name(name, "gopoo") == permanent == Entrant("any", name).built_in("gopoo")


@pytest.mark.parametrize(("game", "version"), [("gopoo", "v2"), ("poopyhead", "v1")])
def test_an_alias_means_each_games_newest(game, version):
    names = [load_agent(alias, game).name for alias in ("expert", "search", "search@8")]
    assert names == [f"expert-{version}", f"search-{version}", f"search-{version}@8"]


@pytest.mark.parametrize("name", ["expert-v2", "search-v2"])
def test_a_version_that_a_game_lacks_names_its_newest(name):
    with pytest.raises(ValueError, match=r"does not play poopyhead.*-v1"):
        load_agent(name, "poopyhead")


@pytest.mark.parametrize("name", ["easy-v0", "expert-v9", "smart@4", "search-v9", "mine:search"])
def test_other_names_are_not_ours(name):
    assert not is_built_in(name) and name_from_0_1(name) == name


def test_format_1_meant_the_first_version_of_each_alias():
    stored = ["smart", "expert", "search", "search@64", "smart-v1", "normal", "searcher"]
    meant = ["smart-v0", "expert-v0", "search-v0", "search-v0@64", *stored[4:]]
    assert [name_from_0_1(name) for name in stored] == meant


def test_the_removed_search_names_its_successor():
    with pytest.raises(ValueError, match="search-v0 has been removed: use search"):
        load_agent("search-v0@64")
