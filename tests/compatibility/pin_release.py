"""Writes the samples of a release: pickles, their futures, and its public surface.

    python -m tests.compatibility.pin_release CHECKOUT tests/samples/release_X_Y

Run it once for each release, with every extra installed, [rllib] too. Never run it to make a
test pass: users hold files like these, and nobody can write those again.
"""

import argparse
import io
import json
import pickle
import platform
import subprocess
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

LIBRARIES = ("numpy", "numba", "gymnasium", "pettingzoo", "cloudpickle", "stable-baselines3", "ray")


def names_in(data):
    """What a pickle looks up in our package."""
    names = set()

    class Noting(pickle.Unpickler):
        def find_class(self, module, name):
            if module.partition(".")[0] == "gopoo_env":
                names.add((module, name))
            return super().find_class(module, name)

    Noting(io.BytesIO(data)).load()
    return names


def write_json(path, entries):
    """An entry a line, which keeps the file short and a change easy to see."""
    lines = (f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in entries.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def pin(checkout, folder):
    sys.path.insert(0, str(checkout))
    package = import_module("gopoo_env")
    if Path(package.__file__).parents[1] != checkout:
        sys.exit(f"{checkout} is no checkout of gopoo-env")
    sys.path.pop(0)
    from tests.compatibility import archive, futures, makers, surface

    folder.mkdir(parents=True)
    samples = makers.make_samples(folder)
    archive.write(folder / "pickles.zip", samples.pickles)
    write_json(folder / "pickles.json", samples.entries)

    files = {}
    for game in futures.MODULES:
        about = {"game": game, "players": 2}
        for path in sorted(folder.glob(f"sb3_{game}.*")):
            files[path.name] = about | {"future": futures.future("agent_file", path, about)}
    write_json(folder / "agent_files.json", files)

    named = {}
    for module, name in sorted(set().union(*map(names_in, samples.pickles.values()))):
        named.setdefault(module, []).append(name)
    write_json(folder / "pickled_names.json", named)

    snapshot = {
        "exports": {name: surface.exports(name) for name in surface.PACKAGES | surface.MENTIONED},
        "objects": surface.objects(),
        "registered": surface.registered(),
        "commands": surface.commands(),
        "rooms": surface.rooms(),
    }
    (folder / "surface.json").write_text(json.dumps(snapshot, indent=1, sort_keys=True) + "\n")

    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=checkout, text=True)
    made_with = {"gopoo-env": package.__version__, "commit": commit.strip()}
    made_with |= {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
    write_json(folder / "made_with.json", made_with)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkout", type=Path, help="a clone, at the release's commit")
    parser.add_argument("folder", type=Path, help="where to write; it must not exist yet")
    arguments = parser.parse_args()
    pin(arguments.checkout.resolve(), arguments.folder)
