"""Agents that plan: Monte Carlo search, and the exact solution of two-seat Poopyhead."""

from gopoo_env import migrations

Search = migrations.Refused  # pickles from 0.2 and earlier name it; today's is in `planner`
