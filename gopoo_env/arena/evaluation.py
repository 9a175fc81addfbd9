"""`evaluate`: how well one agent plays against given opponents."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

from gopoo_env._checks import MAX_SEED, brief, checked_options, flag, whole_number
from gopoo_env._files import PathLike, check_writable
from gopoo_env.agents.adapters import Greedy
from gopoo_env.agents.interface import Agent, AgentError
from gopoo_env.agents.spec import AgentLike, AgentSpec, load_all, parse_opponents
from gopoo_env.arena.matches import Moves, Outcomes, blocks_of
from gopoo_env.arena.playback import Playback
from gopoo_env.arena.results import Report
from gopoo_env.arena.workers import Pool, pool_of
from gopoo_env.arena.workers.jobs import Failure, Job
from gopoo_env.games import set_up
from gopoo_env.games.setup import Setup
from gopoo_env.show.replays.files import write_replays
from gopoo_env.show.replays.replay import Replay

MAX_GAMES = 10_000_000
MAX_KEPT_MOVES = 10**8  # a byte each: about a million games of two networks


def evaluation_setup(game: str, num_players: int | None, options: object) -> Setup:
    """As in Gymnasium, an illegal action forfeits unless the options say otherwise."""
    options = {"illegal_action": "forfeit"} | checked_options(options)
    if num_players is not None and options.setdefault("num_players", num_players) != num_players:
        raise ValueError(f"num_players is {num_players}, but {options['num_players']} in options")
    return set_up(game, **options)


def evaluate(
    agent: AgentLike,
    against: AgentLike = "smart",
    game: str = "gopoo",
    num_players: int | None = None,
    games: int = 10_000,
    seed: int = 0,
    options: dict[str, Any] | None = None,
    *,
    progress: Callable[[int, int], None] | None = None,
    workers: int = 0,
    ray: str | None = None,
    greedy: bool = False,
    record: PathLike | None = None,
) -> Report:
    """Seats `agent` once among copies of `against`, and plays each deal from every seat.

    `num_players` is 2 unless given here or in `options`. `games` is rounded up to whole deals.
    `progress` is called with the games played and the total. `workers` processes, or the Ray
    cluster at the address `ray`, share out the games, with the same result as this process alone.
    With `greedy` the agent plays its likeliest move. `record` is a replay file for all the games.

    >>> evaluate("smart", against="easy", games=200).win_rate > 0.8
    True
    """
    setup = evaluation_setup(game, num_players, options)
    return evaluate_each(
        [agent], against, setup, games, seed, progress, workers, ray, greedy, record
    )[0]


def evaluate_each(
    agents: Sequence[AgentLike],
    against: AgentLike,
    setup: Setup,
    games: int,
    seed: int,
    progress: Callable[[int, int], None] | None,
    workers: int,
    ray: str | None,
    greedy: bool,
    record: PathLike | None,
) -> list[Report]:
    """Several agents on the same deals, one after another. All are checked before any plays."""
    deals = math.ceil(whole_number("games", games, 1, MAX_GAMES) / setup.num_players)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    greedy = flag("greedy", greedy)
    matches = [_Match(agent, against, setup, seed, deals, greedy) for agent in agents]
    if record is not None:
        for match in matches:
            match.check_record_path(record)
    total = len(agents) * deals * setup.num_players

    def played() -> Iterator[Iterator[Replay]]:
        """Each block's replays, which are built only if they are consumed."""
        done = 0
        for match in matches:
            for count, replays in match.play(pool):
                yield replays
                done += count
                if progress:
                    progress(done, total)

    with pool_of(workers, ray) as pool:
        if record is None:
            deque(played(), maxlen=0)
        else:
            write_replays(record, chain.from_iterable(played()), total)
    return [match.report() for match in matches]


class _Match:
    """One agent's games: shared out in blocks of deals, and gathered in order."""

    def __init__(
        self,
        agent: AgentLike,
        against: AgentLike,
        setup: Setup,
        seed: int,
        deals: int,
        greedy: bool,
    ) -> None:
        self._specs = [AgentSpec.parse(agent), *parse_opponents(against, setup)]
        self._agents = agents = load_all(self._specs, setup)
        playing = [Greedy(agents[0]), *agents[1:]] if greedy else agents
        names, bots = tuple(a.name for a in agents), tuple(a.bot_level for a in playing)
        self._playback = Playback(setup, seed, names, bots, greedy)
        self._blocks = blocks_of(deals, playing)
        self._outcomes: list[Outcomes] = []
        self._moves: list[Moves] = []

    def check_record_path(self, path: PathLike) -> None:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"record must be the path of a file, not {brief(path)}")
        check_writable(path)
        for spec in self._specs:
            if spec.file and os.path.exists(path) and os.path.samefile(spec.file, path):
                raise ValueError(f"cannot record the games in {path}: that is an agent's file")

    def play(self, pool: Pool) -> Iterator[tuple[int, Iterator[Replay]]]:
        """Yields each block in order: its number of games, and their replays, made on demand."""
        playback = self._playback
        agents = tuple(map(pool.packed, self._agents, self._specs))
        jobs = (
            (number, Job(playback.setup, agents, playback.seed, block, greedy=playback.greedy))
            for number, block in enumerate(self._blocks)
        )
        early: dict[int, tuple[Outcomes, Moves]] = {}
        moves_made = 0
        for number, result in pool.results(jobs):
            if isinstance(result, Failure):
                raise result.error or AgentError(result.message)
            early[number] = result
            while (following := len(self._outcomes)) in early:
                outcomes, moves = early.pop(following)
                self._outcomes.append(outcomes)
                moves_made += len(moves.codes)
                if moves_made <= MAX_KEPT_MOVES or not self._moves:
                    self._moves.append(moves)
                games, first_deal = range(outcomes.won.size), self._blocks[following].start
                yield len(games), playback.replays(first_deal, moves, outcomes, games)

    def report(self) -> Report:
        playback = self._playback
        agent, *against = map(_name_as_given, self._agents, self._specs)
        return Report(
            *(agent, tuple(against), playback.setup, playback.seed),
            outcomes=Outcomes.joined(self._outcomes),
            greedy=playback.greedy,
            permanent_names=playback.names,
            _playback=playback,
            _moves=Moves.joined(self._moves),
        )


def _name_as_given(agent: Agent, spec: AgentSpec) -> str:
    """An alias, such as `smart` for `smart-v1`, or else the agent's own name."""
    given = (spec.text or "").strip().lower()
    return given if agent.name.startswith(f"{given}-v") else agent.name
