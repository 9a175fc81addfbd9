"""What users saved with release 0.1, and the code that they wrote for it, go on working.

A failure here is mended in the package, never in the samples: keep the old name importable, or
teach the class's `__setstate__` the old state. `pin_release.py` wrote the samples.
"""

import json
import pickle
import platform
from pathlib import Path
from pkgutil import resolve_name

import cloudpickle
import pytest

from tests.compatibility import archive, futures, surface

RELEASE = Path(__file__).parents[1] / "samples" / "release_0_1"
PICKLES, AGENT_FILES, PICKLED_NAMES, SURFACE, MADE_WITH = (
    json.loads((RELEASE / f"{name}.json").read_text())
    for name in ("pickles", "agent_files", "pickled_names", "surface", "made_with")
)


def needing(name, modules):
    return pytest.param(name, marks=pytest.mark.needs(*modules))


def with_their_needs(modules):
    return [
        needing(name, surface.PACKAGES.get(".".join(name.split(".")[:2]), [])) for name in modules
    ]


def assert_none(complaints):
    complaints = list(complaints)
    assert not complaints, "\n".join(complaints)


@pytest.mark.parametrize("name", [needing(name, entry["needs"]) for name, entry in PICKLES.items()])
def test_a_pickle_opens_and_goes_on_to_the_same_future(name):
    entry = PICKLES[name]
    series = MADE_WITH["python"].rpartition(".")[0]
    if entry["bytecode"] and not platform.python_version().startswith(f"{series}."):
        pytest.skip(f"cloudpickle wrote the bytecode of Python {series}")
    sample = pickle.loads(archive.read(RELEASE / "pickles.zip", name))
    (cloudpickle if entry["bytecode"] else pickle).dumps(sample)  # it can be saved again
    now = futures.future(entry["kind"], sample, entry)
    assert_none(futures.differences(entry["future"], now))


@pytest.mark.parametrize("name", AGENT_FILES)
def test_a_saved_model_plays_as_it_did(name):
    entry = AGENT_FILES[name]
    now = futures.future("agent_file", RELEASE / name, entry)
    assert_none(futures.differences(entry["future"], now))


@pytest.mark.parametrize("module", with_their_needs(PICKLED_NAMES))
def test_what_pickles_name_is_importable_there(module):
    for name in PICKLED_NAMES[module]:
        resolve_name(f"{module}:{name}")


@pytest.mark.parametrize("package", with_their_needs(SURFACE["exports"]))
def test_exported_names_keep_their_signatures(package):
    assert_none(surface.breaches(SURFACE["exports"][package], surface.exports(package), package))


@pytest.mark.parametrize(
    "part", ["objects", "registered", "commands", needing("rooms", ["fastapi"])]
)
def test_the_rest_of_the_surface_holds(part):
    assert_none(surface.breaches(SURFACE[part], getattr(surface, part)(), part))


@pytest.mark.parametrize(
    ("old", "new", "allowed"),
    [
        ("a, b=", "a, b=, c=", True),
        ("a, b=", "a=, b=, *, c=, **more", True),
        ("a, *, b=, c=", "a, c=, *, b=", True),
        ("*actions, b=", "*moves, b=, c=", True),
        ("a, b=", "a", False),
        ("a, b=", "a, c=", False),
        ("a, b=", "a, b", False),
        ("a, b=", "a, *, b=", False),
        ("a, b=", "a, /, b=", False),
        ("a, b=", "a, c=, b=", False),
        ("a, b=", "a, b=, *, c", False),
        ("a, b", "b, a", False),
        ("a, **options", "a", False),
        ("*actions", "first=, *actions", False),
    ],
)
def test_a_signature_may_only_grow(old, new, allowed):
    assert surface.accepts_every_call(old, new) == allowed
