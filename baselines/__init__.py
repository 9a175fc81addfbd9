"""The three levels in plain Python, their results, and the scripts that measure them.

Run a script as `python -m baselines.NAME`.
"""
