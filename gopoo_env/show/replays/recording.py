"""Records games: between agents, or as an env plays them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

import gymnasium
import numpy as np

from gopoo_env._checks import brief, seed_or_entropy, whole_number
from gopoo_env._files import PathLike, is_stream
from gopoo_env.agents.interface import distinct_names
from gopoo_env.agents.runner import Runner
from gopoo_env.agents.seeding import seeded
from gopoo_env.agents.spec import AgentLike, AgentSpec, load_all
from gopoo_env.envs.batch import BatchEnv, BatchStep
from gopoo_env.envs.common import not_reset
from gopoo_env.envs.learner import LearnerEnvs
from gopoo_env.envs.pettingzoo_base import PettingZooBase
from gopoo_env.games import set_up
from gopoo_env.games.game import Game
from gopoo_env.show.replays.files import append_replay, prepare_to_append
from gopoo_env.show.replays.replay import MAX_NAME, Replay

MAX_GAMES = 10**7
ENVS_AT_ONCE = 64
RECORDING = 0x5EC0  # keeps these deals apart from those of evaluations and envs

Env = TypeVar("Env")


def play_games(
    agents: Sequence[AgentLike],
    game: str = "gopoo",
    games: int = 1,
    seed: int | None = 0,
    **options: Any,
) -> Iterator[Replay]:
    """Plays games between agents, and records them.

    Args:
        agents: A list of agents, from seat 0. The last one fills any seats that remain.
        game: "gopoo" or "poopyhead".
        games: The number of games.
        seed: It decides the deals and the agents' random choices. With None they are random.
        **options: The game's options. By default there is a seat for each agent, and at least two.

    Returns:
        An iterator of replays. The games are played as you read it.

    Raises:
        ValueError: If an agent cannot be loaded, or there are more agents than seats.
        AgentError: If an agent fails during play.
    """
    if not isinstance(agents, list | tuple) or not agents:
        raise TypeError(f"agents must be a list, such as ['smart', 'easy'], not {brief(agents)}")
    setup = set_up(game, **{"num_players": max(len(agents), 2)} | options)
    if len(agents) > setup.num_players:
        raise ValueError(f"{len(agents)} agents cannot sit at a table of {setup.num_players}")
    games = whole_number("games", games, 1, MAX_GAMES)
    seated = load_all([AgentSpec.parse(agent) for agent in agents], setup)
    seated += seated[-1:] * (setup.num_players - len(seated))
    names = list(map(recorded_name, distinct_names(seated)))
    entropy = [RECORDING, seed_or_entropy(seed)]
    base = np.random.SeedSequence(entropy).generate_state(1, np.uint64)
    users = [agent.model for agent in seated if agent.runs_user_code]

    def replays() -> Iterator[Replay]:
        for start in range(0, games, ENVS_AT_ONCE):
            runner = Runner(setup, min(ENVS_AT_ONCE, games - start), seated, keep_games=True)
            envs = runner.everyone
            with seeded(users, np.random.SeedSequence(entropy, spawn_key=[start])):
                runner.start(envs, base + (start + envs).astype(np.uint64), np.zeros_like(envs))
                runner.run()
            yield from (Replay.of(runner.games[env], names) for env in envs.tolist())

    return replays()


def record(env: Env, path: PathLike) -> Env:
    """Makes an environment add each game that it plays to a replay file.

    A game that a time limit or a reset cuts short is saved as unfinished.

    Args:
        env: An environment of this package that runs on the CPU, in this process. It may be
            wrapped.
        path: The replay file. It is created if it does not exist.

    Returns:
        The environment to use from now on. Reset it first.

    Raises:
        TypeError: If the environment cannot be recorded.
        ValueError: If the file is not a replay file, is damaged, or cannot be written.

    Example:
        >>> from gopoo_env import gopoo_v0
        >>> env = record(gopoo_v0.env(), "games.jsonl")  # doctest: +SKIP
    """
    cores = [] if isinstance(env, BatchEnv) else _our_envs_in(env)
    prepare_to_append(path)
    recorder = _Recorder(path)
    if isinstance(env, BatchEnv):
        return cast(Env, _RecordedBatch(env, recorder))
    for core in cores:
        core.watch(recorder)
    return (
        cast(Env, _RecordsTruncation(env, cores[0])) if isinstance(env, gymnasium.Wrapper) else env
    )


def recorded_name(name: str) -> str:
    """Shortens a name from the front, since the end of a long path says most."""
    return name[-MAX_NAME:] or "agent"


def _our_envs_in(env: Any) -> list[Any]:
    core = getattr(env, "unwrapped", env)
    ours = getattr(core, "_learner", core)
    if isinstance(ours, PettingZooBase | LearnerEnvs):
        return [ours]
    if isinstance(getattr(core, "envs", None), list):  # a SyncVectorEnv or a DummyVecEnv
        return [ours for inner in core.envs for ours in _our_envs_in(inner)]
    raise TypeError(
        f"cannot record a {type(core).__name__}: it takes an env of this package on the CPU. "
        "For envs in other processes, call record() in the function that makes each"
    )


class _Recorder:
    def __init__(self, path: PathLike) -> None:
        self._path = Path(path).absolute()
        # Held open, or a pipe's reader would take the end of the first game for the end of all.
        self._stream = self._path.open("ab") if is_stream(path) else None

    def __call__(self, game: Game, names: Sequence[str] | None = None) -> None:
        append_replay(self._path, Replay.of(game, names and list(map(recorded_name, names))))

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of an env, such as a search makes, records nothing: its watcher is None."""
        return type(None), ()


class _RecordsTruncation(gymnasium.Wrapper):
    """The env inside cannot see that a wrapper, such as `TimeLimit`, has ended its episode."""

    def __init__(self, env: gymnasium.Env, core: LearnerEnvs) -> None:
        super().__init__(env)
        self._core = core

    @property
    def spec(self) -> Any:  # type: ignore[override]
        """Without this wrapper, which could not be made again from it."""
        return self.env.spec

    def step(self, action: Any) -> Any:
        _, _, terminated, truncated, _ = step = self.env.step(action)
        if terminated or truncated:
            self._core.report_games(self._core.everyone)
        return step


class _RecordedBatch:
    """A batch keeps no histories, so a `Game` from the same seed follows each env."""

    def __init__(self, batch: BatchEnv, recorder: _Recorder | None) -> None:
        self._batch = batch
        self._recorder = recorder
        self._games: list[Game] = []

    def reset(self, seed: Any = None) -> BatchStep:
        step = self._batch.reset(seed)
        for game in self._games:
            if self._recorder and game.transcript().steps:
                self._recorder(game)
        self._games = [self._game_at(env) for env in range(self._batch.num_envs)]
        return step

    def step(self, actions: Any) -> BatchStep:
        if not self._games:
            raise not_reset()
        step = self._batch.step(actions)
        for env, chosen in enumerate(self._batch.last_actions().tolist()):
            game = self._games[env]
            game.step(*chosen)
            if game.done:
                self._games[env] = self._game_at(env)
                if self._recorder:
                    self._recorder(game)
        return step

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._batch, name)

    def _game_at(self, env: int) -> Game:
        seed = self._batch.records(np.array([env]))["seed"][0]
        return self._batch.setup.new_game(int(seed))
