"""The public surface as JSON, and what counts as breaking it."""

import asyncio
import inspect
import json
import tempfile
import urllib.request
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name as resolve

import gymnasium
import pettingzoo
import typer

import gopoo_env
from tests.compatibility.futures import MODULES, play

# Each with the modules that it needs beyond the core's.
PACKAGES = {
    "gopoo_env": [],
    "gopoo_env.gopoo_v0": [],
    "gopoo_env.poopyhead_v0": [],
    "gopoo_env.agents": [],
    "gopoo_env.arena": [],
    "gopoo_env.show": [],
    "gopoo_env.sb3": ["stable_baselines3"],
    "gopoo_env.training": ["torch"],
    "gopoo_env.web": ["fastapi"],
    "gopoo_env.rllib": ["ray"],
}
# What the docs, the registries and the installed command reach without an `__all__`.
MENTIONED = {
    "gopoo_env": ["sb3", "show"],
    "gopoo_env.cli": ["main"],
    "gopoo_env.games": ["GAMES", "set_up"],
    "gopoo_env.envs.single": ["SingleEnv"],
    "gopoo_env.envs.vector": ["NativeVectorEnv"],
}
IDS = {"gopoo": "GoPoo-v0", "poopyhead": "Poopyhead-v0"}
PAGES = ("/", "/catalogue.json")


# Names, signatures and members.


def exports(package):
    module = import_module(package)
    names = {*getattr(module, "__all__", ()), *MENTIONED.get(package, ())}
    return {name: described(getattr(module, name)) for name in sorted(names)}


def described(thing):
    if inspect.isclass(thing):
        called = {} if issubclass(thing, Exception) else {"()": parameters(thing)}
        return called | members(thing, thing)
    return {"()": parameters(thing)} if inspect.isroutine(thing) else {}


def members(thing, kind):
    """The public methods and fields that our own classes define, or that an object holds."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("gopoo_env")]
    names = {name for base in ours for name in vars(base)}
    names |= {*getattr(kind, "__dataclass_fields__", ()), *getattr(thing, "__dict__", ())}
    found = {}
    for name in sorted(name for name in names if not name.startswith("_")):
        member = getattr(kind, name, None)
        is_method = inspect.isfunction(member) or inspect.ismethod(member)
        found[name] = {"()": parameters(member)} if is_method else {}
    if hasattr(kind, "_fields"):  # a named tuple is also read by position
        found["[]"] = " ".join(kind._fields)
    return found


def parameters(function):
    """As Python writes them, without annotations or the values of defaults: "a, b=, *, c="."""
    signature = inspect.signature(function)
    bare = [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else 0)
        for each in signature.parameters.values()
    ]
    return str(inspect.Signature(bare))[1:-1].replace("=0", "=")


def objects():
    """The members of what the API hands out, wherever their classes live."""
    found = {}
    for name, module in MODULES.items():
        game = module.Game(seed=0)
        for _ in play(game, 10_000):
            pass
        batch = module.batch_env(1, seed=0)
        envs = {
            "env": module.env(),
            "single env": gymnasium.make(IDS[name]),
            "vector env": gymnasium.make_vec(IDS[name], 2),
        }
        if hasattr(module, "parallel_env"):
            envs["parallel_env"] = module.parallel_env()
        for env in envs.values():
            env.reset(seed=0)
        expert = gopoo_env.load_agent("expert", name)
        things = envs | {
            "game": game,
            "view": game.view(0),
            "result": game.result(),
            "event": game.history(0)[0],
            "transcript": game.transcript(),
            "transcript's step": game.transcript().steps[0],
            "batch": batch,
            "batch's step": batch.reset(),
            "bot": gopoo_env.load_agent("smart", name),
            "search": gopoo_env.load_agent("search", name),
            "expert": expert,
            "network": expert.networks[2],
        }
        found[name] = {label: members(thing, type(thing)) for label, thing in things.items()}
        found[name]["options"] = {option: {} for option in game.options}
    return found


def registered():
    found = {
        "gymnasium": {
            name: {"single": {}, **({"vector": {}} if spec.vector_entry_point else {})}
            for name, spec in gymnasium.registry.items()
            if str(spec.entry_point).startswith("gopoo_env")
        }
    }
    for kind in ("aec", "parallel"):
        if registry := getattr(pettingzoo, f"{kind}_registry", None):
            found[f"pettingzoo {kind}"] = {name: {} for name in registry if "gopoo_env" in name}
    return found


def commands():
    """Arguments are written as parameters, and flags as optional or required keywords."""
    group = typer.main.get_command(resolve("gopoo_env.cli:app"))
    found = {}
    for name, command in {"gopoo": group, **group.commands}.items():
        arguments, flags = [], []
        for each in command.params:
            optional = "" if each.required else "="
            if each.param_type_name == "argument":
                many = "*" if each.nargs == -1 else ""
                arguments.append(f"{many}argument{len(arguments) + 1}{'' if many else optional}")
            else:
                value = "" if each.is_flag else " VALUE"
                flags += [flag + value + optional for flag in (*each.opts, *each.secondary_opts)]
        found[name] = {"()": ", ".join([*arguments, "*", *flags])}
    return found


# The rooms.


def rooms():
    """The routes, requests and messages of one sitting, at a server on the loopback address."""
    with tempfile.TemporaryDirectory() as folder:
        found = asyncio.run(asyncio.wait_for(_sitting(folder), 120))
    # Only a named agent that fails brings a notice, and its process is too slow to start here.
    sources = Path(gopoo_env.__file__).with_name("web").rglob("*.py")
    if any(b'"notice"' in source.read_bytes() for source in sources):
        found["messages"]["notice"] = {}
    return found


async def _sitting(folder):
    from websockets.asyncio.client import connect

    from gopoo_env.web import Settings, running

    found = {"routes": {"/socket": {}}, "requests": {}, "messages": {}}

    async def say(socket, kind, **fields):
        found["requests"].setdefault(kind, {}).update({name: {} for name in fields})
        await socket.send(json.dumps({"type": kind, **fields}))

    async def hear(socket, kind):
        while True:
            message = json.loads(await socket.recv())
            assert message.get("reason") != "malformed", message["text"]
            found["messages"].setdefault(message["type"], {}).update({key: {} for key in message})
            if message["type"] == kind:
                return message

    def fetch(url):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as page:
            return {page.headers.get_content_type(): {}}

    async with running(folder, settings=Settings(pace=0.001, messages_a_second=10_000)) as server:
        for page in PAGES:
            found["routes"][page] = await asyncio.to_thread(fetch, server.url + page)
        address = server.url.replace("http", "ws") + "/socket"
        async with (
            connect(address, proxy=None, max_queue=None) as host,
            connect(address, proxy=None, max_queue=None) as guest,
            connect(address, proxy=None, max_queue=None) as returning,
        ):
            hello = {"game": "gopoo", "players": 3, "name": "Ann", "agent": None, "language": "en"}
            await say(host, "create", **hello)
            code = (await hear(host, "seated"))["code"]
            await say(guest, "join", code=code, name="Bo", language="en")
            token = (await hear(guest, "seated"))["token"]
            await say(host, "replay")  # too early
            await hear(host, "refused")
            await say(host, "fill", seat=2, agent="easy")
            await say(host, "start")
            await hear(guest, "table")
            await say(returning, "resume", code=code, token=token, language="en")
            await hear(returning, "seated")
            await say(returning, "leave")
            await say(host, "back")
            await say(host, "language", language="zh")
            while not (table := await hear(host, "table"))["result"]:
                if table["legal"]:
                    position = {"match": table["match"], "step": table["step"]}
                    await say(host, "move", **position, action=table["legal"][0]["action"])
            await say(host, "replay")
            await hear(host, "replay")
            await say(host, "rematch")
            await hear(host, "room")
    return found


# What may change.


def breaches(pinned, now, place):
    """Anything may be added, if it is optional and shifts no position."""
    for name, was in pinned.items():
        if name not in now:
            yield f"{place} has lost {name}"
        elif name == "()":
            if not accepts_every_call(was, now[name]):
                yield f"{place} took ({was}), and takes ({now[name]})"
        elif name == "[]":
            if was != now[name]:  # one more field would break `a, b = pair`
                yield f"{place} was the tuple ({was}), and is ({now[name]})"
        else:
            yield from breaches(was, now[name], f"{place}.{name}")


def accepts_every_call(old, new):
    (old_order, old_names, old_rest), (order, names, rest) = _parsed(old), _parsed(new)
    required, old_required = (
        {name for name, optional in each.items() if not optional} for each in (names, old_names)
    )
    same_order = order == old_order if "*" in old_rest else order[: len(old_order)] == old_order
    kept = old_names.keys() <= names.keys() and old_rest <= rest
    by_name = _positional_only(new) <= _positional_only(old)
    return same_order and kept and by_name and required <= old_required


def _parsed(text):
    """The positional names in order, whether each name is optional, and any * and **."""
    order, names, rest, positional = [], {}, set(), True
    for part in filter(None, text.split(", ")):
        if part.startswith("*"):
            positional = False
            if part != "*":
                rest.add("**" if part.startswith("**") else "*")
        elif part != "/":
            names[part.rstrip("=")] = part.endswith("=")
            order += [part.rstrip("=")] if positional else []
    return order, names, rest


def _positional_only(text):
    parts = text.split(", ")
    return parts.index("/") if "/" in parts else 0
