"""What users stored with an earlier release opens whole.

Mend a failure in `gopoo_env/migrations.py`, never in the samples: users hold files like these.
The formats that are not here have their samples in `tests/samples`, and tests beside their readers.
"""

import json
import pickle

import pytest

from gopoo_env import evaluate, load_agent, training
from gopoo_env.training.runs.folder import RunFolder
from tests.compatibility.archives import RELEASES, files_of, unpacked
from tests.compatibility.contents import NEEDS, contents


def every_sample():
    for release in RELEASES:
        for name, recorded in json.loads(files_of(release)["contents.json"]).items():
            needs = pytest.mark.needs(*NEEDS.get(name.partition("/")[0], ()))
            yield pytest.param(release, name, recorded, id=f"{release}/{name}", marks=needs)


@pytest.mark.parametrize(("release", "name", "recorded"), [*every_sample()])
def test_it_holds_what_the_release_recorded(release, name, recorded, tmp_path):
    found = contents(unpacked(release, name, tmp_path))
    for key, value in recorded.items():  # there may be new keys
        if key == "probabilities" or key.endswith("_ci"):
            value = pytest.approx(value, abs=1e-5)
        assert found[key] == value, key


@pytest.mark.parametrize("release", RELEASES)
def test_an_old_report_can_be_stored_again(release, tmp_path):
    path = unpacked(release, "report/gopoo-bots.pickle", tmp_path)
    before = contents(path)
    path.write_bytes(pickle.dumps(pickle.loads(path.read_bytes())))
    assert contents(path) == before


def test_a_report_from_0_1_says_what_its_names_meant_and_that_it_has_no_moves():
    report = pickle.loads(files_of("0_1")["report/gopoo-bots.pickle"])
    assert report.permanent_names == ("smart-v0", "easy", "smart-v0")
    assert "smart is smart-v0" in str(report)
    with pytest.raises(ValueError, match="holds no moves"):
        report.replay(0, 0)


def test_a_report_of_a_later_format_is_refused(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr("gopoo_env.arena.results.PICKLE_FORMAT", 99)
        data = pickle.dumps(evaluate("easy", games=2))
    with pytest.raises(pickle.UnpicklingError, match="format 99: upgrade"):
        pickle.loads(data)


@pytest.mark.needs("torch")
@pytest.mark.parametrize(("release", "budgets"), [("0_1", [""]), ("0_2", ["", "@4"])])
def test_a_run_that_names_search_v0_resumes_against_todays_and_says_so(release, budgets, tmp_path):
    folder = RunFolder(unpacked(release, "run", tmp_path))
    steps = folder.read_checkpoint().steps
    with pytest.warns(UserWarning) as warnings:
        load_agent(training.resume(folder.path, steps=steps + 1), "poopyhead")
    said = "this run names search-v0{0}, which has been removed: it goes on against search-v1{0}"
    assert {*map(said.format, budgets)} <= {str(warning.message) for warning in warnings}
    assert folder.read_checkpoint().steps > steps
