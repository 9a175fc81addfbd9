"""Makes an agent of a language model, or of any other function from text to text."""

from collections.abc import Callable, Sequence
from typing import Any

from gopoo_env._checks import brief, flag, whole_number
from gopoo_env._files import PathLike
from gopoo_env._pickling import VersionedPickle
from gopoo_env.agents.llm.completion import TRY_AGAIN, Completion
from gopoo_env.agents.llm.requests import Errors, request
from gopoo_env.agents.llm.threads import overlapped, waiting_for_model
from gopoo_env.agents.llm.transcript import Record, checked_transcript_path, transcript_at
from gopoo_env.games.scene import Scene
from gopoo_env.games.text import prompts
from gopoo_env.games.text.replies import read_reply
from gopoo_env.games.text.wording import Words, checked_language
from gopoo_env.games.view import View

MAX_TRIES, MAX_RETRIES, MAX_CONCURRENCY = 100, 100, 256
MAX_REPLY = 10**6  # characters
DEFAULT_RETRIES = 7  # their waits outlast a rate limit that is counted by the minute


class TextAgent(VersionedPickle):
    """Makes an agent of a language model, or of any other function from text to text.

    It sends the rules and its seat's view as a prompt, and reads a move from the reply. If a reply
    does not state exactly one legal move, it asks again and says why. See
    `docs/language-models.md`.

    Args:
        ask: A function, plain or `async`, from a prompt to a reply. The reply is text or a
            `Completion`.
        language: The prompts' language, "en" or "zh".
        tries: After this many replies without a move, the agent forfeits the game.
        concurrency: How many prompts each worker keeps in flight, up to 256.
        batched: If true, `ask` takes a list of prompts, and returns a list of replies.
        retries: How many times a failed request is made again. After that the agent fails, which
            does not count as a forfeit.
        retry_on: The exception class, or a tuple of them, for which a request is made again.
            A bug such as a `NameError` is never retried.
        transcript: A file that logs every request. A reply that it holds is not asked for again.
        name: What reports call the agent. Saved replies are kept by name, so change it when you
            change the model.

    Raises:
        ValueError: If there is a `transcript` and no `name`.

    Example:
        >>> from gopoo_env import gopoo_v0
        >>> agent = TextAgent(lambda prompt: "I know too little to ask.\\ndraw")
        >>> gopoo_v0.action_name(agent.choose(gopoo_v0.Game(seed=0).view(0)))
        'draw'
    """

    shared_attributes = ("_ask",)

    # Per game: each game has its own copy of the agent.
    prompts = unreadable = incomplete = 0
    _seed: int | None = None
    _match: Record | None = None

    def __init__(
        self,
        ask: Callable[[Any], Any],
        language: str = "en",
        tries: int = 3,
        *,
        concurrency: int = 1,
        batched: bool = False,
        retries: int = DEFAULT_RETRIES,
        retry_on: Errors = Exception,
        transcript: PathLike | None = None,
        name: str | None = None,
    ) -> None:
        if not callable(ask):
            raise TypeError(f"ask must be a function from a prompt to a reply, not {brief(ask)}")
        if name is not None and not (isinstance(name, str) and name.strip()):
            raise ValueError(f"name must be some text, not {brief(name)}")
        kinds = retry_on if isinstance(retry_on, tuple) else (retry_on,)
        if not all(isinstance(kind, type) and issubclass(kind, Exception) for kind in kinds):
            raise TypeError(f"retry_on is an exception class or a tuple, not {brief(retry_on)}")
        if transcript is not None and name is None:
            raise ValueError(
                "a transcript needs name=..., the model and its settings, "
                "so that its replies are never taken for another model's"
            )
        self.name = name or getattr(ask, "__name__", type(ask).__name__)
        self.language = checked_language(language)
        self.concurrency = whole_number("concurrency", concurrency, 1, MAX_CONCURRENCY)
        self._ask = ask
        self._tries = whole_number("tries", tries, 1, MAX_TRIES)
        self.batched = flag("batched", batched)
        self._retries = whole_number("retries", retries, 0, MAX_RETRIES)
        self._retry_on: Errors = retry_on
        self._transcript = None if transcript is None else checked_transcript_path(transcript)

    def start(self, seat: int, options: dict[str, Any], seed: int) -> None:
        """Begins a game. Environments and evaluations call this for you.

        Args:
            seat: The agent's seat.
            options: The game's options.
            seed: The seat's seed. It tells this game from the others in the transcript.
        """
        self._seed = int(seed)
        self.prompts = self.unreadable = self.incomplete = 0

    def label_game(self, deal: int, seat: int, players: Sequence[str]) -> None:
        """For the transcript: this is the game of `report.replay(deal, seat)`."""
        self._match = {"deal": deal, "seat": seat, "players": list(players)}

    def choose(self, view: View) -> int:
        """Asks the model for a move, unless only one is legal.

        Args:
            view: The seat's view of the position.

        Returns:
            The action's number. If the tries run out, it is an illegal action, which forfeits.

        Raises:
            ValueError: If the tries run out and the game has `illegal_action="raise"`.
            TypeError: If `ask` returns neither text nor a `Completion`.
            Exception: Whatever `ask` raises, once the retries run out.
        """
        return self._decide([_Decision(self, view)])[0]

    def choose_many(self, copies: Sequence["TextAgent"], views: Sequence[View]) -> list[int]:
        """A move for each game's copy of this agent."""
        if type(self).choose is not TextAgent.choose:  # respect a subclass's override
            return [own.choose(view) for own, view in zip(copies, views, strict=True)]
        return self._decide(list(map(_Decision, copies, views)))

    def _decide(self, decisions: list["_Decision"]) -> list[int]:
        if self._transcript:
            transcript_at(self._transcript).catch_up()
        if self.batched:
            self._ask_in_batches(decisions)
        else:
            overlapped(self._ask_until_done, decisions, self.concurrency)
        return [decision.action() for decision in decisions]

    def _ask_until_done(self, decision: "_Decision") -> None:
        while decision.needs_asking():
            decision.receive(self._request(decision.prompt, [decision]))

    def _ask_in_batches(self, decisions: list["_Decision"]) -> None:
        while decisions := [decision for decision in decisions if decision.needs_asking()]:
            batch = decisions[: self.concurrency]
            replies = self._request([decision.prompt for decision in batch], batch)
            if not isinstance(replies, list | tuple) or len(replies) != len(batch):
                raise TypeError(
                    f"{len(batch)} prompts need a list of as many replies, not {brief(replies)}"
                )
            for decision, reply in zip(batch, replies, strict=True):
                decision.receive(reply)

    def _request(self, prompt: Any, decisions: list["_Decision"]) -> Any:
        def note_failure(attempt: int, error: str) -> None:
            for decision in decisions:
                decision.note({"attempt": attempt, "error": error})

        with waiting_for_model() as sleep:
            return request(self._ask, prompt, self._retries, self._retry_on, note_failure, sleep)


class _Decision:
    """One move of one game: its prompts and replies, until one is read or the tries are spent."""

    def __init__(self, agent: TextAgent, view: View) -> None:
        self._agent, self._view = agent, view
        self._transcript = transcript_at(agent._transcript) if agent._transcript else None
        self._action = view.legal_actions[0] if len(view.legal_actions) == 1 else None
        self._tried, self._cause = 0, ""
        self.prompt = ""

    def needs_asking(self) -> bool:
        """Whether the model must be asked, once the transcript's saved replies are used up."""
        while self._action is None and self._tried < self._agent._tries:
            # Built only now, while other games' prompts are in flight.
            self.prompt = self.prompt or prompts.first_prompt(self._view, self._agent.language)
            # Without `start`, nothing tells one game from the next.
            if not self._transcript or self._agent._seed is None:
                return True
            reply = self._transcript.saved_reply(self._identity())
            if reply is None:
                return True
            self.receive(reply, saved=True)
        return False

    def receive(self, reply: Any, saved: bool = False) -> None:
        reply = Completion(reply) if isinstance(reply, str) else reply
        if not isinstance(reply, Completion):
            hint = "; if ask takes a list of prompts, pass batched=True"
            raise TypeError(
                f"its reply must be text or a Completion, not {brief(reply)}"
                + (hint if isinstance(reply, list) and not self._agent.batched else "")
            )
        if (length := len(reply.text)) > MAX_REPLY:
            raise ValueError(f"a reply is at most {MAX_REPLY:,} characters, not {length:,}")
        request, agent = self._identity(), self._agent  # before a correction joins the prompt
        if reply.finish_reason == "stop":
            outcome = self._read(reply.text)
        else:  # a move in it may be one that the model was about to reject
            outcome = {"move": None, "fault": "incomplete"}
            agent.incomplete += 1
            self._cause = f"it was incomplete, with the finish reason {reply.finish_reason!r}"
            self.prompt += "\n\n" + TRY_AGAIN[agent.language]
        self._tried += 1
        agent.prompts += 1
        if self._transcript and not saved:
            received = {"reply": reply.text, "finish_reason": reply.finish_reason}
            self._transcript.append(request | received | outcome)

    def _read(self, text: str) -> Record:
        """Takes the reply's move, or adds a correction to the prompt. Gives the outcome to log."""
        agent, scene = self._agent, Scene.of_view(self._view)
        vocabulary = Words.for_scene(scene).vocabulary(scene)
        reading = read_reply(text, vocabulary)
        self._action = reading.action
        if reading.fault:
            agent.unreadable += 1
            self._cause = prompts.cause_of(reading, "en")
            self.prompt += "\n\n" + prompts.correction(self._view, reading, agent.language)
        move = None if reading.action is None else vocabulary.names[reading.action]
        return {"move": move, "fault": reading.fault}

    def note(self, outcome: Record) -> None:
        if self._transcript:
            self._transcript.append(self._identity() | outcome)

    def action(self) -> int:
        if self._action is not None:
            return self._action
        if not self._view.setup.forfeits:
            raise ValueError(
                f"none of {self._tried} replies was a legal move; the last: {self._cause}"
            )
        return int(self._view.action_mask.argmin())

    def _identity(self) -> Record:
        return {
            "agent": self._agent.name,
            "game": self._view.setup.spec.name,
            "match": self._agent._match,
            "seat": self._view.seat,
            "seed": self._agent._seed,
            "events": len(self._view.history),
            "try": self._tried + 1,
            "prompt": self.prompt,
        }
