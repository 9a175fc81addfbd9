"""Supervised alternatives to PPO, whose targets come from solvers and playouts."""
