"""Everything that decides a training run."""

import dataclasses
import math
import tomllib
from dataclasses import dataclass, field
from typing import Any, Self

from gopoo_env._checks import MAX_SEED, brief, flag, one_of, whole_number
from gopoo_env._files import PathLike, read_text
from gopoo_env.agents.loading import checked_options
from gopoo_env.games import set_up
from gopoo_env.games.setup import Setup

MAX_RECIPE_BYTES = 65_536
MAX_ROLLOUT = 2**24  # tables x rollout_steps
DEFAULT_MINUTES = 10.0


@dataclass(frozen=True)
class Settings:
    """A recipe file sets any of these, by name, in TOML."""

    game: str = "gopoo"
    players: int = 2
    options: dict[str, Any] = field(default_factory=dict)
    """The game's other options."""
    seed: int = 0
    minutes: float | None = None
    """How long to train. Ten minutes, unless `steps` is given."""
    steps: int | None = None
    """How many decisions to learn from. Unlike `minutes`, it gives repeatable weights."""

    league: dict[str, float] = field(default_factory=dict)
    """Each opponent's share of the tables: "self", "past" or any agent. Empty: the default mix."""
    against: str = "smart"
    """The opponent in the progress bar and the final evaluation."""
    start_from: str | None = None
    """The name "expert", or an agent.safetensors from this trainer, to go on from."""

    hidden: tuple[int, ...] = (128, 128)
    """The widths of the network's layers."""
    critic_sees_all: bool = True
    """Whether advantages come from a critic that is shown the hidden cards."""
    temperature: float = 0.2
    """Of the saved agent: below 1 it plays its favourite move more surely than in training."""
    impatience: float = 0.0
    """Of the saved agent: how often it breaks a possible stalemate, whatever its network says."""

    method: str = "ppo"
    """Or "playouts", for Poopyhead: see `playouts.py`. It plays on the CPU, against bots."""
    playouts: int = 8
    """Of each move, for that method."""

    tables: int = 2048
    rollout_steps: int = 96
    minibatch: int = 2048
    epochs: int = 1
    learning_rate: float = 2e-3
    """It falls to zero over the run."""
    entropy: float = 0.02
    """The weight of the entropy bonus. It falls to a tenth over the run."""
    gae_lambda: float = 0.85
    haste: float = 0.0
    """What a win pays beyond 1. Values stop at 1, so a sure winner gains by ending the game."""
    clip: float = 0.2
    value_weight: float = 0.5

    device: str = "auto"
    """One of "cpu"; "cuda", for tables and network; "auto", for the network on any GPU there is."""
    threads: int = 1
    """PyTorch's. The weights are repeatable for the same number."""

    def __post_init__(self) -> None:
        setup = self.setup()
        checked: dict[str, Any] = {
            "game": setup.spec.name,
            "options": {name: setup.options.to_dict()[name] for name in self.options},
            "critic_sees_all": flag("critic_sees_all", self.critic_sees_all),
            "device": one_of("device", self.device, ("auto", "cpu", "cuda")),
        }
        if one_of("method", self.method, ("ppo", "playouts")) == "playouts":
            if setup.spec.outlook is None:
                raise ValueError(f"{setup.spec.title} is too long a game to learn from playouts")
            if self.device == "cuda":
                raise ValueError("playouts run on the CPU: leave device at auto")
        for name, (lowest, highest) in _WHOLE.items():
            if getattr(self, name) is not None or name != "steps":
                checked[name] = whole_number(name, getattr(self, name), lowest, highest)
        for name, (least, most) in _REAL.items():
            if getattr(self, name) is not None or name != "minutes":
                checked[name] = _real_number(name, getattr(self, name), least, most)
        if self.minutes is not None and self.steps is not None:
            raise ValueError("give minutes or steps, not both")
        if self.minutes is None and self.steps is None:
            checked["minutes"] = DEFAULT_MINUTES
        if self.tables * self.rollout_steps > MAX_ROLLOUT:
            raise ValueError(f"tables x rollout_steps may be at most {MAX_ROLLOUT:,}")
        if not isinstance(self.hidden, list | tuple) or not 1 <= len(self.hidden) <= 8:
            raise ValueError(f"hidden must list 1 to 8 widths, not {brief(self.hidden)}")
        checked["hidden"] = tuple(whole_number("each width", n, 1, 2048) for n in self.hidden)
        if not isinstance(self.league, dict):
            raise TypeError(f"league must map opponents to shares, not {brief(self.league)}")
        checked["league"] = {
            str(name): _real_number(f"the share of {name}", share, 1e-4, 1e6)
            for name, share in (self.league or _default_league(setup)).items()
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def setup(self) -> Setup:
        options = checked_options(self.options)
        if fixed := options.keys() & {"num_players", "reward", "illegal_action"}:
            raise ValueError(f"the trainer sets {', '.join(sorted(fixed))} itself")
        setup = set_up(self.game, num_players=self.players, **options)
        if setup.observed.size != setup.full.size:
            raise ValueError("this trainer needs the full observation; train_sb3.py does not")
        return setup

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    @classmethod
    def from_dict(cls, given: dict[str, Any]) -> Self:
        names = [setting.name for setting in dataclasses.fields(cls)]
        settings = {}
        for key, value in given.items():
            name = key.strip().lower().replace("-", "_")
            if name not in names or name in settings:
                problem = "repeated" if name in settings else "unknown"
                raise ValueError(
                    f"{problem} setting {brief(key)}; the settings: {', '.join(names)}"
                )
            settings[name] = value
        return cls(**settings)

    @classmethod
    def from_recipe(cls, path: PathLike, **changes: Any) -> Self:
        text = read_text(path, MAX_RECIPE_BYTES, "recipe")
        try:
            recipe = tomllib.loads(text)
            cls.from_dict(recipe)
        except (ValueError, TypeError) as error:
            raise ValueError(f"in the recipe {path}: {error}") from None
        replaced = {*changes, "minutes", "steps"} if {"minutes", "steps"} & {*changes} else changes
        return cls.from_dict(
            {k: v for k, v in recipe.items() if k.lower() not in replaced} | changes
        )


_WHOLE = {
    "seed": (0, MAX_SEED),
    "steps": (1, 10**13),
    "tables": (8, 2**20),
    "rollout_steps": (16, 4096),
    "minibatch": (16, 2**20),
    "epochs": (1, 100),
    "playouts": (1, 256),
    "threads": (1, 256),
}
_REAL = {
    "minutes": (1e-3, 1e6),
    "temperature": (1e-3, 10),
    "learning_rate": (0, 1),
    "entropy": (0, 10),
    "gae_lambda": (0, 1),
    "haste": (0, 1),
    "impatience": (0, 1),
    "clip": (1e-3, 10),
    "value_weight": (0, 100),
}


def _real_number(name: str, value: Any, least: float, most: float) -> float:
    numeric = isinstance(value, int | float) and not isinstance(value, bool)
    if not numeric or math.isnan(value) or not least <= value <= most:
        raise ValueError(f"{name} must be a number from {least:g} to {most:g}, not {brief(value)}")
    return float(value)


def _default_league(setup: Setup) -> dict[str, float]:
    """Every bot is there, because an agent plays badly against styles that it never met."""
    return dict.fromkeys(setup.spec.bots, 0.06) | {"smart": 0.55, "self": 0.12, "past": 0.09}
