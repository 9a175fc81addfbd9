"""A model's reply, with the reason why it ended."""

from dataclasses import dataclass

from gopoo_env._checks import brief, one_of

FINISH_REASONS = ("stop", "length", "content_filter")
# What a model is told after an incomplete reply, by language.
TRY_AGAIN = {
    "en": "That answer was not accepted: it was cut off. Answer briefly, with just your move. "
    "Which move do you choose?",
    "zh": "这个回答无效：它被截断了。请简短回答，只写你的行动。你选择哪一个？",
}


@dataclass(frozen=True)
class Completion:
    """A reply with the reason why it ended, so that an incomplete one is never played.

    Args:
        text: The reply.
        finish_reason: As in OpenAI's API, "stop" for a whole reply, "length" for one that reached
            the token limit, or "content_filter" for one that was filtered.

    Raises:
        ValueError: For any other `finish_reason`. Inside the `ask` of a `TextAgent`, that counts as
            a failed request.
    """

    text: str
    finish_reason: str = "stop"

    def __post_init__(self) -> None:
        one_of("finish_reason", self.finish_reason, FINISH_REASONS)
        if not isinstance(self.text, str):
            raise TypeError(f"a completion's text must be a string, not {brief(self.text)}")
