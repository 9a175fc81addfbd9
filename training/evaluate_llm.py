"""Measures a language model behind an OpenAI-compatible server: vLLM, Ollama, llama.cpp or an API.

    python training/evaluate_llm.py MODEL --url http://localhost:8000/v1 --games 100

The key, if the server wants one, is read from OPENAI_API_KEY. If the run stops, the same command
goes on from the transcript, and pays only for the replies that it lacks.
"""

import argparse
import json
import os
import sys
from dataclasses import dataclass
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import gopoo_env
from gopoo_env.show import TextAgent

WORTH_RETRYING = (408, 409, 429)  # and the server's own faults, from 500 up


@dataclass
class Chat:
    url: str
    model: str
    temperature: float
    max_tokens: int
    timeout: float

    def __call__(self, prompt: str) -> str:
        body = {
            "model": self.model,
            "messages": [{"role": "user", "content": prompt}],
            "temperature": self.temperature,
            "max_tokens": self.max_tokens,
        }
        address = f"{self.url.rstrip('/')}/chat/completions"
        request = Request(address, json.dumps(body).encode(), {"Content-Type": "application/json"})
        if key := os.environ.get("OPENAI_API_KEY"):
            request.add_unredirected_header("Authorization", f"Bearer {key}")
        try:
            with urlopen(request, timeout=self.timeout) as response:
                choice = json.load(response)["choices"][0]
        except HTTPError as error:
            if error.code >= 500 or error.code in WORTH_RETRYING:
                raise
            raise ValueError(f"{error}: {error.read(300).decode(errors='replace')}") from None
        reply = choice["message"]["content"] or ""
        # Where a reply was cut short, its last line is not its answer, however much it looks it.
        return f"{reply} [cut off]" if choice.get("finish_reason") == "length" else reply


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Measure a language model's win rate.")
    parser.add_argument("model")
    parser.add_argument("--url", required=True, help="such as http://localhost:8000/v1")
    parser.add_argument("--game", default="gopoo")
    parser.add_argument("--against", default="normal")
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--language", default="en", help="en or zh")
    parser.add_argument("--concurrency", type=int, default=16)
    parser.add_argument("--temperature", type=float, default=0.0)
    parser.add_argument("--max-tokens", type=int, default=1024)
    parser.add_argument("--timeout", type=float, default=300, help="seconds for one request")
    parser.add_argument("--transcript", default="transcript.jsonl")
    parser.add_argument("--record", help="a replay file for the games")
    given = parser.parse_args(arguments)

    agent = TextAgent(
        Chat(given.url, given.model, given.temperature, given.max_tokens, given.timeout),
        given.language,
        concurrency=given.concurrency,
        retry_on=(OSError, HTTPException),
        transcript=given.transcript,
        name=f"{given.model} (temperature {given.temperature}, {given.max_tokens} tokens)",
    )
    print(
        gopoo_env.evaluate(agent, given.against, given.game, games=given.games, record=given.record)
    )


if __name__ == "__main__":
    try:
        main()
    except ValueError as error:  # a mistake, or the model's failure
        print(error, file=sys.stderr)
        sys.exit(2)
