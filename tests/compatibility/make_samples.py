"""Has a release store one of everything, in tests/samples/release_X_Y.tar.xz.

    PYTHONPATH=CHECKOUT python -P tests/compatibility/make_samples.py

CHECKOUT is a clone at the release's commit, and every extra must be installed, [rllib] too. Run
it once for each release, and never with today's code to make a test pass.
"""

import io
import json
import os
import pickle
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np

import gopoo_env
from gopoo_env import evaluate, sb3, show, training
from gopoo_env.arena import compare

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from tests.compatibility import running
from tests.compatibility.archives import archive_of
from tests.compatibility.contents import MODULES, READERS, contents, play

sys.path.pop(0)  # or a child process would find today's package there

RELEASE = "_".join(gopoo_env.__version__.split(".")[:2])
SHORT = {"gopoo": {}, "poopyhead": {"rounds": 2}}
UNUSUAL = {
    "gopoo": {"memory": False, "repeat_asks": True, "ending": "play_on", "max_cycles": 30},
    "poopyhead": {"rounds": 3, "max_cycles": 40},
}


def place(name):
    Path(name).parent.mkdir(exist_ok=True)
    return Path(name).absolute()


def store(name, thing):
    place(f"{name}.pickle").write_bytes(pickle.dumps(thing, 4))


def played(game, steps):
    for _ in play(game, steps):
        pass
    return game


def store_games(game):
    def new(steps, **options):
        return played(MODULES[game].Game(3, **{"seed": 1} | SHORT[game] | options), steps)

    over, unusual = new(10_000), UNUSUAL[game] | {"reward": "score", "illegal_action": "forfeit"}
    store(f"game/{game}", new(20))
    store(f"game/{game}-over", over)
    store(f"game/{game}-unusual-options", new(20, **unusual))
    store(f"game/{game}-chosen-deal", new(5, seed=2, deal=over.transcript().deal))
    store(f"view/{game}", new(20).view(1))
    store(f"view/{game}-over", over.view(0))
    store(f"view/{game}-unusual-options", new(20, **unusual).view(2))
    store(f"replay/{game}", show.Replay.of(over, ["Ann", "Bo", "Cy"]))
    store(f"replay/{game}-unfinished", show.Replay.of(new(20)))
    if RELEASE != "0_1":  # which left the other seats' hands out of their histories
        store(f"game/{game}-sampled", played(new(20).view(1).sample(4), 3))


def store_reports(game):
    def report(agent, against, players, **more):
        return evaluate(agent, against, game, players, games=6, options=SHORT[game], **more)

    old_smart = "smart" if RELEASE == "0_1" else "smart-v0"
    store(f"report/{game}-bots", report("smart", ["easy", old_smart], 3))
    store(f"report/{game}-expert", report("expert", ["random", running.Remembering()], 3))
    store(f"report/{game}-own", report(running.last_legal, "expert", 2, seed=5))
    store(f"comparison/{game}", compare(report("smart", "easy", 2), report("random", "easy", 2)))
    if RELEASE != "0_1":
        store(f"report/{game}-greedy-bot", report("smart", ["smart", "easy"], 3, greedy=True))
        store(f"report/{game}-greedy-expert", report("expert", "normal", 2, greedy=True))
    if RELEASE == "0_2":
        store(f"report/{game}-search-v0", report("search-v0@4", "easy", 2))


def store_run():
    search = "search-v0" if RELEASE == "0_2" else "search"
    tiny = {"hidden": (2,), "tables": 16, "rollout_steps": 16}
    league = {"smart": 1} | ({} if RELEASE == "0_1" else {f"{search}@4": 1})  # 0.1 took no search
    settings = training.Settings("poopyhead", steps=100, league=league, against=search, **tiny)
    with tempfile.TemporaryDirectory() as folder:
        training.train(settings, folder)
        for name in ("settings.json", "checkpoint.safetensors"):
            stored = Path(folder, name).read_bytes()
            place(f"run/{name}").write_bytes(stored.replace(os.getcwd().encode(), b"."))


def store_for_libraries():
    from gopoo_env.rllib import MaskedModule, MultiAgentTable

    model = running.sb3_model().learn(16)
    model.policy.action_net.weight.data *= 100  # far from uniform, so that a mistake shows
    sb3.save_model(model, place("sb3_model/poopyhead.zip"))
    sb3.save_agent(model, place("sb3_export/poopyhead.safetensors"))

    env = MultiAgentTable({"game": "poopyhead"})
    MaskedModule(
        observation_space=env.observation_spaces["player_0"],
        action_space=env.action_spaces["player_0"],
        model_config={"hidden": [4]},
    ).save_to_path(place("rllib_module/poopyhead"))

    os.environ["MINARI_DATASETS_PATH"] = str(place("minari"))
    games = show.play_games(["easy", "smart"], "poopyhead", games=1, rounds=1)
    show.export_minari(games, "poopyhead-v0")


def store_openspiel_states():
    import pyspiel

    import gopoo_env.openspiel  # noqa: F401

    for game in MODULES:
        state = pyspiel.load_game(f"python_{game}", {"players": 3}).new_initial_state()
        while len(state.history()) < 90 or state.is_chance_node():
            if state.is_simultaneous_node():
                state.apply_actions([state.legal_actions(seat)[-1] for seat in range(3)])
            else:
                state.apply_action(state.legal_actions()[-1])
        store(f"openspiel_state/{game}", state)


class WithoutWeights(pickle.Pickler):
    """These pickles must be refused, so zeros may stand for their large arrays."""

    def reducer_override(self, part):
        if isinstance(part, np.ndarray) and part.nbytes > 512:
            return np.zeros, (part.shape, part.dtype)
        return NotImplemented


def store_running():
    for name in running.IN_0_1 if RELEASE == "0_1" else running.RUNNING:
        WithoutWeights(file := io.BytesIO(), 4).dump(running.in_use(name))
        place(f"running/{name}.pickle").write_bytes(file.getvalue())


def main():
    for game in MODULES:
        store_games(game)
        store_reports(game)
    store_run()
    store_for_libraries()
    if RELEASE != "0_1":
        store_openspiel_states()
    store_running()

    stored = sorted(path for kind in READERS for path in Path(kind).glob("*"))
    recorded = {path.as_posix(): contents(path.absolute()) for path in stored}
    Path("contents.json").write_text(json.dumps(recorded, indent=1))
    with tarfile.open(archive_of(RELEASE), "x:xz") as archive:
        for path in sorted(filter(Path.is_file, Path().rglob("*"))):
            member = tarfile.TarInfo(path.as_posix())  # with no owner or date
            member.size = path.stat().st_size
            archive.addfile(member, io.BytesIO(path.read_bytes()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
