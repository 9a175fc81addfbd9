"""Settings for the whole suite."""

import os
import signal
import tempfile
from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings

from tests.support import ledger

# The suite runs a process on each core, so libraries' own threads would only compete.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# Receipts go to the user's settings folder, which the tests must neither read nor fill.
_settings = tempfile.TemporaryDirectory()
os.environ["XDG_CONFIG_HOME"] = _settings.name

# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers(config):
    """The whole suite uses up to four cores. Named files run in this process."""
    whole_suite = config.args_source != pytest.Config.ArgsSource.ARGS
    return min(os.cpu_count() or 1, 4) if whole_suite else 0


def pytest_collection_modifyitems(items):
    for item in items:
        for mark in item.iter_markers("needs"):
            if missing := [name for name in mark.args if find_spec(name) is None]:
                item.add_marker(pytest.mark.skip(f"needs {', '.join(missing)}: not installed"))


def pytest_runtest_logreport(report):
    ledger.note(report)


def pytest_collectreport(report):
    ledger.note(report)
