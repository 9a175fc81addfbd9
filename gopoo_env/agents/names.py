"""The names of our own agents. A permanent name never changes its meaning; an alias moves on."""

import re

from gopoo_env.agents.networks.expert import EXPERTS
from gopoo_env.games import GAMES, set_up
from gopoo_env.games.bot_names import permanent_name

SEARCH = re.compile(r"search(?:-v(?P<version>[01]))?(?:@(?P<budget>\d{1,20}))?")
ALIAS = re.compile(r"^(smart$|expert$|search(?=$|@\d+$))")


def built_in_name(text: str) -> str | None:
    """The permanent name of the agent of ours that `text` names, if it does."""
    name = text.strip().lower()
    if search := SEARCH.fullmatch(name):
        return name if search["version"] else name.replace("search", "search-v1")
    if name == "perfect" or any(name in set_up(game).spec.bots for game in GAMES):
        return permanent_name(name)
    return EXPERTS.get(name)


def first_meaning(name: str) -> str:
    """What an alias meant in format 1, which stored no versions; any other name as it is."""
    return ALIAS.sub(r"\1-v0", name)
