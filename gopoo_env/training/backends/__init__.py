"""Collects rollouts beyond this process's CPU: on Ray actors, or on a GPU."""
