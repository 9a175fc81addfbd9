"""One game in a room, with its clock."""

import asyncio
import logging
from collections.abc import Sequence
from typing import Protocol

from gopoo_env.games.game import Game
from gopoo_env.games.view import View
from gopoo_env.web.protocol import Move, Refusal
from gopoo_env.web.roster import STAND_IN, Roster
from gopoo_env.web.settings import Settings
from gopoo_env.web.store import SavedStep, Store

SPECTACLE = 3  # times the usual pause, after a step that showed several cards at once
RETRY_PAUSE = 1  # seconds, after a step could not be saved

log = logging.getLogger(__name__)


class Venue(Protocol):
    """What a match needs of its room."""

    code: str
    settings: Settings
    store: Store
    roster: Roster

    def agent_at(self, seat: int) -> str | None:
        """Who plays that seat just now; None for a person."""

    def stepped(self) -> None: ...

    def dawdled(self, seat: int) -> None: ...

    def covered(self, seat: int) -> None:
        """A bot has moved for that seat's agent, which failed or was too slow."""


class Match:
    def __init__(
        self, venue: Venue, number: int, game: Game, saved: Sequence[SavedStep] = ()
    ) -> None:
        self.number = number
        self.game = game
        self.step = 0
        self.choices: dict[int, int] = {}  # people's, in the running tick
        self._venue = venue
        self._real_time = game.spec.simultaneous
        self._clock: asyncio.Task[None] | None = None
        self._awaited: str | None = None  # in a game of turns, the agent that the clock is for
        self._thinking: dict[int, asyncio.Future[int | None]] = {}  # each seat's latest question
        self._answers: dict[int, asyncio.Future[int | None]] = {}  # those about this step
        self._events_before = 0
        for number, (actions, played) in enumerate(saved):
            if played:
                if number >= len(saved) - 2:  # the last step played sets the pause
                    self._events_before = len(game.history(0))
                game.step(*actions)
                self.step += 1
            else:
                chosen = zip(game.to_move, actions, strict=True)
                self.choices = {s: game.checked_action(s, a) for s, a in chosen if a is not None}
        self._look()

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
            self._save(SavedStep([choices.get(s) for s in self.game.to_move], played=False))
            self.choices = choices
        else:
            self._play([move.action])

    def run(self) -> None:
        """Starts the clock, or adjusts it to a change of who is playing. No tick is prolonged."""
        if self.game.done:
            return
        awaited = None if self._real_time else self._venue.agent_at(self.game.to_move[0])
        if self._clock is None or awaited != self._awaited:
            self.pause()
            self._awaited = awaited
            self._clock = asyncio.create_task(self._keep_time())

    def pause(self) -> None:
        if self._clock is not None:
            self._clock.cancel()
            self._clock = None

    def end_tick(self) -> None:
        """Whoever has not chosen takes the first legal action: a wait, or else a forced move."""
        actions = []
        for seat in self.game.to_move:
            if seat in self.choices:
                actions.append(self.choices[seat])
            elif self._venue.agent_at(seat) and (answer := self._answers.get(seat)):
                actions.append(self._answer(seat) if answer.done() else self._first_legal(seat))
            else:
                actions.append(self._first_legal(seat))
        self._play(actions)

    def _first_legal(self, seat: int) -> int:
        return self.game.legal_actions(seat)[0]

    async def _keep_time(self) -> None:
        """Lasts one step: playing it cancels this task and starts the next."""
        settings, seat = self._venue.settings, self.game.to_move[0]
        while not (self._real_time or self._awaited):
            await asyncio.sleep(settings.turn_limit)
            self._venue.dawdled(seat)
        self._ask_agents()
        await asyncio.sleep(self.beat)
        if not self._real_time and seat in self._answers:
            await asyncio.wait([self._answers[seat]], timeout=settings.agent_limit)
        while True:
            try:
                return self.end_tick() if self._real_time else self._play([self._answer(seat)])
            except Refusal:  # the store has logged why
                await asyncio.sleep(RETRY_PAUSE)

    def _ask_agents(self) -> None:
        for seat in self.game.to_move:
            agent, earlier = self._venue.agent_at(seat), self._thinking.get(seat)
            # One that is still busy with an earlier step is not given another.
            if agent and seat not in self._answers and (earlier is None or earlier.done()):
                sitting = f"{self._venue.code}/{self.number}"
                answer = self._venue.roster.ask(agent, sitting, self.views[seat])
                self._thinking[seat] = self._answers[seat] = answer

    def _answer(self, seat: int) -> int:
        answer = self._answers.get(seat)
        action = answer.result() if answer is not None and answer.done() else None
        if action is not None:
            return action
        if answer is not None and not answer.done():
            limit = self._venue.settings.agent_limit
            log.warning("%s took over %g s; a bot moves until it answers", self._awaited, limit)
        self._venue.covered(seat)
        return self._venue.roster.move(STAND_IN, self.views[seat])

    def _play(self, actions: list[int]) -> None:
        self._save(SavedStep(actions, played=True))
        self.pause()
        self.game.step(*actions)
        self.step += 1
        self.choices, self._answers = {}, {}
        self._look()
        self._venue.stepped()

    def _save(self, saved: SavedStep) -> None:
        self._venue.store.save_step(self._venue.code, self.step, saved)

    def _look(self) -> None:
        """Everything that leaves the server about this game is made from these views."""
        self.views: list[View] = [self.game.view(seat) for seat in range(self.game.num_players)]
        history, settings = self.views[0].history, self._venue.settings
        # A deal or a story: every seat knows of those, so the longer pause tells nobody anything.
        spectacle = any(len(event.cards) > 1 for event in history[self._events_before :])
        self._events_before = len(history)
        usual = settings.tick if self._real_time else settings.pace
        self.beat = usual * (SPECTACLE if spectacle else 1)
