"""Tiny training runs."""

import json

from gopoo_env.training.league import League
from gopoo_env.training.rollout import Collectors

TINY = {"tables": 64, "rollout_steps": 32, "hidden": (16,), "minibatch": 128, "device": "cpu"}
TINY["eval_against"] = ()
TINY_RECIPE = "".join(f"{name} = {json.dumps(value)}\n" for name, value in TINY.items())


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def collectors_for(settings, part=0, parts=1, stream=()):
    league = League(settings)
    return Collectors(settings, league, [league.part(part, parts)], stream)
