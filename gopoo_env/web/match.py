"""One game in a room: it collects the moves, keeps the clock, and saves each step.

In a real-time game all seats move at once, and a step (a tick) ends when its time is up. A custom
agent is one that the server was given with `--agent`. It answers from a process of its own.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence
from typing import Literal, Protocol

from gopoo_env.games.game import Game
from gopoo_env.games.spec import Event
from gopoo_env.games.view import View
from gopoo_env.web.database import SavedStep
from gopoo_env.web.pace import Timing, timing_of_tick, timing_of_turn
from gopoo_env.web.protocol import Move, Refusal
from gopoo_env.web.roster import STAND_IN, Roster
from gopoo_env.web.settings import Settings
from gopoo_env.web.store import RETRY_PAUSE, Store

Fault = Literal["missing", "late", "failed"]  # why a bot moved for an agent


class RoomLike(Protocol):
    """What a match needs of its room."""

    code: str
    pace: str | None
    settings: Settings
    store: Store
    roster: Roster

    def agent_at(self, seat: int) -> str | None:
        """The name of the agent that now plays that seat; None for a person."""

    def stands_in_at(self, seat: int) -> bool:
        """Whether that agent plays under the name of a person who is away or has left."""

    def on_step(self) -> None: ...

    def on_turn_timeout(self, seat: int) -> None:
        """That seat's person has taken longer than `turn_limit` over a move."""

    def on_agent_fault(self, seat: int, fault: Fault) -> None:
        """A bot has moved for that seat's agent. Called once for each seat and kind of fault."""


class Match:
    def __init__(
        self, room: RoomLike, number: int, game: Game, saved: Sequence[SavedStep] = ()
    ) -> None:
        self.number = number
        self.game = game
        self.played: list[SavedStep] = []
        self.bot_moves: list[tuple[int, int]] = []  # (step, seat) where a bot stood in
        self.bot_streaks = [0] * game.num_players  # by seat: those since its own last move
        self.moved_themselves: set[int] = set()
        self.choices: dict[int, int] = {}  # by seat, the actions that people chose in this tick
        self._room = room
        self._real_time = game.spec.simultaneous
        self._clock: asyncio.Task[None] | None = None
        self._started_at = 0.0
        self._awaited: str | None = None  # the agent to move, in a turn-based game
        self._thinking: dict[int, asyncio.Future[int | None]] = {}  # each seat's latest request
        self._answers: dict[int, asyncio.Future[int | None]] = {}  # the requests for this step
        self._reported_faults: set[tuple[int, Fault]] = set()
        # By seat, where the deal and each step begin and end in its history.
        self._bounds = [[0, len(game.history(seat))] for seat in range(game.num_players)]
        for step in saved:
            if step.played:
                self._advance(step)
            else:
                chosen = zip(game.to_move, step.actions, strict=True)
                self.choices = {s: game.checked_action(s, a) for s, a in chosen if a is not None}
        self._update_views()
        self.timing = self._timing(resumed=bool(saved))

    @property
    def step(self) -> int:
        return len(self.played)

    @property
    def bot_move_counts(self) -> list[int]:
        counts = Counter(seat for _, seat in self.bot_moves)
        return [counts[seat] for seat in range(self.game.num_players)]

    @property
    def elapsed(self) -> float | None:
        """Seconds of this step so far; None while the game is paused."""
        return None if self._clock is None else time.monotonic() - self._started_at

    def events(self, seat: int, step: int) -> Sequence[Event]:
        """What that seat saw happen on the way to that step. Before step 0, it saw the deal."""
        start, end = self._bounds[seat][step : step + 2]
        return self.views[seat].history[start:end]

    def choose(self, seat: int, move: Move) -> None:
        """A person's move. In real time it is kept secret until the tick ends."""
        if (move.match, move.step) != (self.number, self.step) or self.game.done:
            raise Refusal("late")
        if seat not in self.game.to_move:
            raise Refusal("not_your_turn")
        if seat in self.choices:
            raise Refusal("already_chosen")
        if move.action not in self.game.legal_actions(seat):
            raise Refusal("illegal")
        if self._real_time:
            choices = self.choices | {seat: move.action}
            so_far = SavedStep([choices.get(s) for s in self.game.to_move], played=False)
            self._room.store.save_step(self._room.code, self.step, so_far, seat)
            self.choices = choices
        else:
            self._play(SavedStep([move.action], played=True), {})

    def run(self) -> None:
        """Starts the clock, or restarts a turn (never a tick) whose seat has changed hands."""
        if self.game.done:
            return
        awaited = None if self._real_time else self._room.agent_at(self.game.to_move[0])
        if self._clock is None or awaited != self._awaited:
            self._stop_clock()
            self._awaited, self._started_at = awaited, time.monotonic()
            self._clock = asyncio.create_task(self._run_step())

    def pause(self) -> None:
        """The step starts again at the next `run`."""
        if self._clock is not None:
            self._stop_clock()
            self.timing = self._timing(resumed=True)

    def end_tick(self) -> None:
        """Plays the step with what has been chosen by now."""
        actions, bot_seats, forced_seats, faults = [], [], [], {}
        for seat in self.game.to_move:
            agent = self._room.agent_at(seat)
            if seat in self.choices:
                actions.append(self.choices[seat])
                continue
            if agent is None:
                actions.append(self.game.legal_actions(seat)[0])  # a wait, if that is allowed
                if self.game.spec.action_names[actions[-1]] != "wait":
                    forced_seats.append(seat)
                continue
            answer = self._answer(seat, agent)
            if isinstance(answer, str):
                faults[seat] = answer
                answer = self._room.roster.move(STAND_IN, self.views[seat])
            actions.append(answer)
            if seat in faults or self._room.stands_in_at(seat):
                bot_seats.append(seat)
        self._play(SavedStep(actions, True, bot_seats, forced_seats), faults)

    def _stop_clock(self) -> None:
        if self._clock is not None:
            self._clock.cancel()
            self._clock = None

    async def _run_step(self) -> None:
        """Lasts one step: playing it cancels this task and starts the next."""
        settings, seat = self._room.settings, self.game.to_move[0]
        if commit := self._room.store.unsaved(self._room.code):
            await commit.saved()  # nobody sees this step until then, so its time has not begun
            self._started_at = time.monotonic()
        while not (self._real_time or self._awaited):
            await asyncio.sleep(settings.turn_limit)
            self._room.on_turn_timeout(seat)
        self._ask_custom_agents()
        await asyncio.sleep(sum(self.timing))
        if not self._real_time and seat in self._answers:
            await asyncio.wait([self._answers[seat]], timeout=settings.agent_limit)
        while True:
            try:
                return self.end_tick()
            except Refusal:  # the store has logged why
                await asyncio.sleep(RETRY_PAUSE)

    def _ask_custom_agents(self) -> None:
        roster, game_id = self._room.roster, f"{self._room.code}/{self.number}"
        for seat in self.game.to_move:
            agent, earlier = self._room.agent_at(seat), self._thinking.get(seat)
            if not agent or roster.is_built_in(agent) or not roster.plays(agent, self.game.setup):
                continue
            # One that is still busy with an earlier step is not given another.
            if seat not in self._answers and (earlier is None or earlier.done()):
                answer = roster.ask(agent, game_id, self.views[seat])
                self._thinking[seat] = self._answers[seat] = answer

    def _answer(self, seat: int, agent: str) -> int | Fault:
        roster, answer = self._room.roster, self._answers.get(seat)
        if not roster.plays(agent, self.game.setup):
            return "missing"
        if roster.is_built_in(agent):
            return roster.move(agent, self.views[seat])
        if answer is None or not answer.done():
            return "late"
        action = answer.result()
        return "failed" if action is None else action

    def _play(self, step: SavedStep, faults: dict[int, Fault]) -> None:
        self._room.store.save_step(self._room.code, self.step, step)
        self._stop_clock()
        self._advance(step)
        self.choices, self._answers = {}, {}
        self._update_views()
        self.timing = self._timing(resumed=False)
        for seat, fault in faults.items() - self._reported_faults:
            self._reported_faults.add((seat, fault))
            self._room.on_agent_fault(seat, fault)
        self._room.on_step()

    def _advance(self, step: SavedStep) -> None:
        movers = self.game.to_move
        self.game.step(*step.actions)
        for seat in movers:
            if seat in step.bot_seats:
                self.bot_streaks[seat] += 1
            else:
                self.bot_streaks[seat] = 0
                self.moved_themselves.add(seat)
        for seat, bounds in enumerate(self._bounds):
            bounds.append(len(self.game.history(seat)))
        self.bot_moves += [(self.step, seat) for seat in step.bot_seats]
        self.played.append(step)

    def _update_views(self) -> None:
        """Messages about a running game are built only from these, so no hidden card leaks."""
        self.views: list[View] = [self.game.view(seat) for seat in range(self.game.num_players)]

    def _timing(self, resumed: bool) -> Timing:
        settings, pace = self._room.settings, self._room.pace
        # Only a deal or a story (Go Poo!'s set) shows several cards. All seats see those happen,
        # so the longer step that follows leaks nothing.
        revealed = any(len(event.cards) > 1 for event in self.events(0, self.step))
        if not self._real_time:
            return timing_of_turn(settings, pace, after_reveal=revealed, game_over=self.game.done)
        ended = self.game.done or (revealed and self.step > 0)
        return timing_of_tick(settings, pace, round_ended=ended, dealt=revealed, resumed=resumed)
