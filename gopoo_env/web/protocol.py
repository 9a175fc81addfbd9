"""The requests that a client may send, as pydantic models, and the error that refuses one."""

import re
import unicodedata
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from gopoo_env._checks import one_of
from gopoo_env.engine.record import SEATS
from gopoo_env.games import GAMES
from gopoo_env.games.text.wording import LANGUAGES
from gopoo_env.web.pace import PACES

NAME_LENGTH = 20
PLAYER_COUNTS = range(2, SEATS + 1)
_JOINER = "\u200d"  # invisible, but emoji are built with it
# These draw nothing, though Unicode files them as letters, symbols or unassigned.
_BLANK = re.compile(
    "[\u115f\u1160\u2065\u2800\u3164\uffa0\ufff0-\ufffc\U0001d159\U000e0000-\U000e0fff]"
)

Message = dict[str, Any]  # from the server


class Refusal(Exception):
    """A request that changed nothing. `reason` is a key under [refusals] in labels.toml."""

    def __init__(self, reason: str, **details: Any) -> None:
        super().__init__(reason)
        self.reason = reason
        self.details = details


def _plain_name(text: str) -> str:
    """One line, without the control characters that could reorder or hide the text around it."""
    spaced = " ".join(unicodedata.normalize("NFC", text).split())
    kept = (c for c in spaced if c == _JOINER or unicodedata.category(c) not in ("Cc", "Cf"))
    name = "".join(kept).strip(" " + _JOINER)
    if not 1 <= len(name) <= NAME_LENGTH or not any(map(_is_visible, name)):
        raise Refusal("bad_name", limit=NAME_LENGTH)
    return name


def _is_visible(character: str) -> bool:
    is_mark_or_space = unicodedata.category(character)[0] in "MZ"
    return not (is_mark_or_space or character == _JOINER or _BLANK.match(character))


def _plain_code(text: str) -> str:
    """Accepts a room code in either case, with spaces, or in full-width letters."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text))).upper()


Name = Annotated[str, AfterValidator(_plain_name)]
Code = Annotated[str, AfterValidator(_plain_code)]
Language = Annotated[str, AfterValidator(lambda text: one_of("language", text, LANGUAGES))]
PaceName = Annotated[str, AfterValidator(lambda text: one_of("pace", text, PACES))]
# A client that brings its own token may repeat a request whose answer was lost.
OwnToken = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{32,64}$")]


class Request(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True)


class Hello(Request):
    """A connection's first request, which seats it."""

    language: Language = LANGUAGES[0]
    version: Literal[1, 2] = 1  # of this protocol; version 2 also gets `clock` messages


class Create(Hello):
    type: Literal["create"]
    game: Annotated[str, AfterValidator(lambda text: one_of("game", text, GAMES))]
    players: int = Field(ge=2, le=SEATS)
    name: Name
    agent: str | None = None  # for every other seat, so that the game starts at once
    bots: str | None = None  # the agent for the seats that are still empty at `start`
    pace: PaceName | None = None
    token: OwnToken | None = None


class Join(Hello):
    type: Literal["join"]
    code: Code
    name: Name
    token: OwnToken | None = None


class Resume(Hello):
    type: Literal["resume"]
    code: Code
    token: str


class Fill(Request):
    type: Literal["fill"]
    seat: int = Field(ge=0, lt=SEATS)
    agent: str | None  # None empties the seat


class Move(Request):
    type: Literal["move"]
    match: int  # these two name the position, so a repeated or late move cannot land in another
    step: int
    action: int


class SetLanguage(Request):
    type: Literal["language"]
    language: Language


class Pause(Request):
    type: Literal["pause"]
    paused: bool  # true while the player is not watching the game, as when reading the rules


class Download(Request):
    type: Literal["replay"]
    match: int | None = None  # the room's current game, or the one before it


class Command(Request):
    type: Literal["start", "rematch", "back", "leave", "ping"]


_REQUEST: TypeAdapter[Request] = TypeAdapter(
    Annotated[
        Create | Join | Resume | Fill | Move | SetLanguage | Pause | Download | Command,
        Field(discriminator="type"),
    ]
)


def parse(text: str | bytes, limit: int) -> Request:
    data = text.encode() if isinstance(text, str) else text
    if len(data) > limit:
        raise Refusal("too_long", limit=limit)
    try:
        return _REQUEST.validate_json(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "message"
        raise Refusal("malformed", cause=f"{place}: {first['msg']}") from None
