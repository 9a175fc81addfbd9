"""Agents: the bots, trained networks, and adapters for users' own."""

from gopoo_env.agents.bots import Bot
from gopoo_env.agents.foreign import (
    AgentError,
    ForeignAgent,
    blamed_on,
    keeps_state,
    name_of,
    reads_views,
)
from gopoo_env.agents.loading import agent_for, load_agent, load_opponents
from gopoo_env.agents.policy import Policy
from gopoo_env.agents.search.perfect import Perfect
from gopoo_env.agents.search.planner import Search
from gopoo_env.agents.seating import SeatedAgent
from gopoo_env.agents.stateful import StatefulPolicy

__all__ = [
    "AgentError",
    "Bot",
    "ForeignAgent",
    "Perfect",
    "Policy",
    "Search",
    "SeatedAgent",
    "StatefulPolicy",
    "agent_for",
    "blamed_on",
    "keeps_state",
    "load_agent",
    "load_opponents",
    "name_of",
    "reads_views",
]
