"""Pickles of the first release name `connected` as a member of this module."""

from gopoo_env.parallel.cluster import connected

__all__ = ["connected"]
