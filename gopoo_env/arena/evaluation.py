"""`evaluate`: how well one agent plays against given opponents."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from gopoo_env._checks import MAX_SEED, checked_options, flag, whole_number
from gopoo_env._files import PathLike
from gopoo_env.agents.adapters import Greedy
from gopoo_env.agents.interface import Agent, AgentError, check_measurable, distinct_names
from gopoo_env.agents.spec import AgentLike, AgentSpec, load_all, parse_opponents
from gopoo_env.arena.matches import Moves, Outcomes, blocks_of
from gopoo_env.arena.opponents import opponent_keys
from gopoo_env.arena.playback import Playback
from gopoo_env.arena.results import Report
from gopoo_env.arena.seeds import SeedsReport, agents_by_seed
from gopoo_env.arena.workers import Pool, pool_of
from gopoo_env.arena.workers.jobs import Failure, Job
from gopoo_env.games import set_up
from gopoo_env.games.setup import Setup
from gopoo_env.parallel.packing import Packed
from gopoo_env.show.replays.files import replay_output, write_replays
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
    force: bool = False,
) -> Report:
    """Measures an agent's win rate against given opponents.

    The agent takes one seat, and plays each deal from every seat in turn. See `docs/evaluating.md`.

    Args:
        agent: Any agent that `docs/agents.md` lists, or a folder of seeds. Each seed then plays all
            the games, and the report gives their mean.
        against: One agent for all the other seats, or a list with one for each, clockwise.
        game: "gopoo" or "poopyhead".
        num_players: 2, 3 or 4. It is 2 unless it is given here or in `options`.
        games: The number of games. It is rounded up to a multiple of the number of players.
        seed: It decides the deals and the agents' random choices.
        options: A dict of the game's options. By default, an illegal action forfeits.
        progress: A function that is called with the number of games played and the total.
        workers: The number of processes that share the games. With 0, this process plays them. It
            changes no result.
        ray: "local", "auto" or `HOST:PORT`, to play on Ray. See `docs/ray.md`.
        greedy: If true, the agent always plays its likeliest move.
        record: A replay file in which to save all the games.
        force: If true, the recording may replace a file that this package did not write.

    Returns:
        The win rate with its 95% interval, and each game's result.

    Raises:
        ValueError: If an agent cannot be loaded or cannot play under these options, if `greedy` is
            given for an agent without probabilities, if `record` would replace another file, or if
            `force` is given without `record`.
        AgentError: If an agent fails during play.

    Example:
        >>> evaluate("smart", against="easy", games=200).win_rate > 0.8
        True
    """
    setup = evaluation_setup(game, num_players, options)
    return evaluate_each(
        [agent], against, setup, games, seed, progress, workers, ray, greedy, record, force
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
    force: bool,
) -> list[Report]:
    """Several agents on the same deals, one after another. All are checked before any plays."""
    deals = math.ceil(whole_number("games", games, 1, MAX_GAMES) / setup.num_players)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    greedy = flag("greedy", greedy)
    groups = [agents_by_seed(agent) for agent in agents]
    names, agents = agents, list[AgentLike]()
    for name, group in zip(names, groups, strict=True):
        agents += group.values() if group else [name]
    specs = [*map(AgentSpec.parse, agents), *parse_opponents(against, setup)]
    loaded = load_all(specs, setup)
    # They are named together, as all their games may go into one file.
    players = list(map(_Player, specs, loaded, distinct_names(loaded)))
    measured, opponents = players[: len(agents)], players[len(agents) :]
    matches = [_Match([player, *opponents], setup, seed, deals, greedy) for player in measured]
    if record is None and force:
        raise ValueError("force lets the recording replace a file, so it needs record")
    if record is not None:
        replay_output(record, force).check(inputs=[spec.file for spec in specs])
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

    with pool_of(workers, ray) as pool, opponent_keys(loaded[len(agents) :], setup) as keys:
        if record is None:
            deque(played(), maxlen=0)
        else:
            write_replays(record, chain.from_iterable(played()), total, force=force)
    reports = (match.report(keys) for match in matches)
    return [
        SeedsReport.of(str(name), {number: next(reports) for number in group})
        if group
        else next(reports)
        for name, group in zip(names, groups, strict=True)
    ]


class _Player(NamedTuple):
    spec: AgentSpec
    agent: Agent
    name: str  # the permanent one

    @property
    def name_as_given(self) -> str:
        """An alias, such as `smart` for `smart-v1`, or else its own name."""
        given = (self.spec.text or "").strip().lower()
        return given if self.name.startswith(f"{given}-v") else self.name


class _Match:
    """One agent's games: shared out in blocks of deals, and gathered in order."""

    def __init__(
        self, players: list[_Player], setup: Setup, seed: int, deals: int, greedy: bool
    ) -> None:
        """`players` are the one under test, then its opponents clockwise."""
        self._players = players
        _, agents, names = zip(*players, strict=True)
        check_measurable(agents[0], setup)
        playing = [Greedy(agents[0]), *agents[1:]] if greedy else agents
        self._playback = Playback(setup, seed, names, tuple(a.bot_level for a in playing), greedy)
        self._blocks = blocks_of(deals, playing)
        self._outcomes: list[Outcomes] = []
        self._moves: list[Moves] = []

    def play(self, pool: Pool) -> Iterator[tuple[int, Iterator[Replay]]]:
        """Yields each block in order: its number of games, and their replays, made on demand."""
        playback = self._playback
        packed: dict[Agent, Agent | Packed] = {}
        for place, (spec, agent, _) in enumerate(self._players):
            if agent not in packed:
                packed[agent] = pool.packed(agent, spec, playback.setup, full=place > 0)
        agents = tuple(packed[player.agent] for player in self._players)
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

    def report(self, opponent_keys: tuple[str, ...]) -> Report:
        playback = self._playback
        agent, *against = (player.name_as_given for player in self._players)
        return Report(
            *(agent, tuple(against), playback.setup, playback.seed),
            outcomes=Outcomes.joined(self._outcomes),
            greedy=playback.greedy,
            permanent_names=playback.names,
            _opponent_keys=opponent_keys,
            _playback=playback,
            _moves=Moves.joined(self._moves),
        )
