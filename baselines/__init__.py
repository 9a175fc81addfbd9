"""The three levels in plain Python, their results, and the scripts that measure them."""

from pathlib import Path

# So that `python -m baselines.speed` and its like find the scripts in benchmarks/.
__path__.append(str(Path(__file__).parent / "benchmarks"))
