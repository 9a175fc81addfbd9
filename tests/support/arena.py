"""Running the command in this process, and comparing reports."""

import numpy as np
import pytest

from gopoo_env.cli import main


def same_games(first, second):
    return all(map(np.array_equal, first.outcomes, second.outcomes))


def gopoo(capsys, *arguments):
    """(exit code, stdout, stderr)"""
    with pytest.raises(SystemExit) as stopped:
        main(list(map(str, arguments)))
    return stopped.value.code, *capsys.readouterr()
