"""`training/evaluate_llm.py`, against a mock of an OpenAI-compatible server on loopback."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from gopoo_env import AgentError, evaluate
from gopoo_env.agents.llm import requests as text_requests
from gopoo_env.show import TextAgent, read_replays
from tests.support.text_models import by_hash, moves_in

pytest.importorskip("openai")

from training import evaluate_llm

OVERLOADED = {"error": {"message": "overloaded", "code": 502}}


def completion(text, finish_reason="stop", **more):
    message = {"role": "assistant", "content": text}
    return {"choices": [{"message": message, "finish_reason": finish_reason} | more]}


class Handler(BaseHTTPRequestHandler):
    """Gives the server's `answers`, each a status and a body, and then plays `by_hash`."""

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(request)
        server.times.append(time.monotonic())
        server.keys.add(self.headers["Authorization"])
        played = 200, completion(by_hash(request["messages"][0]["content"]))
        status, body = server.answers.pop(0) if server.answers else played
        self.send_response(status if self.path == "/v1/chat/completions" else 404)
        self.send_header("Retry-After-Ms", str(server.retry_after))
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *_):
        pass


class Mock(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answers, self.requests, self.times, self.keys, self.retry_after = [], [], [], set(), 1

    def measure(self, *flags):
        url = f"http://127.0.0.1:{self.server_port}/v1"
        evaluate_llm.main(["tiny", "--url", url, "--games", "2", "--concurrency", "1", *flags])
        return list(map(json.loads, Path("transcript.jsonl").read_bytes().splitlines()))


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setattr(text_requests, "FIRST_WAIT", 0.001)
    with Mock() as mock:
        threading.Thread(target=mock.serve_forever, args=[0.01], daemon=True).start()
        yield mock
        mock.shutdown()


def test_failures_change_no_result_and_a_rerun_asks_nothing(server, monkeypatch, capsys, caplog):
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    failures = [
        (429, {"error": {"message": "no credit left"}}),
        (503, "busy"),
        (200, OVERLOADED),
        (200, completion("draw", **OVERLOADED)),
        (200, completion("draw", "error")),
        (200, completion(None, None)),
        (200, {"choices": []}),
        (200, "<html>Bad gateway</html>"),
    ]
    server.answers += failures
    for _ in range(2):
        lines = server.measure("--record", "games.jsonl")
    report = evaluate(TextAgent(by_hash), "normal", games=2)
    assert capsys.readouterr().out.count(str(report).partition("\n")[2]) == 2
    assert len(server.requests) == report.prompts + len(failures)
    assert "no credit left" in caplog.text and "overloaded" in lines[0]["error"]
    assert server.keys == {"Bearer test-key"} and "test-key" not in str(lines)
    assert len(list(read_replays("games.jsonl"))) == 2
    assert {key for request in server.requests for key in request} == {"model", "messages"}


@pytest.mark.parametrize(("status", "requests"), [(404, 1), (500, 15), (200, 8)])
def test_a_lasting_failure_stops_the_run_with_the_servers_reason(server, status, requests):
    server.answers += [(status, OVERLOADED)] * 50
    with pytest.raises(AgentError, match="overloaded"):
        server.measure()
    assert len(server.requests) == requests


def test_a_rate_limit_is_waited_out_as_the_server_says(server):
    server.answers, server.retry_after = [(429, "slow down"), (400, OVERLOADED)], 700
    with pytest.raises(AgentError, match="400"):
        server.measure()
    assert server.times[1] - server.times[0] > 0.65  # the client's own first wait is 0.5 s


def test_parameters_are_sent_and_incomplete_replies_are_not_played(server, capsys):
    answers = [("draw", "content_filter"), (None, "length"), ("draw", None)]
    server.answers += [(200, completion(*answer)) for answer in answers]
    lines = server.measure("--temperature", "0", "--max-tokens", "1024")
    assert "draw" in moves_in(lines[0]["prompt"])
    assert [line["move"] for line in lines[:3]] == [None, None, "draw"]
    assert "cut off at the token limit or filtered 2" in capsys.readouterr().out
    assert server.requests[0].items() >= {"temperature": 0, "max_tokens": 1024}.items()
    assert lines[0]["agent"] == "tiny (temperature 0.0, 1024 tokens)"  # its name in 0.2 too


def test_a_url_without_a_scheme_is_refused_at_once(server, capsys):
    with pytest.raises(SystemExit, match="2"):
        server.measure("--url", f"127.0.0.1:{server.server_port}/v1")
    assert "must begin with http://" in capsys.readouterr().err
