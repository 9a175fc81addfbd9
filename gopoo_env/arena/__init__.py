"""Measuring agents: matches, statistics, ratings and reports."""
