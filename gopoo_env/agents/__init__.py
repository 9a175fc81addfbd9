"""Agents: one interface, the runner that asks them for moves, and the agents that we ship.

Read `interface`, `spec`, `adapters` and `runner`, in that order.
"""

from gopoo_env.agents.interface import AgentError
from gopoo_env.agents.policy import Policy, StatefulPolicy
from gopoo_env.agents.seated import SeatedAgent
from gopoo_env.agents.spec import load_agent

__all__ = ["AgentError", "Policy", "SeatedAgent", "StatefulPolicy", "load_agent"]
