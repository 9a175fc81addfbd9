"""Everything that decides a training run. pydantic checks each setting against its annotation."""

import dataclasses
import math
import operator
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import combinations
from typing import Annotated, Any, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    SkipValidation,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    create_model,
)
from pydantic_core import PydanticCustomError

from gopoo_env._checks import MAX_SEED, brief, checked_options, one_of, whole_number
from gopoo_env._files import PathLike, parse_toml, read_text
from gopoo_env._imports import already_imported, is_reference, name_of, reference_to
from gopoo_env.agents.networks.weights import GRU, MLP
from gopoo_env.agents.spec import AgentSpec
from gopoo_env.games import set_up
from gopoo_env.games.setup import Setup

MAX_RECIPE_BYTES = 65_536
MAX_ROLLOUT = 2**24  # tables x rollout_steps
DEFAULT_MINUTES = 10.0
DEFAULT_HIDDEN, OWN_NETWORKS_HIDDEN = (96, 64, 48), (96, 64)
SMALLEST_MINIBATCH, USUAL_MINIBATCH = 512, 2048
SHORT_RUN = 8_000_000  # steps
SELF, PAST, EXPLOITER = "self", "past", "exploiter"
MAY_CHANGE = ("steps", "minutes", "device", "threads", "precision")  # when a run is resumed
PPO_ONLY = (
    "entropy",
    "convention",
    "gae_lambda",
    "clip",
    "value_weight",
    "discount",
    "critic_sees_all",
    "subsample",
    "exploiter",
)


def _must_be(accepted: str, type_error: bool = False) -> WrapValidator:
    """Replaces pydantic's message, which names only the broken rule, with all that is accepted.

    With `type_error`, a value of the wrong type ends as a TypeError. All else is a ValueError.
    """

    def validate(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(value)
        except ValidationError as error:
            if any(problem["loc"] for problem in error.errors()):
                raise  # an item of a list or a dict has its own message
            wrong_type = type_error and error.errors()[0]["type"].endswith("_type")
            raise PydanticCustomError("type" if wrong_type else "value", accepted) from None

    return WrapValidator(validate)


# Each of the next four gives the rules of one kind of setting, to unpack into `Annotated`.


def _whole(least: int, most: int) -> tuple[object, ...]:
    def as_int(value: Any) -> Any:
        if not isinstance(value, bool | np.bool_) and getattr(value, "shape", ()) == ():
            with suppress(TypeError):
                return operator.index(value)  # NumPy's integers count too
        return value

    accepted = _must_be(f"a whole number from {least:,} to {most:,}", type_error=True)
    return Field(ge=least, le=most), BeforeValidator(as_int), accepted


def _number(least: float, most: float) -> tuple[object, ...]:
    def int_or_float(value: Any) -> Any:
        if isinstance(value, bool) or not isinstance(value, int | float | None):
            raise ValueError  # even strict pydantic takes whatever has __float__, as np.True_ does
        return value

    accepted = _must_be(f"a number from {least:g} to {most:g}")
    return Field(ge=least, le=most, allow_inf_nan=False), BeforeValidator(int_or_float), accepted


def _choice(*names: str) -> tuple[object, ...]:
    accepted = _must_be(f"one of {', '.join(map(repr, names))}")
    return Field(pattern=f"^({'|'.join(names)})$"), BeforeValidator(_lowered), accepted


def _code(built_in: tuple[str, ...], form: str) -> tuple[object, ...]:
    """A class or function that can be found again by its name is kept as that name."""

    def by_name(value: Any) -> Any:
        if callable(value):
            reference = reference_to(value)
            findable = already_imported(reference) is value and not reference.startswith("__main__")
            return reference if findable else value
        if isinstance(value, str) and _lowered(value) in built_in:
            return _lowered(value)
        if isinstance(value, str) and (is_reference(value) or is_object_label(value)):
            return value.strip()
        raise ValueError

    return AfterValidator(by_name), _must_be(f"{', '.join(built_in)} or {form}")


def _lowered(value: object) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _path_as_str(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _as_dict(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else value


def _as_tuple(value: object) -> object:
    return tuple(value) if isinstance(value, list | tuple) else value


def _as_agents(value: object) -> object:
    is_one = value is not None and not isinstance(value, list | tuple)
    return (value,) if is_one else _as_tuple(value)


Flag = Annotated[
    bool,
    BeforeValidator(lambda value: bool(value) if isinstance(value, np.bool_) else value),
    _must_be("True or False", type_error=True),
]


@dataclass(frozen=True)
class Settings:
    """Everything that decides a training run.

    Give a setting by its name: as an argument here, in a TOML recipe, or with `--set name=value`.
    `docs/reference/settings.md` lists them all.

    Raises:
        TypeError: If a setting has the wrong type.
        ValueError: If a setting is out of range, or two settings cannot be used together.
    """

    game: SkipValidation[str] = "gopoo"
    """The game: "gopoo" or "poopyhead"."""
    players: Annotated[
        int | tuple[Annotated[int, *_whole(2, 4)], ...],
        BeforeValidator(lambda n: tuple(n) if isinstance(n, list | tuple) and n else (n,)),
        AfterValidator(lambda ns: tuple(sorted(set(ns))) if len(set(ns)) > 1 else ns[0]),
    ] = 2
    """The number of players, or several numbers, which then have equal shares of the envs."""
    options: Annotated[
        dict[Any, Any],
        BeforeValidator(_as_dict),
        _must_be("a dict of the game's options", type_error=True),
    ] = field(default_factory=dict)
    """The game's other options, such as `memory` or `rounds`."""
    seed: Annotated[int, *_whole(0, MAX_SEED)] = 0
    """The seed of the initial weights, the deals and every other random choice in the run."""
    minutes: Annotated[float | None, *_number(1e-3, 1e6)] = None
    """How long to train. A run takes ten minutes unless this or `steps` is given."""
    steps: Annotated[int | None, *_whole(1, 10**13)] = None
    """How many of the learner's decisions to train on; forced moves do not count. Unlike
    `minutes`, it gives the same weights each time."""
    league: Annotated[
        dict[object, Annotated[float, *_number(1e-4, 1e6)]],
        BeforeValidator(lambda league: _as_dict(league or {})),
        _must_be("a dict of opponents and their shares", type_error=True),
    ] = field(default_factory=dict)
    """Each opponent's share of the envs: "self", "past" (earlier snapshots of the policy) or any
    agent. If it is empty, the default mix is used."""
    exploiter: Annotated[float, *_number(0, 0.9)] = 0.0
    """The share of the envs in which one seat is an exploiter: a second network that is trained
    only to beat the learner, and so shows it its weaknesses. The league shares the other envs."""
    against: Annotated[object, BeforeValidator(_path_as_str)] = "smart"
    """The opponent in the progress bar and the final evaluation."""
    start_from: Annotated[
        str | None, BeforeValidator(_path_as_str), _must_be("a name or a path", type_error=True)
    ] = None
    """The initial weights: an expert's name, or an agent.safetensors from this trainer."""
    eval_against: Annotated[
        tuple[Annotated[object, BeforeValidator(_path_as_str)], ...] | None,
        Field(max_length=16),
        BeforeValidator(_as_agents),
        _must_be("a list of up to 16 agents"),
    ] = None
    """The agents that the learner is measured against now and then, on deals that training never
    sees. By default it is `against`, if that is a bot, an expert or a weights file."""
    eval_every: Annotated[int | None, *_whole(1, 10**13)] = None
    """The steps between evaluations. By default, evaluations take about 4% of the run's time."""
    eval_games: Annotated[int | None, *_whole(1, 10**6)] = None
    """The games against each agent in an evaluation. By default, up to one for every 10,000 steps
    so far, from 50 to 2,000."""
    snapshot_every: Annotated[int | None, *_whole(1, 10**13)] = None
    """The steps between the agents that are kept in `snapshots/`."""

    hidden: Annotated[
        tuple[Annotated[int, *_whole(1, 2048)], ...] | None,
        Field(min_length=1, max_length=8),
        BeforeValidator(lambda widths: (widths,) if type(widths) is int else _as_tuple(widths)),
        _must_be("a list of 1 to 8 widths"),
    ] = None
    """The widths of the hidden layers. By default those of `start_from`, or else (96, 64, 48).
    A network of your own is given (96, 64)."""
    critic_sees_all: Flag = False
    """Whether advantages come from a privileged critic, which sees the hidden cards and knows the
    opponent."""
    temperature: Annotated[float, *_number(1e-3, 10)] = 0.2
    """The saved agent's softmax temperature. Below 1, it plays more greedily than in training."""
    impatience: Annotated[float, *_number(0, 1)] = 0.02
    """The probability that the saved agent breaks a possible stalemate, whatever its policy."""

    method: Annotated[str, *_choice("ppo", "playouts", "odds", "solver", "heads")] = "ppo"
    """How to learn. In Poopyhead, "playouts", "odds" and "solver" distil action values instead
    of running PPO. They value each legal move by playouts among the league's bots, by many quick
    playouts on sampled deals, or exactly (at two seats). "heads" keeps the policy of `start_from`,
    and trains only its value and what `search` needs."""
    heads: Annotated[float, *_number(0, 0.9)] = 0.0
    """The share of the run, at its end, that is spent as in method "heads". The agent then has a
    calibrated value and, in Go Poo!, the belief that search and reviews use."""
    playouts: Annotated[int, *_whole(1, 256)] = 8
    """The number of Monte Carlo playouts of each legal move, for "playouts" and "odds"."""
    tables: Annotated[int, *_whole(8, 2**20)] = 2048
    """The number of parallel envs."""
    rollout_steps: Annotated[int, *_whole(16, 4096)] = 64
    """About how many of the game's steps each env plays between updates."""
    minibatch: Annotated[int | None, *_whole(16, 2**20)] = None
    """The number of decisions in each gradient step. By default it is 2,048. A Go Poo! run from
    scratch with under eight million `steps` takes fewer in proportion, down to 512."""
    subsample: Annotated[float, *_number(0.01, 1)] = 0.3
    """About what share of a rollout's decisions an epoch takes. They are drawn by the size of
    their advantage, and weighted so that the gradient stays unbiased."""
    epochs: Annotated[int, *_whole(1, 100)] = 1
    """The number of passes over each rollout."""
    learning_rate: Annotated[float, *_number(0, 1)] = 5e-3
    """The optimisers' step size at the start. It is annealed linearly to zero over the run."""
    momentum: Annotated[float, *_number(0, 0.999)] = 0.98
    """The momentum of Muon, the hidden layers' optimiser. A high one averages out the noise of
    the advantages."""
    weight_decay: Annotated[float, *_number(0, 10)] = 0.1
    """The hidden layers' weight decay. It is multiplied by the learning rate, as in AdamW."""
    entropy: Annotated[float, *_number(0, 10)] = 0.035
    """The coefficient of the entropy bonus. It is annealed to a tenth over the run."""
    convention: Annotated[str, *_choice("any", "next", "previous")] = "any"
    """The neighbour that the agent learns to ask most, in Go Poo! at three or four seats. Asking
    another seat then has a small cost in training. An `exploiter` favours the other neighbour."""
    gae_lambda: Annotated[float, *_number(0, 1)] = 0.87
    """The lambda of generalised advantage estimation. A lower one has less noise and more bias."""
    haste: Annotated[float, *_number(0, 1)] = 0.1
    """A bonus that acts as a step penalty. A win pays 1 + haste, but value estimates stop at 1, so
    a sure winner gains by ending the game."""
    clip: Annotated[float, *_number(1e-3, 10)] = 0.2
    """PPO's clip range."""
    value_weight: Annotated[float, *_number(0, 100)] = 2.0
    """The coefficient of the value loss."""

    device: Annotated[str, *_choice("auto", "cpu", "cuda")] = "auto"
    """With "cuda", the envs and the network both run on the GPU. "auto" means the CPU, even on a
    machine with a GPU."""
    threads: Annotated[int | None, *_whole(1, 256)] = None
    """The number of CPU threads: by default two, or one on a single core. One and two give the
    same weights."""

    network: Annotated[Any, *_code((MLP, GRU), "module:Class")] = MLP
    """Either "mlp", the recurrent "gru", or "module:Class" for a `torch.nn.Module` of your own."""
    features: Flag = True
    """Whether the network reads the game's features. If not, it reads the raw observation."""
    memory_width: Annotated[int, *_whole(1, 256)] = 16
    """The size of a "gru"'s recurrent state for each category, or each kind of card."""
    reward: Annotated[Any, *_code(("win", "score"), "module:function")] = "win"
    """Either "win", the dense "score", or "module:function", which is given `Transitions`."""
    discount: Annotated[float, *_number(0, 1)] = 1.0
    """The discount factor. It applies once for each of a seat's own decisions."""
    anchor: Annotated[float, *_number(0, 100)] = 0.0
    """The coefficient of KL regularisation to a slowly updated reference policy. It is annealed
    as `entropy` is."""
    anchor_rate: Annotated[float, *_number(0, 1)] = 0.02
    """How far the reference policy moves towards the policy at each update (Polyak averaging)."""
    precision: Annotated[str, *_choice("auto", "float32", "bfloat16")] = "auto"
    """The type of the hidden layers' matrix products. "auto" is bfloat16 where the CPU has it."""
    frame: SkipValidation[int | None] = None
    """The version of the features: 1, or in Go Poo! also 2, which adds finer ones. By default an
    "mlp" takes the newest, other networks take 1, and a run with `start_from` takes that
    agent's."""

    def __post_init__(self) -> None:
        options = checked_options(self.options)
        if "reward" in options:  # `--option reward=score`, as in every other command
            asked = one_of("reward", options.pop("reward"), ("win", "score"))
            if self.reward not in ("win", asked):
                raise ValueError(f"reward is given twice: as {label(self.reward)}, and as {asked}")
            self._set(reward=asked, options=options)
        self._set(**_validated(vars(self)))
        setup = self.setup()
        self._set(
            game=setup.spec.name,
            options={name: setup.options.to_dict()[name] for name in self.options},
            league=_named_once(self.league) or _default_league(setup, self.tables),
        )
        if self.frame is not None:
            name, newest = f"frame, in {setup.spec.title},", len(setup.spec.features.VERSIONS)
            self._set(frame=whole_number(name, self.frame, 1, newest))
        self._check_together(setup)
        if self.minutes is None and self.steps is None:
            self._set(minutes=DEFAULT_MINUTES)
        if self.hidden is None and not self.start_from:
            self._set(hidden=DEFAULT_HIDDEN if self.network in (MLP, GRU) else OWN_NETWORKS_HIDDEN)
        if self.minibatch is None and (self.method == "ppo" or self.fits_heads):
            # A blank network first learns to stall, if it can, and needs many updates to stop.
            stalls = setup.spec.features.CAN_STALL and not self.start_from
            length = min(self.steps / SHORT_RUN, 1) if self.steps and stalls else 1
            self._set(minibatch=max(int(length * USUAL_MINIBATCH), SMALLEST_MINIBATCH))

    def _set(self, **values: object) -> None:
        vars(self).update(values)  # the dataclass is frozen

    def _check_together(self, setup: Setup) -> None:
        if self.minutes is not None and self.steps is not None:
            raise ValueError("give minutes or steps, not both")
        if self.frame and not self.features:
            raise ValueError("frame is a version of the features: leave it out, or keep features")
        if self.tables * self.rollout_steps > MAX_ROLLOUT:
            raise ValueError(f"tables x rollout_steps may be at most {MAX_ROLLOUT:,}")
        if self.method in ("playouts", "odds", "solver") and setup.spec.match_odds is None:
            raise ValueError(f"{setup.spec.title} is too long a game for method {self.method!r}")
        is_plain = (self.network, self.features, len(self.player_counts)) == (MLP, True, 1)
        if self.method == "heads" and not (
            is_plain and self.start_from and [*self.league] == [SELF]
        ):
            raise ValueError(
                'method "heads" needs start_from, an mlp on the features, one number of players, '
                "and the league { self = 1 }"
            )
        if self.heads and not (is_plain and self.reward == "win" and self.method != "heads"):
            raise ValueError(
                'heads needs an mlp on the features, one number of players, the reward "win", and '
                'another method than "heads"'
            )
        # The schedules move in tenths of a percent, and only between rollouts.
        least = 0.002 + self.tables * self.rollout_steps * setup.movers / (self.steps or math.inf)
        if 0 < self.heads < least:
            raise ValueError(f"heads must be at least {least:.2g} here, or the run would skip them")
        if self.exploiter and EXPLOITER in self.league:
            raise ValueError(f"two opponents are called {EXPLOITER}: name the league's by its path")
        has_choice = setup.spec.features.ASKED_SEATS is not None and self.players in (3, 4)
        if self.convention != "any" and not has_choice:
            raise ValueError("a convention is about whom to ask: it needs Go Poo! at 3 or 4 seats")
        if self.method == "odds" and not isinstance(self.players, int):
            raise ValueError('method "odds" takes one number of players')
        if self.method == "solver" and self.players != 2:
            raise ValueError("the solver plays only at two seats")
        if self.method != "ppo" and self.device == "cuda":
            raise ValueError(f"method {self.method!r} plays on the CPU: leave device at auto")
        if self.method != "ppo" and (self.network == GRU or self.reward != "win" or self.anchor):
            raise ValueError('a gru, a reward other than "win" and an anchor need method "ppo"')
        one_kind = self.network != GRU and self.reward == "win" and len(self.player_counts) == 1
        if self.device == "cuda" and not one_kind:
            raise ValueError(
                "envs on a GPU take one number of players, the win reward, and no gru; "
                'use device "cpu"'
            )

    def check_for_new_run(self) -> None:
        """Refuses a setting that would have no effect, and an opponent that is named twice.

        A stored run may hold either, and must still open.
        """
        is_ppo, game = self.method == "ppo", self.setup().spec
        needs = {
            **dict.fromkeys(PPO_ONLY, (is_ppo, 'method "ppo"')),
            "minibatch": (is_ppo or self.fits_heads, 'method "ppo" or "heads"'),
            "epochs": (self.method != "heads", 'another method than "heads"'),
            "playouts": (self.method in ("playouts", "odds"), 'method "playouts" or "odds"'),
            "haste": (is_ppo and self.reward == "win", 'method "ppo" and the reward "win"'),
            "impatience": (game.features.CAN_STALL, "a game that can stall"),
            "memory_width": (self.network == GRU, 'network "gru"'),
            "anchor_rate": (self.anchor > 0, "an anchor above 0"),
            **dict.fromkeys(("eval_every", "eval_games"), (bool(self.evaluated), "eval_against")),
            "precision": (self.network in (MLP, GRU), 'network "mlp" or "gru"'),
        }
        for name, (is_used, what) in needs.items():
            is_off = getattr(self, name) in (getattr(Settings, name), 0, "float32")
            if not is_used and not is_off:
                raise ValueError(f"{name} would have no effect, as it needs {what}: leave it out")
        for one, other in combinations(self.league, 2):
            if is_same_opponent(one, other, self.game):
                raise ValueError(f"the league has one opponent twice: as {one}, and as {other}")
        if len(self.evaluated) < len(self.eval_against or ()):
            raise ValueError("two agents in eval_against have one name: give each its own")

    @property
    def evaluated(self) -> dict[str, object]:
        """The opponents of the periodic evaluations, by label."""
        agents = self.eval_against
        if agents is None:  # a slow opponent is played only if the user asks for it
            spec = spec_of(self.against) if isinstance(self.against, str) else AgentSpec()
            is_quick = spec.file or (spec.built_in and not spec.built_in.startswith("search"))
            agents = (self.against,) if is_quick else ()
        return {label(agent): agent for agent in agents}

    @property
    def opponents(self) -> dict[object, float]:
        """The league with the exploiter, if there is one. The shares need not sum to 1."""
        share = sum(self.league.values()) * self.exploiter / (1 - self.exploiter)
        return self.league | ({EXPLOITER: share} if share else {})

    @property
    def fits_heads(self) -> bool:
        return self.method == "heads" or self.heads > 0

    @property
    def feature_version(self) -> int | None:
        """`frame` or its default; None if the network reads the raw observation."""
        takes_newest = self.network == MLP and not self.start_from
        default = len(self.setup().spec.features.VERSIONS) if takes_newest else 1
        return (self.frame or default) if self.features else None

    @property
    def player_counts(self) -> tuple[int, ...]:
        return (self.players,) if isinstance(self.players, int) else self.players

    def setup(self, players: int | None = None) -> Setup:
        """The game and its options, by default for the largest number of players."""
        options = checked_options(self.options)
        if fixed := options.keys() & {"num_players", "illegal_action"}:
            raise ValueError(f"the trainer sets {', '.join(sorted(fixed))} itself")
        options["reward"] = "win" if self.reward == "win" else "score"
        return set_up(self.game, num_players=players or max(self.player_counts), **options)

    def to_dict(self) -> dict[str, Any]:
        given = {name: getattr(self, name) for name in _FIELDS}
        return given | {"options": dict(self.options), "league": dict(self.league)}

    def to_json(self) -> dict[str, Any]:
        """Like `to_dict`, with a label in place of each Python object."""
        labelled = {name: label(getattr(self, name)) for name in ("against", "network", "reward")}
        league = {label(agent): share for agent, share in self.league.items()}
        evaluated = None if self.eval_against is None else list(map(label, self.eval_against))
        return self.to_dict() | labelled | {"league": league, "eval_against": evaluated}

    @classmethod
    def from_dict(cls, given: dict[str, Any]) -> Self:
        return cls(**by_setting(given))

    @classmethod
    def from_recipe(cls, path: PathLike, **changes: Any) -> Self:
        """`changes` replace the recipe's settings, except that `options` add to its own."""
        return cls(**changed(read_recipe(path), changes))


# `Settings` is not itself a pydantic class, as callers would then get pydantic's long errors.
_FIELDS: dict[str, Any] = {each.name: (each.type, ...) for each in dataclasses.fields(Settings)}
_MODEL = create_model("Settings", __config__=ConfigDict(strict=True), **_FIELDS)


def _validated(given: dict[str, Any]) -> dict[str, Any]:
    """Raises a plain error of one line, with the setting, what it accepts and what it was given."""
    try:
        return dict(_MODEL.model_validate(given))
    except ValidationError as error:
        # The deepest problem is the most exact: a bad item also makes its list too short.
        problem = max(error.errors(), key=lambda problem: len(problem["loc"]))
    name, *inside = problem["loc"]
    if inside and problem["input"] is not given[str(name)]:
        name = f"{name}[{inside[-1]!r}]"  # one item of a list or a dict is wrong
    kind = TypeError if problem["type"] == "type" else ValueError
    raise kind(f"{name} must be {problem['msg']}, not {brief(problem['input'])}".replace("\n", " "))


def label(value: object) -> str:
    """How an agent, a network or a reward is named in files and reports."""
    return value if isinstance(value, str) else f"<{name_of(value)}>"


def is_object_label(text: str) -> bool:
    return text.startswith("<") and text.endswith(">")


def read_recipe(path: PathLike) -> dict[str, Any]:
    text = read_text(path, MAX_RECIPE_BYTES, "recipe")
    try:
        recipe = by_setting(parse_toml(text))
        Settings(**recipe)
    except (ValueError, TypeError) as error:
        raise ValueError(f"in the recipe {path}: {error}") from None
    return recipe


def changed(settings: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    changes = by_setting(changes)
    if changes.keys() & {"minutes", "steps"}:
        changes = {"minutes": None, "steps": None} | changes
    if changes.get("features") is False:
        changes = {"frame": None} | changes
    if "options" in changes:
        changes["options"] = settings.get("options", {}) | checked_options(changes["options"])
    return settings | changes


def by_setting(given: Mapping[str, Any]) -> dict[str, Any]:
    """Respells each key as its setting's name, and refuses unknown or repeated ones."""
    settings = {}
    for key, value in given.items():
        name = key.strip().lower().replace("-", "_")
        if name not in _FIELDS or name in settings:
            problem = "repeated" if name in settings else "unknown"
            raise ValueError(f"{problem} setting {brief(key)}; the settings: {', '.join(_FIELDS)}")
        settings[name] = value
    return settings


def is_same_opponent(one: object, other: object, game: str) -> bool:
    """Whether two names differ only in their spelling, as `Smart` and `smart-v1` do."""
    if not (isinstance(one, str) and isinstance(other, str)):
        return one is other
    return permanent(one, game) == permanent(other, game)


def permanent(name: str, game: str) -> str:
    """An agent's name as it holds from any folder, and in later releases."""
    if _lowered(name) in (SELF, PAST):
        return _lowered(name)
    return spec_of(name).permanent(game) or name


def spec_of(name: str) -> AgentSpec:
    """An empty one for "self", "past", and a file that is gone."""
    try:
        return AgentSpec() if name in (SELF, PAST) else AgentSpec.parse(name)
    except ValueError:
        return AgentSpec()


def _named_once(league: dict[object, float]) -> dict[object, float]:
    """Files and reports tell opponents apart by their labels, so no two may share one."""
    shares: dict[object, float] = {}
    for agent, share in league.items():
        agent = _path_as_str(agent)
        if isinstance(agent, str) and _lowered(agent) in (SELF, PAST):
            agent = _lowered(agent)
        if (name := label(agent)) in map(label, shares):
            raise ValueError(f"two opponents are called {name}: give each a name of its own")
        shares[agent] = share
    return shares


def _default_league(setup: Setup, envs: int) -> dict[str, float]:
    """Self-play is what goes on improving an agent, but at larger tables it is slow to start.

    The bots are there too, because an agent plays badly against styles that it never met. The
    published results of the defaults were measured without `always-asks`, so it is left out.
    """
    own, smart, each = (0.62, 0.3, 0.02) if setup.num_players == 2 else (0.34, 0.5, 0.04)
    others = [name for name in setup.spec.bots if not name.startswith(("smart", "always"))]
    return dict.fromkeys(others, max(each, 0.5 / envs)) | {"smart": smart, SELF: own}
