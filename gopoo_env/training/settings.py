"""Everything that decides a training run."""

import dataclasses
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from gopoo_env._checks import brief, flag, one_of, whole_number
from gopoo_env._files import PathLike, read_text
from gopoo_env.agents.loading import checked_options
from gopoo_env.agents.networks.weights import GRU, MLP
from gopoo_env.games import set_up
from gopoo_env.games.setup import Setup
from gopoo_env.training.setting_checks import (
    CHOICES,
    LIMITS,
    PAST,
    SELF,
    as_text,
    checked_code,
    checked_league,
    checked_sizes,
    checked_widths,
    label,
    real_number,
)

MAX_RECIPE_BYTES = 65_536
MAX_ROLLOUT = 2**24  # tables x rollout_steps
DEFAULT_MINUTES = 10.0


@dataclass(frozen=True)
class Settings:
    """A recipe file sets any of these, by name, in TOML; so does `--set name=value`."""

    game: str = "gopoo"
    players: int | tuple[int, ...] = 2
    """A table size, or several, which then have equal shares of the tables."""
    options: dict[str, Any] = field(default_factory=dict)
    """The game's other options."""
    seed: int = 0
    minutes: float | None = None
    """How long to train. Ten minutes, unless `steps` is given."""
    steps: int | None = None
    """How many decisions to learn from. Unlike `minutes`, it gives repeatable weights."""
    league: dict[Any, float] = field(default_factory=dict)
    """Each opponent's share of the tables: "self", "past" or any agent. Empty: the default mix."""
    against: Any = "smart"
    """The opponent in the progress bar and the final evaluation."""
    start_from: str | None = None
    """An expert's name, or an agent.safetensors from this trainer, to go on from."""

    hidden: tuple[int, ...] | None = None
    """The widths of the network's layers. By default (96, 64), or those of `start_from`."""
    critic_sees_all: bool = False
    """Whether advantages come from a critic that is shown the hidden cards and the opponent."""
    temperature: float = 0.2
    """Of the saved agent: below 1 it plays its favourite move more surely than in training."""
    impatience: float = 0.02
    """Of the saved agent: how often it breaks a possible stalemate, whatever its network says."""

    method: str = "ppo"
    """For Poopyhead also "playouts", "odds", or at two seats "solver": see `fitting.py`. "heads"
    fits only the value and the belief of `start_from`: see `heads.py`."""
    playouts: int = 8
    """Of each move, for "playouts" and "odds"."""
    tables: int = 2048
    rollout_steps: int = 64
    """About how many of the game's steps each table plays between updates."""
    minibatch: int = 4096
    epochs: int = 1
    learning_rate: float = 6e-3
    """It falls to zero over the run."""
    entropy: float = 0.04
    """The weight of the entropy bonus. It falls to a tenth over the run."""
    gae_lambda: float = 0.85
    haste: float = 0.1
    """What a win pays beyond 1. Values stop at 1, so a sure winner gains by ending the game."""
    clip: float = 0.2
    value_weight: float = 0.5

    device: str = "auto"
    """One of "cpu"; "cuda", for tables and network; "auto", for the network on any GPU there is."""
    threads: int | None = None
    """By default two, or one on a single core. One and two give the same weights."""

    network: Any = MLP
    """"mlp"; "gru", which remembers; or "module:Class" for a `torch.nn.Module` of your own."""
    features: bool = True
    """Whether the network reads the game's features. If not, it reads the bare observation."""
    memory_width: int = 16
    """Of a "gru": the numbers that it keeps for each category, or each kind of card."""
    reward: Any = "win"
    """"win"; "score"; or "module:function", which is given `Transitions`."""
    discount: float = 1.0
    """For each of a seat's own decisions."""
    anchor: float = 0.0
    """The weight of a pull towards a slowly following copy of the policy. It falls as `entropy`."""
    anchor_rate: float = 0.02
    """How far that copy moves towards the policy at each update."""
    precision: str = "auto"
    """Of the trunk's products: "float32"; "bfloat16"; or "auto", for that where the CPU has it."""
    frame: int | None = None
    """The version of the features: by default 1, or that of `start_from`. Go Poo! also has 2, which
    adds finer ones. They cost speed, and pay in a long run."""

    def __post_init__(self) -> None:
        options = checked_options(self.options)
        if "reward" in options:  # `--option reward=score`, as in every other command
            asked = one_of("reward", options.pop("reward"), ("win", "score"))
            if self.reward not in ("win", asked):
                raise ValueError(f"reward is given twice: as {label(self.reward)}, and as {asked}")
            self._keep(reward=asked, options=options)
        self._keep(players=checked_sizes(self.players))
        self._keep(network=checked_code("network", self.network, (MLP, GRU), "module:Class"))
        self._keep(reward=checked_code("reward", self.reward, ("win", "score"), "module:function"))
        setup = self.setup()
        self._keep(
            game=setup.spec.name,
            options={name: setup.options.to_dict()[name] for name in self.options},
            league=checked_league(self.league or _default_league(setup)),
            against=as_text(self.against),
            start_from=as_text(self.start_from),
            hidden=checked_widths(self.hidden, self.start_from),
            critic_sees_all=flag("critic_sees_all", self.critic_sees_all),
            features=flag("features", self.features),
        )
        if not isinstance(self.start_from, str | None):
            raise TypeError(f"start_from is a name or a path, not {brief(self.start_from)}")
        for name, accepted in CHOICES.items():
            value = getattr(self, name)
            value = value.strip().lower() if isinstance(value, str) else value
            self._keep(**{name: one_of(name, value, accepted)})
        for name, (least, most) in LIMITS.items():
            if getattr(self, name) is not None or name not in ("steps", "minutes", "threads"):
                check = whole_number if isinstance(most, int) else real_number
                self._keep(**{name: check(name, getattr(self, name), least, most)})  # type: ignore[arg-type]
        if self.frame is not None:
            name, newest = f"frame, in {setup.spec.title},", len(setup.spec.features.VERSIONS)
            self._keep(frame=whole_number(name, self.frame, 1, newest))
        self._check_together(setup)
        if self.minutes is None and self.steps is None:
            self._keep(minutes=DEFAULT_MINUTES)

    def _keep(self, **checked: Any) -> None:
        vars(self).update(checked)

    def _check_together(self, setup: Setup) -> None:
        if self.minutes is not None and self.steps is not None:
            raise ValueError("give minutes or steps, not both")
        if self.frame and not self.features:
            raise ValueError("frame is a version of the features: leave it out, or keep features")
        if self.tables * self.rollout_steps > MAX_ROLLOUT:
            raise ValueError(f"tables x rollout_steps may be at most {MAX_ROLLOUT:,}")
        if self.method in ("playouts", "odds", "solver") and setup.spec.outlook is None:
            raise ValueError(f"{setup.spec.title} is too long a game for method {self.method!r}")
        is_plain = (self.network, self.features, [*self.league]) == (MLP, True, [SELF])
        if self.method == "heads" and not (
            is_plain and self.start_from and isinstance(self.players, int)
        ):
            raise ValueError(
                'method "heads" needs start_from, an mlp on the features, one table size, '
                "and the league { self = 1 }"
            )
        if self.method == "odds" and not isinstance(self.players, int):
            raise ValueError('method "odds" takes one table size')
        if self.method == "solver" and self.players != 2:
            raise ValueError("the solver plays only at two seats")
        if self.method != "ppo" and self.device == "cuda":
            raise ValueError(f"method {self.method!r} plays on the CPU: leave device at auto")
        if self.method != "ppo" and (self.network == GRU or self.reward != "win" or self.anchor):
            raise ValueError('a gru, a reward other than "win" and an anchor need method "ppo"')
        one_kind = self.network != GRU and self.reward == "win" and len(self.table_sizes) == 1
        if self.device == "cuda" and not one_kind:
            raise ValueError(
                "tables on a GPU take one table size, the win reward, and no gru; "
                'device "auto" keeps the tables on the CPU and still trains on the GPU'
            )

    @property
    def table_sizes(self) -> tuple[int, ...]:
        return (self.players,) if isinstance(self.players, int) else self.players

    def setup(self, players: int | None = None) -> Setup:
        """By default, of the largest table."""
        options = checked_options(self.options)
        if fixed := options.keys() & {"num_players", "illegal_action"}:
            raise ValueError(f"the trainer sets {', '.join(sorted(fixed))} itself")
        options["reward"] = "win" if self.reward == "win" else "score"
        return set_up(self.game, num_players=players or max(self.table_sizes), **options)

    def to_dict(self) -> dict[str, Any]:
        given = {setting.name: getattr(self, setting.name) for setting in dataclasses.fields(self)}
        return given | {"options": dict(self.options), "league": dict(self.league)}

    def to_json(self) -> dict[str, Any]:
        """Like `to_dict`, with a label in place of each Python object."""
        labelled = {name: label(getattr(self, name)) for name in ("against", "network", "reward")}
        league = {label(agent): share for agent, share in self.league.items()}
        return self.to_dict() | labelled | {"league": league}

    @classmethod
    def from_dict(cls, given: dict[str, Any]) -> Self:
        return cls(**by_setting(given))

    @classmethod
    def from_recipe(cls, path: PathLike, **changes: Any) -> Self:
        """`changes` replace the recipe's settings, except that `options` add to its own."""
        return cls(**changed(read_recipe(path), changes))


def read_recipe(path: PathLike) -> dict[str, Any]:
    text = read_text(path, MAX_RECIPE_BYTES, "recipe")
    try:
        recipe = by_setting(tomllib.loads(text))
        Settings(**recipe)
    except (ValueError, TypeError) as error:
        raise ValueError(f"in the recipe {path}: {error}") from None
    return recipe


def changed(settings: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    changes = by_setting(changes)
    if changes.keys() & {"minutes", "steps"}:
        changes = {"minutes": None, "steps": None} | changes
    if "options" in changes:
        changes["options"] = settings.get("options", {}) | checked_options(changes["options"])
    return settings | changes


def by_setting(given: Mapping[str, Any]) -> dict[str, Any]:
    """The same, under the settings' own spelling."""
    names = [setting.name for setting in dataclasses.fields(Settings)]
    settings = {}
    for key, value in given.items():
        name = key.strip().lower().replace("-", "_")
        if name not in names or name in settings:
            problem = "repeated" if name in settings else "unknown"
            raise ValueError(f"{problem} setting {brief(key)}; the settings: {', '.join(names)}")
        settings[name] = value
    return settings


def _default_league(setup: Setup) -> dict[str, float]:
    """Every bot is there, because an agent plays badly against styles that it never met."""
    others = [name for name in setup.spec.bots if not name.startswith("smart")]
    return dict.fromkeys(others, 0.06) | {"smart": 0.55, SELF: 0.12, PAST: 0.09}
