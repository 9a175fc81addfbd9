"""What a browser may say, and how it is refused."""

import unicodedata
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from gopoo_env._checks import one_of
from gopoo_env.engine.record import SEATS
from gopoo_env.games import GAMES
from gopoo_env.games.text.wording import LANGUAGES

NAME_LENGTH = 20
_JOINER = "\u200d"  # invisible, but emoji are built with it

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
    if not 1 <= len(name) <= NAME_LENGTH:
        raise Refusal("bad_name", limit=NAME_LENGTH)
    return name


def _plain_code(text: str) -> str:
    """As people type it: in either case, spaced, or with a Chinese keyboard's wide letters."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text))).upper()


Name = Annotated[str, AfterValidator(_plain_name)]
Code = Annotated[str, AfterValidator(_plain_code)]
Language = Annotated[str, AfterValidator(lambda text: one_of("language", text, LANGUAGES))]


class Request(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True)


class Hello(Request):
    """A connection's first request, which seats it."""

    language: Language = LANGUAGES[0]


class Create(Hello):
    type: Literal["create"]
    game: Annotated[str, AfterValidator(lambda text: one_of("game", text, GAMES))]
    players: int = Field(ge=2, le=SEATS)
    name: Name
    agent: str | None = None  # for every other seat, so that the game starts at once


class Join(Hello):
    type: Literal["join"]
    code: Code
    name: Name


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


class Speak(Request):
    type: Literal["language"]
    language: Language


class Command(Request):
    type: Literal["start", "rematch", "back", "leave", "replay"]


_REQUEST: TypeAdapter[Request] = TypeAdapter(
    Annotated[Create | Join | Resume | Fill | Move | Speak | Command, Field(discriminator="type")]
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
