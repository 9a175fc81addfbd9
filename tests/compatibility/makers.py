"""Makes one of every public object that pickles, through the public API alone."""

import inspect
import pickle
import tempfile
from importlib.util import find_spec
from pathlib import Path

import cloudpickle
import gymnasium
from sb3_contrib import MaskablePPO

import gopoo_env
from gopoo_env import arena, evaluate, load_agent, sb3, show, training, web
from gopoo_env.agents import Search
from tests.compatibility import futures, surface, user_agents
from tests.compatibility.futures import MODULES
from tests.compatibility.surface import IDS

SHORT = {"gopoo": {}, "poopyhead": {"rounds": 2}}
UNUSUAL = {
    "gopoo": {"memory": False, "repeat_asks": True, "ending": "play_on", "max_cycles": 30},
    "poopyhead": {"rounds": 3, "max_cycles": 40},
}
BOTS = {
    "gopoo": ("random", "easy", "normal", "smart", "never-asks"),
    "poopyhead": ("random", "easy", "normal", "smart"),
}
MID_GAME = 7  # steps


class Samples:
    def __init__(self):
        self.pickles = {}
        self.entries = {}

    def add(self, name, kind, sample, game=None, players=2, needs=(), by_value=False):
        name = f"{game}/{name}" if game else name
        about = {"game": game, "players": players}
        data = (cloudpickle if by_value else pickle).dumps(sample, protocol=4)
        future = futures.future(kind, sample, about)
        if futures.future(kind, pickle.loads(data), about) != future:
            raise RuntimeError(f"in the release itself, the pickle of {name} has another future")
        self.pickles[name] = data
        self.entries[name] = {"kind": kind, **about, "needs": needs, "bytecode": by_value}
        self.entries[name]["future"] = future

    def add_in_mid_game(self, name, kind, env, game, **more):
        getattr(futures, f"of_{kind}")(env, None, MID_GAME)
        self.add(name, kind, env, game, **more)


def make_samples(folder):
    """Also writes the SB3 models and their exports into the folder."""
    samples = Samples()
    for game in MODULES:
        write_sb3_model(folder, game)
        for add in (add_games, add_tables, add_learners, add_batches, add_results):
            add(samples, game)
        add_agents(samples, game, folder)
    add_the_rest(samples)
    return samples


def write_sb3_model(folder, game):
    env = sb3.make_vec_env(IDS[game], n_envs=2, seed=0, opponents="easy")
    policy = {"net_arch": [4]}
    model = MaskablePPO(
        "MlpPolicy", env, n_steps=8, batch_size=16, policy_kwargs=policy, seed=0, device="cpu"
    )
    model.learn(16)
    model.policy.action_net.weight.data *= 100  # far from uniform, so that a mistake shows
    sb3.save_model(model, folder / f"sb3_{game}.zip")
    sb3.save_agent(model, folder / f"sb3_{game}.safetensors")


def played(game, steps):
    for _ in futures.play(game, steps):
        pass
    return game


def dealt(env):
    env.reset(seed=1)
    return env


def add_games(samples, game):
    module = MODULES[game]

    def new(steps, **options):
        return played(module.Game(3, **{"seed": 1} | SHORT[game] | options), steps)

    def add(name, kind, sample):
        samples.add(name, kind, sample, game, 3)

    over = new(10_000)
    unusual = UNUSUAL[game] | {"reward": "score", "illegal_action": "forfeit"}
    add("game", "game", new(20))
    add("game-over", "game", over)
    add("game-unusual-options", "game", new(20, **unusual))
    add("game-chosen-deal", "game", new(5, seed=2, deal=over.transcript().deal))
    add("game-sampled", "game", played(new(20).view(1).sample(4), 3))
    add("view", "view", new(20).view(1))
    add("view-unusual-options", "view", new(20, **unusual).view(2))
    add("view-at-the-end", "view", over.view(0))
    add("result", "result", over.result())
    add("transcript", "transcript", over.transcript())
    add("event", "event", over.history(0)[0])
    add("setup", "setup", new(0, **unusual).setup)
    add("options", "options", new(0, **unusual).setup.options)
    add("replay", "replay", show.Replay.of(over, ["Ann", "Bo", "Cy"]))
    add("replay-unfinished", "replay", show.Replay.of(new(20)))
    functions = {name: getattr(module, name) for name in module.__all__}
    del functions["action_name"], functions["parse_action"]  # these two do not pickle
    add("module-functions", "functions", functions)


def add_tables(samples, game):
    module, short = MODULES[game], SHORT[game]
    add = samples.add_in_mid_game
    add("aec", "aec", dealt(module.env(num_players=3, render_mode="ansi", **short)), game)
    add("aec-raw", "aec", dealt(module.raw_env(reward="score", **UNUSUAL[game])), game)
    drawn = module.env(render_mode="rgb_array", render_view="spectator", render_language="zh")
    add("aec-drawn", "aec", dealt(drawn), game, needs=["PIL"])
    with tempfile.TemporaryDirectory() as folder:
        recorded = show.record(module.env(**short), Path(folder, "games.jsonl"))
        add("aec-recorded", "aec", dealt(recorded), game)
    if hasattr(module, "parallel_env"):
        env = module.parallel_env(num_players=4, render_mode="ansi", render_view=1, **short)
        add("parallel", "parallel", dealt(env), game)
    if find_spec("ray"):
        from gopoo_env.rllib import MultiAgentTable

        env = MultiAgentTable({"game": game, "num_players": 3, "reward": "score", **short})
        add("rllib", "rllib", dealt(env), game, needs=["ray"])


def add_learners(samples, game):
    tables = {
        "bots": {"num_players": 4, "opponents": ["smart", "easy", "smart"], "render_mode": "ansi"},
        "expert": {"opponents": "expert", "reward": "score", "seat": 1},
        "own": {"num_players": 3, "opponents": [user_agents.Remembering(), user_agents.last_legal]},
        "search": {"opponents": "search@8"},
    }
    add = samples.add_in_mid_game
    for name, options in tables.items():
        options |= SHORT[game]
        add(f"single-{name}", "single", dealt(gymnasium.make(IDS[game], **options)), game)
        if name != "search":
            mode = "SameStep" if name == "expert" else "NextStep"
            env = gymnasium.make_vec(IDS[game], 3, autoreset_mode=mode, **options)
            add(f"vector-{name}", "vector", dealt(env), game)
            env = sb3.make_vec_env(IDS[game], 3, seed=1, **options)
            env.reset()
            add(f"sb3-{name}", "sb3", env, game, needs=["stable_baselines3"])


def add_batches(samples, game):
    def new(**options):
        return MODULES[game].batch_env(4, seed=1, num_players=3, **SHORT[game], **options)

    add = samples.add_in_mid_game
    add("batch", "batch", dealt(new()), game)
    add("batch-two-threads", "batch", dealt(new(threads=2, reward="score")), game)
    add("batch-no-copy", "batch", dealt(new(copy=False)), game)
    with tempfile.TemporaryDirectory() as folder:
        add("batch-recorded", "batch", dealt(show.record(new(), Path(folder, "games.jsonl"))), game)
    samples.add("batch-undealt", "undealt_batch", new(), game)
    batch = new()
    step = batch.reset()
    while not step.terminated.any():
        step = batch.step(batch.bot_actions("normal"))
    samples.add("batch-step", "batch_step", step, game)


def add_results(samples, game):
    first, second = (evaluate(agent, "easy", game, 3, games=30) for agent in ("smart", "random"))
    samples.add("comparison", "comparison", arena.compare(first, second), game)
    samples.add("report", "report", first, game)
    settings = training.Settings(game, 3, SHORT[game], steps=1000, hidden=(8,), league={"easy": 1})
    samples.add("training-settings", "settings", settings, game, needs=["torch"])


def add_agents(samples, game, folder):
    def load(agent, players=2):
        return load_agent(agent, game, seed=7, options={"num_players": players})

    def used(agent, players=2):
        agent.act(*MODULES[game].Game(players, seed=0).observe(0))
        return agent

    for level in BOTS[game]:
        samples.add(f"bot-{level}", "actor", used(load(level)), game)
    for players in (3, 4):
        samples.add(f"bot-smart-{players}", "actor", load("smart", players), game, players)
        samples.add(f"expert-{players}", "actor", load("expert", players), game, players)
    samples.add("expert", "actor", used(load("expert")), game)
    for name, path in {
        "network": Path(gopoo_env.__file__).parent.rglob(f"expert-v0-{game}-2.safetensors"),
        "network-from-sb3": folder.glob(f"sb3_{game}.zip"),
    }.items():
        network = load(next(path))
        network.name = name  # instead of the path
        samples.add(name, "actor", used(network), game)

    samples.add("search-new", "chooser", Search(16), game)
    samples.add("search-loaded", "chooser", load("search@16"), game)
    for players in (2, 3):
        search = load("search@16", players)
        futures.of_chooser(search, {"game": game, "players": players})
        samples.add(f"search-used-{players}", "started_chooser", search, game, players)

    # As in a script or a notebook, whose classes and functions cloudpickle writes out in full.
    script = {"__name__": "__main__"}
    exec(compile(inspect.getsource(user_agents), "script.py", "exec"), script)
    setup = MODULES[game].Game().setup
    for prefix, own in {"": vars(user_agents), "cloudpickled-": script}.items():
        for name, kind, agent in (
            ("foreign-function", "actor", load(own["last_legal"])),
            ("foreign-object", "actor", load(own["Delegating"](load("normal")))),
            ("holder-of-a-bot", "actor", own["Delegating"](load("smart"))),
            ("policy-subclass", "actor", own["Rising"]("rising", setup, 7)),
            ("text-agent", "chooser", show.TextAgent(own["first_listed"], tries=2)),
        ):
            samples.add(prefix + name, kind, agent, game, by_value=bool(prefix))


def add_the_rest(samples):
    settings = web.Settings(pace=0.5, rooms=7)
    samples.add("web-settings", "settings", settings, needs=["fastapi"])
    samples.add("agent-error", "error", gopoo_env.AgentError("agent 'mine' failed"))
    samples.add("replay-error", "error", show.ReplayError("games.jsonl", 2, "it is cut off"))
    seen = set()
    for module, needs in surface.PACKAGES.items():
        if not module.endswith("_v0") and all(map(find_spec, needs)):
            for name in surface.resolve(module).__all__:
                found = surface.resolve(f"{module}:{name}")
                if callable(found) and found not in seen:
                    seen.add(found)
                    samples.add(f"{module}.{name}", "function", found, needs=needs)
