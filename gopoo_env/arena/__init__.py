"""Measuring agents: matches, statistics, ratings and reports."""

from gopoo_env.arena.comparison import Comparison, compare
from gopoo_env.arena.evaluation import evaluate
from gopoo_env.arena.ladder.run import run_ladder
from gopoo_env.arena.reports.files import read_results, write_reports
from gopoo_env.arena.results import Report

__all__ = [
    "Comparison",
    "Report",
    "compare",
    "evaluate",
    "read_results",
    "run_ladder",
    "write_reports",
]
