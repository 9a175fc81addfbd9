"""Running the command in this process, comparing reports, and a ladder's awkward results."""

import json
from pathlib import Path

import numpy as np
import pytest

from gopoo_env.cli import main

SAMPLE = Path(__file__).parents[1] / "samples/ladder_format_1.json"
LONG_NAMES = [f"/{'runs_' * 16}lr{rate}{'_more' * 16}/agent.safetensors" for rate in (1, 3)]


def ladder_with_long_names():
    """The sample, with two agents named by paths. At the first table one forfeits 7 games."""
    text = SAMPLE.read_text(encoding="utf-8")
    for row, name in zip(json.loads(text)["tables"][0]["standings"], LONG_NAMES, strict=False):
        text = text.replace(json.dumps(row["agent"]), json.dumps(name))
    results = json.loads(text)
    results["tables"][0]["standings"][0] |= {"illegal": 7, "sha256": None}
    return results


def same_games(first, second):
    return all(map(np.array_equal, first.outcomes, second.outcomes))


def gopoo(capsys, *arguments):
    """(exit code, stdout, stderr)"""
    with pytest.raises(SystemExit) as stopped:
        main(list(map(str, arguments)))
    return stopped.value.code, *capsys.readouterr()
