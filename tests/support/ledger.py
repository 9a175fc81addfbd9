"""Notes which tests passed and which skipped, over all of CI's runs of pytest.

As a script it fails if a test skipped and never passed: `python tests/support/ledger.py FILE`.
"""

import json
import os
import sys
from pathlib import Path


def note(report):
    path = os.environ.get("GOPOO_TEST_LEDGER")
    ran = report.passed and report.when == "call"
    if path and (ran or report.skipped) and not hasattr(report, "wasxfail"):
        with open(path, "a") as file:
            print(json.dumps([report.nodeid, None if ran else report.longrepr[2]]), file=file)


def never_run(path):
    """The reason for each test, or whole file, that only ever skipped."""
    entries = [json.loads(line) for line in Path(path).read_text().splitlines()]
    passed = {test for test, reason in entries if reason is None}
    passed |= {test.partition("::")[0] for test in passed}
    excused = passed | {test for test, reason in entries if reason and "GPU" in reason}
    return {test: reason for test, reason in entries if test not in excused}


if __name__ == "__main__":
    missed = never_run(sys.argv[1])
    for test, reason in missed.items():
        print(f"never ran: {test} ({reason})")
    sys.exit(bool(missed))
