"""Pickles of `gopoo_v0.env` and its like, in format 1, name this module."""

from gopoo_env.envs.constructors import Constructors

Doors = Constructors
