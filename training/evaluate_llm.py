"""Measures a language model behind an OpenAI-compatible server: vLLM, Ollama, llama.cpp or an API.

    pip install ".[llm]"
    python training/evaluate_llm.py MODEL --url http://localhost:8000/v1 --games 100

The key, if the server wants one, is read from OPENAI_API_KEY. If the run stops, the same command
goes on from the transcript, and pays only for the replies that it lacks.
"""

import argparse
import logging
import os
import sys
from dataclasses import dataclass
from typing import Any

import gopoo_env
from gopoo_env.show import Completion, TextAgent

try:
    import openai
except ModuleNotFoundError:
    print('This script needs the [llm] extra: pip install ".[llm]"', file=sys.stderr)
    sys.exit(2)

# The API's parameters, and how each shows in the agent's name. Only those that the user gives are
# sent, as reasoning models refuse the first two.
PARAMETERS = {
    "temperature": "temperature {}",
    "max_tokens": "{} tokens",
    "max_completion_tokens": "{} completion tokens",
    "reasoning_effort": "{} reasoning effort",
}
# What other servers say in place of OpenAI's finish reasons.
FINISH_REASONS: dict[str | None, str] = {
    **dict.fromkeys((None, "eos", "eos_token", "stop_sequence", "end_turn", "tool_calls"), "stop"),
    **dict.fromkeys(("model_length", "max_tokens"), "length"),
}
RETRIES = 14  # the client's waits then outlast a rate limit that is counted by the minute


@dataclass
class Chat:
    client: openai.OpenAI
    model: str
    parameters: dict[str, Any]

    def __call__(self, prompt: str) -> Completion:
        """Raises a `ValueError` for a failure that came with status 200, as gateways send them."""
        response = self.client.chat.completions.with_raw_response.create(
            model=self.model, messages=[{"role": "user", "content": prompt}], **self.parameters
        )
        match response.http_response.json():
            case {"choices": [{"message": dict(message)} as choice, *_]} as body:
                text, reason = message.get("content") or "", choice.get("finish_reason")
                if (text or reason) and not (body.get("error") or choice.get("error")):
                    return Completion(text, FINISH_REASONS.get(reason, reason))
        raise ValueError(f"the server sent no completion: {response.text}")


def log_refusal(response: Any) -> None:
    """The client does not say why it retries, and the cause may be one that waiting never cures."""
    if response.is_error:
        reason = response.read()[:300].decode(errors="replace")
        logging.warning("The server answered %d: %r", response.status_code, reason)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Measure a language model's win rate.")
    parser.add_argument("model")
    parser.add_argument("--url", required=True, help="such as http://localhost:8000/v1")
    parser.add_argument("--game", default="gopoo")
    parser.add_argument("--against", default="normal")
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--language", default="en", help="en or zh")
    parser.add_argument("--concurrency", type=int, default=16)
    parser.add_argument("--temperature", type=float, help="by default, the server's")
    parser.add_argument("--reasoning-effort", help="such as low or high")
    limit = parser.add_mutually_exclusive_group()
    limit.add_argument("--max-completion-tokens", type=int, help="for a reply and its reasoning")
    limit.add_argument("--max-tokens", type=int, help="the same, for servers that know only this")
    parser.add_argument("--timeout", type=float, default=600, help="seconds for one request")
    parser.add_argument("--transcript", default="transcript.jsonl")
    parser.add_argument("--record", help="a replay file for the games")
    given = parser.parse_args(arguments)
    if not given.url.startswith(("http://", "https://")):
        parser.error(f"--url must begin with http:// or https://, not {given.url!r}")

    parameters = {key: vars(given)[key] for key in PARAMETERS if vars(given)[key] is not None}
    described = ", ".join(PARAMETERS[key].format(value) for key, value in parameters.items())
    with openai.OpenAI(
        base_url=given.url,
        api_key=os.environ.get("OPENAI_API_KEY") or "none",  # the client insists on one
        timeout=given.timeout,
        max_retries=RETRIES,
        http_client=openai.DefaultHttpxClient(event_hooks={"response": [log_refusal]}),
    ) as client:
        agent = TextAgent(
            Chat(client, given.model, parameters),
            given.language,
            concurrency=given.concurrency,
            retry_on=ValueError,  # the client has already retried its own errors
            transcript=given.transcript,
            name=f"{given.model} ({described})" if described else given.model,
        )
        report = gopoo_env.evaluate(
            agent, given.against, given.game, games=given.games, record=given.record
        )
    print(report)


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("openai").setLevel(logging.INFO)  # it then announces each retry
    try:
        main()
    except ValueError as error:  # a mistake, or the model's failure
        print(error, file=sys.stderr)
        sys.exit(2)
