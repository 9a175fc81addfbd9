"""Agents that plan: Monte Carlo search, and the exact solution of two-seat Poopyhead."""
