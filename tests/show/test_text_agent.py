"""Language models as agents: many prompts at once, failed requests, and the transcript."""

import asyncio
import json
import logging
import pickle
import random
import shutil
import threading
import time
from itertools import count
from pathlib import Path

import pytest

from gopoo_env import AgentError, evaluate, gopoo_v0
from gopoo_env.agents.llm import requests as text_requests
from gopoo_env.agents.llm.transcript import transcript_at
from gopoo_env.arena import run_ladder
from gopoo_env.show import Completion, TextAgent
from tests.support.arena import same_games
from tests.support.arena_agents import GlobalDice
from tests.support.text_models import by_hash, moves_in

SAMPLES = Path(__file__).parents[1] / "samples"
BRIEF = {"gopoo": {"max_cycles": 12}, "poopyhead": {"rounds": 1, "max_cycles": 12}}


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(text_requests, "FIRST_WAIT", 0.001)


def played(agent, against="easy", game="gopoo", games=12, **more):
    return evaluate(agent, against, game, games=games, options=BRIEF[game], **more)


def lines_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def unaskable(prompt):
    raise AssertionError("the reply was in the transcript")


@pytest.mark.parametrize(
    ("game", "against"), [("gopoo", GlobalDice()), ("gopoo", "expert"), ("poopyhead", "easy")]
)
def test_every_kind_of_ask_plays_the_same_games_whatever_the_order_of_replies(game, against):
    delays, batches, loops = random.Random(0), [], set()

    def threaded(prompt):
        time.sleep(delays.random() / 500)
        return by_hash(prompt)

    async def awaited(prompt):
        loops.add(asyncio.get_running_loop())
        await asyncio.sleep(delays.random() / 500)
        return by_hash(prompt)

    def listed(prompts):
        batches.append(len(prompts))
        return list(map(by_hash, prompts))

    kinds = [
        TextAgent(by_hash),
        TextAgent(threaded, concurrency=5),
        TextAgent(awaited, concurrency=4),
        TextAgent(lambda prompt: awaited(prompt)),
        TextAgent(listed, concurrency=3, batched=True),
    ]
    first, *rest = (played(agent, against, game, games=6) for agent in kinds)
    assert all(same_games(first, report) for report in rest)
    assert first.prompts == sum(batches) > first.unreadable > first.illegal == 0
    assert (max(batches), len(loops)) == (3, 1)


@pytest.mark.parametrize("ladder", [False, True])
def test_as_many_prompts_wait_at_once_as_were_asked_for_and_no_more(ladder):
    calls, everyone, room = count(), threading.Barrier(24), threading.Semaphore(24)

    def ask(prompt):
        assert room.acquire(blocking=False)
        if next(calls) < 24:
            everyone.wait(60)
        room.release()
        return "dance"

    agent = TextAgent(ask, tries=1, concurrency=24, retries=0)
    if ladder:
        results = run_ladder(
            [agent], game="gopoo", num_players=2, games=32, panel=["easy"], workers=0
        )
        assert not results["tables"][0]["broken"]
    else:
        assert played(agent, games=32).prompts == 32


def test_a_slow_reply_holds_up_no_other_game():
    calls, others_went_on = count(), threading.Event()

    def ask(prompt):
        number = next(calls)
        if number == 20:  # more than the 12 games have at one step
            others_went_on.set()
        assert number or others_went_on.wait(60)
        return by_hash(prompt)

    assert played(TextAgent(ask, concurrency=2)).prompts > 20


def test_by_default_ask_is_called_in_the_callers_thread_and_async_works_inside_a_running_loop():
    threads = set()
    played(TextAgent(lambda prompt: threads.add(threading.current_thread()) or by_hash(prompt)))
    assert threads == {threading.current_thread()}

    async def ask(prompts):
        return ["draw"] * len(prompts)

    async def notebook_cell():
        return TextAgent(ask, batched=True).choose(gopoo_v0.Game(seed=0).view(0))

    assert asyncio.run(notebook_cell()) == 0


@pytest.mark.parametrize(
    ("language", "told"), [("en", "'dance' is no action"), ("zh", "“dance”不是")]
)
def test_a_text_agent_is_told_its_mistake_and_forfeits_at_last(language, told):
    prompts = []
    agent = TextAgent(lambda prompt: prompts.append(prompt) or "dance", language, tries=2)
    report = evaluate(agent, "easy", games=2)
    assert (report.illegal, report.prompts, report.unreadable) == (2, 4, 4)
    assert "Go Poo!" in prompts[0] and told in prompts[1].removeprefix(prompts[0])
    assert "prompts 4, unreadable replies 4" in str(report)
    with pytest.raises(ValueError, match="none of 2 replies"):
        agent.choose(gopoo_v0.Game(seed=0).view(0))


@pytest.mark.parametrize(
    ("reason", "language", "told"), [("length", "en", "cut off"), ("content_filter", "zh", "截断")]
)
def test_an_incomplete_reply_is_never_played_and_is_counted_apart(reason, language, told, tmp_path):
    def ask(prompts):
        return [
            Completion(moves_in(prompt)[0])
            if told in prompt
            else Completion(moves_in(prompt)[-1], reason)
            for prompt in prompts
        ]

    def run(ask):
        agent = TextAgent(ask, language, batched=True, transcript=tmp_path / "t.jsonl", name="m")
        return played(agent, agent, games=2)

    report, first = run(ask), TextAgent(lambda prompt: moves_in(prompt)[0])
    whole = played(first, first, games=2)
    assert report.replay(0, 0).transcript == whole.replay(0, 0).transcript
    assert (report.incomplete, report.unreadable) == (whole.prompts, 0)
    assert report.to_dict()["opponent_incomplete"] == whole.opponent_prompts > 0
    assert (str(report).count("cut off"), str(whole).count("cut off")) == (2, 0)
    assert same_games(report, run(unaskable))


def test_incomplete_replies_use_up_tries_but_an_unknown_finish_reason_is_a_failed_request():
    def ending(reason):
        return TextAgent(lambda _: Completion("draw", reason), retries=1)

    report = played(ending("length"), games=2)
    assert (report.illegal, report.incomplete, report.unreadable) == (2, 6, 0)
    with pytest.raises(ValueError, match="incomplete, with the finish reason 'length'"):
        ending("length").choose(gopoo_v0.Game(seed=0).view(0))
    with pytest.raises(AgentError, match=r"finish_reason must be one of .* not 'error'"):
        played(ending("error"))


def test_a_failed_request_is_made_again_after_longer_and_longer_waits(monkeypatch, tmp_path):
    calls = count()

    def flaky(prompt):
        if next(calls) % 5 < 3:
            raise ConnectionError("429")
        return by_hash(prompt)

    path = tmp_path / "t.jsonl"
    report = played(TextAgent(flaky, transcript=path, name="flaky"), GlobalDice(), games=4)
    assert same_games(report, played(TextAgent(by_hash), GlobalDice(), games=4))
    failures = [(line.get("attempt"), line.get("error")) for line in lines_of(path)[:4]]
    assert failures == [*((n, "ConnectionError: 429") for n in (1, 2, 3)), (None, None)]

    waits = []
    with pytest.raises(ZeroDivisionError):
        text_requests.request(lambda _: 1 / 0, "", 3, Exception, print, waits.append)
    assert waits == pytest.approx([0.001, 0.002, 0.004], rel=0.25)


@pytest.mark.parametrize("concurrency", [1, 4])
@pytest.mark.parametrize(
    ("error", "attempts"),
    [(TimeoutError("slow"), 3), (KeyError("refused"), 1), (SystemExit(0), 1)],
    ids=repr,
)
def test_a_request_that_keeps_failing_is_an_error_and_no_forfeit(error, attempts, concurrency):
    asked = []

    async def ask(prompt):
        asked.append(prompt)
        raise error

    agent = TextAgent(ask, concurrency=concurrency, retries=2, retry_on=OSError)
    with pytest.raises(AgentError, match="agent 'ask'"):
        played(agent)
    assert max(map(asked.count, asked)) == attempts


@pytest.mark.parametrize("stop", [KeyboardInterrupt, ConnectionError])
def test_an_interrupted_evaluation_pays_for_no_reply_twice(stop, tmp_path, caplog):
    paid, dice, path = [], random.Random(0), tmp_path / "new" / "t.jsonl"

    def run(budget):
        def sampling(prompt):
            if len(paid) >= budget:
                raise stop
            paid.append(prompt)
            return dice.choice(["dance", *moves_in(prompt)])

        return played(TextAgent(sampling, concurrency=4, retries=0, transcript=path, name="m"))

    with pytest.raises((KeyboardInterrupt, AgentError)):
        run(budget=30)
    with open(path, "ab") as file:  # as a kill in the middle of a write leaves it
        file.write(path.read_bytes()[:500])
    with caplog.at_level(logging.WARNING):
        report = run(budget=10**6)
    assert report.prompts == len(paid) > 50 and "Using the replies of 'm'" in caplog.text
    assert same_games(report, played(TextAgent(unaskable, transcript=path, name="m")))
    with pytest.raises(AgentError, match="was in the transcript"):
        played(TextAgent(unaskable, transcript=path, name="another model"))
    path.unlink()
    assert run(budget=10**6).prompts == len(paid) - report.prompts


def test_workers_share_a_transcript_and_the_counts_reach_the_report(tmp_path):
    path = tmp_path / "t.jsonl"
    agent = TextAgent(by_hash, concurrency=2, transcript=path, name="m")
    report = played(agent, agent, games=44, workers=2)
    assert same_games(report, played(TextAgent(by_hash), TextAgent(by_hash), games=44))
    lines = lines_of(path)
    ours = [line for line in lines if line["seat"] == line["match"]["seat"]]
    figures = report.to_dict()
    assert (figures["prompts"], figures["opponent_prompts"]) == (len(ours), len(lines) - len(ours))
    assert figures["unreadable"] == sum(line["move"] is None for line in ours) > 0
    said = [x["move"] for x in lines if (x["match"]["deal"], x["match"]["seat"]) == (21, 1)]
    made = iter(gopoo_v0.action_name(s.actions[0]) for s in report.replay(21, 1).transcript.steps)
    assert said and all(move in made for move in filter(None, said))


def saved_replies(path):
    transcript = transcript_at(path.resolve())
    transcript.catch_up()
    return [transcript.saved_reply(line) for line in lines_of(path) if "reply" in line]


def test_a_transcript_of_format_1_is_read_and_continued_in_format_2(tmp_path):
    old, path = SAMPLES / "text_transcript_format_1.jsonl", tmp_path / "t.jsonl"
    sample = lines_of(old)
    shutil.copy(old, path)
    agent = TextAgent(unaskable, transcript=path, name="sample")
    assert saved_replies(path) == [Completion(line["reply"]) for line in sample[1:]]
    assert "error" in sample[0] and pickle.loads(pickle.dumps(agent)).name == "sample"
    path.write_bytes(b"\xef\xbb\xbf" + old.read_bytes().replace(b"\n", b"\r\n"))
    played(TextAgent(lambda _: "抽牌\ud800", "zh", transcript=path, name="m"), games=2)
    newest = lines_of(SAMPLES / "text_transcript_format_2.jsonl")[-1]
    assert list(lines_of(path)[-1]) == list(newest)


def test_each_format_of_transcript_remembers_that_a_reply_was_cut_off(tmp_path):
    old, new = tmp_path / "old.jsonl", tmp_path / "new.jsonl"
    line = lines_of(SAMPLES / "text_transcript_format_1.jsonl")[-1]
    old.write_text(json.dumps(line | {"reply": "draw [cut off]"}) + "\n")
    shutil.copy(SAMPLES / "text_transcript_format_2.jsonl", new)
    assert saved_replies(old) == [Completion("draw", "length")]
    assert saved_replies(new) == [Completion("draw", "length"), Completion("draw")]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"concurrency": 0}, "concurrency must be a whole number from 1 to 256"),
        ({"retry_on": "429"}, "retry_on is an exception class"),
        ({"transcript": "t.jsonl"}, "needs name="),
        ({"transcript": ".", "name": "m"}, "folder"),
        ({"transcript": "notes.txt", "name": "m"}, "is no transcript"),
        ({"transcript": "newer.jsonl", "name": "m"}, "has version 3"),
    ],
)
def test_a_bad_setting_is_refused_at_once(settings, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").write_text("my notes")
    Path("newer.jsonl").write_text('{"format": "gopoo-transcript", "version": 3}\n')
    with pytest.raises((TypeError, ValueError), match=message):
        TextAgent(by_hash, **settings)


def test_replies_of_the_wrong_kind_are_errors():
    with pytest.raises(AgentError, match="pass batched=True"):
        played(TextAgent(lambda prompts: ["draw" for _ in prompts]))
    with pytest.raises(AgentError, match="2 prompts need a list of as many replies"):
        played(TextAgent(lambda prompts: ["draw"], concurrency=2, batched=True))


def test_a_subclass_keeps_its_own_choose():
    class Silent(TextAgent):
        def choose(self, view):
            return view.legal_actions[0]

    assert played(Silent(unaskable, concurrency=4)).prompts == 0
