"""The replay format, recording from each API, and the Minari export."""

import copy
import io
import json
import os
import random
import resource
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from gopoo_env import gopoo_v0, poopyhead_v0
from gopoo_env.show import (
    Replay,
    ReplayError,
    append_replay,
    export_minari,
    play_games,
    read_replays,
    record,
    write_replays,
)
from gopoo_env.show.replays import files as replay_file
from gopoo_env.show.replays.files import MAX_LINE
from tests.support.apis import IDS, MODULES, SHORT, TABLES, erratic, every_game
from tests.support.showing import finished, positions

SAMPLE = Path(__file__).parents[1] / "samples" / "replay_format_1.jsonl"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "games.jsonl"


def read_until_damage(path):
    games = []
    with pytest.raises(ReplayError) as damage:
        games.extend(read_replays(path))
    return games, damage.value


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_a_replay_gives_back_every_position(game, players, path):
    write_replays(path, [Replay.of(finished(game, players, seed=987654321, reward="score"))])
    (replay,) = read_replays(path)
    original = positions(game, players, seed=987654321, reward="score")
    for again, table in zip(replay.positions(), original, strict=True):
        assert np.array_equal(again.state(), table.state())
        assert again.returns == table.returns
    assert replay.result == table.result()
    assert "987654321" not in path.read_text() and "seed" not in path.read_text()


def test_unfinished_truncated_and_forfeited_games_come_back(path):
    games = [poopyhead_v0.Game(seed=1, illegal_action="forfeit") for _ in "ab"]
    games[0].step(0, 0)
    games[1].step(0, 12)
    games.append(finished("gopoo", max_cycles=4))
    for game in games:
        append_replay(path, Replay.of(game, ["Ann", "小波"]))
    unfinished, forfeited, truncated = read_replays(path)
    assert unfinished.result is None and unfinished.players == ("Ann", "小波")
    assert forfeited.result.offenders == (1,) and truncated.result.truncated


def test_the_owners_seat_and_a_stand_ins_moves_come_back(path):
    append_replay(path, Replay.of(finished("poopyhead"), seat=1, bot_moves=[[4, 1], (2, 0)]))
    (replay,) = read_replays(path)
    assert (replay.seat, replay.bot_moves) == (1, ((2, 0), (4, 1)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_first_format_opens_however_an_editor_saved_it(encoding, path):
    path.write_bytes(SAMPLE.read_text().replace("\n", "\r\n\r\n").encode(encoding))
    results = [(replay.setup.spec.name, replay.result.scores) for replay in read_replays(path)]
    assert results == [("gopoo", (32, 37)), ("poopyhead", (0, 0, 2))]


def changed(**fields):
    return lambda game: game.update(fields)


def first_race(game):
    return next(step for step, seat in enumerate(game["quickest"]) if seat is not None)


@pytest.mark.parametrize(
    ("line", "edit", "cause"),
    [
        (0, changed(version=2), "version 2.*upgrade"),
        (0, changed(rules=1), "version 1 of the rules"),
        (0, changed(format="other"), "no replay"),
        (0, changed(game="chess"), "game must be one of"),
        (0, changed(players=["one"]), "players must be 2 names"),
        (0, changed(players=["a", "b"]), "was edited"),
        (0, changed(seat=2), "the seat must be"),
        (0, changed(bot_moves=[[9999, 0]]), "the step of a bot's move must be"),
        (0, changed(bot_moves=[[1]]), "a step and a seat"),
        (0, changed(deal=None), "the deal must be a list"),
        (0, changed(result=None), "by the rules the result is"),
        (0, lambda game: game.pop("actions"), "lacks 'actions'"),
        (0, lambda game: game["options"].update(deck="deck.toml"), "must be written out"),
        (0, lambda game: game["options"].update(jokers=2), "unknown option 'jokers'"),
        (0, lambda game: game["deal"].pop(), "exactly the deck"),
        (0, lambda game: game["actions"].insert(0, 20), r"step 1: seat 0 may not .*give 5"),
        (0, lambda game: game["actions"].insert(0, "draw"), "step 1: an action must be"),
        (0, lambda game: game["actions"].append(0), "had already ended"),
        (0, lambda game: game["actions"].pop(), "steps do not end it"),
        (0, lambda game: game["result"].update(scores=[99, 0]), "by the rules the result is"),
        (1, lambda game: game["deal"].pop(), "round 2, which the deal lacks"),
        (1, lambda game: game["actions"][0].pop(), "step 1: it needs 3"),
        (1, lambda game: game.pop("quickest"), "names no winner"),
        (1, lambda game: game["quickest"].__setitem__(first_race(game), 7), "quickest must be"),
    ],
)
def test_an_edit_is_reported_with_its_line_and_cause(line, edit, cause, path):
    lines = SAMPLE.read_text().splitlines()
    game = json.loads(lines[line])
    edit(game)
    path.write_text("\n".join([*lines, json.dumps(game), *lines]))
    games, damage = read_until_damage(path)
    assert len(games) == 2
    with pytest.raises(ValueError, match=f"games.jsonl, line 3: .*{cause}"):
        raise damage


def test_a_file_cut_anywhere_is_noticed(path):
    whole = SAMPLE.read_bytes()
    boundary = whole.index(b"\n")
    for size in (0, 3, 50, boundary - 1, boundary, boundary + 1, boundary + 2, len(whole) - 2):
        path.write_bytes(whole[:size])
        games, damage = read_until_damage(path)
        assert (len(games), damage.line) == ((1, 2) if size >= boundary else (0, 1))
        assert "cut off" in damage.cause or size == 0


def test_random_damage_is_never_a_crash_nor_another_game(path):
    rng, whole, good = random.Random(0), SAMPLE.read_bytes(), list(read_replays(SAMPLE))
    for _ in range(100):
        data = bytearray(whole)
        data[rng.randrange(len(data))] = rng.choice(b'0123456789[]{}",-e\xff\x00')
        path.write_bytes(data)
        games = []
        try:
            games.extend(read_replays(path))
        except ReplayError as damage:
            assert damage.line >= len(games)
        assert games == good[: len(games)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("x" * (MAX_LINE + 5), "line is over"), ("[" * 10**5, "no replay")],
    ids="ab",
)
def test_monstrous_lines_are_refused(text, cause, path):
    path.write_text(text)
    assert cause in read_until_damage(path)[1].cause


def test_a_failure_while_writing_keeps_the_old_file(path):
    path.write_text("old")
    with pytest.raises(ValueError, match="ZeroDivisionError"):
        write_replays(path, play_games([lambda *_: 1 / 0], games=3), count=3, force=True)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_a_wrong_count_is_refused(path):
    with pytest.raises(ValueError, match="count is 3, but there were 2"):
        write_replays(path, read_replays(SAMPLE), count=3)
    assert not path.exists()


def test_adding_a_game_never_hides_damage(path):
    game, whole = next(read_replays(SAMPLE)), SAMPLE.read_bytes()
    first_line = whole[: whole.index(b"\n") + 1]
    for damaged, cause in ((first_line, "cut off"), (whole.decode().encode("utf-16"), "UTF-8")):
        path.write_bytes(damaged)
        for add in (lambda: append_replay(path, game), lambda: record(gopoo_v0.env(), path)):
            with pytest.raises(ValueError, match=cause):
                add()
        assert path.read_bytes() == damaged
    path.write_bytes(whole[:-50])
    append_replay(path, game)
    assert read_until_damage(path)[1].line == 2
    assert path.read_text().splitlines(keepends=True)[2] == game.to_line()


def test_writers_share_a_file_where_appends_seek_and_then_write(path, monkeypatch):
    class AsOnWindows(io.FileIO):
        def write(self, data):
            self.seek(0, os.SEEK_END)
            time.sleep(0.002)
            return super().write(data)

    path.touch()
    monkeypatch.setattr(replay_file, "APPENDS_ARE_ATOMIC", False)
    with monkeypatch.context() as patch, ThreadPoolExecutor(4) as writers:
        game = next(read_replays(SAMPLE))
        patch.setattr(replay_file, "open", lambda to, *_, **__: AsOnWindows(to, "r+"), False)
        list(writers.map(append_replay, [path] * 12, [game] * 12))
    assert list(read_replays(path)) == [game] * 12


def test_links_and_pipes_are_written_through(path, tmp_path):
    link, pipe, games = tmp_path / "link", tmp_path / "pipe", list(read_replays(SAMPLE))
    link.symlink_to(path)
    write_replays(link, games)
    append_replay(link, games[0])
    assert link.is_symlink() and len(list(read_replays(path))) == 3

    os.mkfifo(pipe)
    with ThreadPoolExecutor(1) as reader:
        received = reader.submit(lambda: list(read_replays(pipe)))
        write_replays(pipe, games)
        assert received.result() == games
        received = reader.submit(lambda: list(islice(read_replays(pipe), 2)))
        env = record(gopoo_v0.env(**SHORT["gopoo"]), pipe)
        play_aec(env), play_aec(env)
        assert received.result() == [Replay.of(env.game)] * 2
    assert pipe.is_fifo()


def test_agents_sit_in_order_and_a_game_does_not_depend_on_how_many_follow():
    few, many = (
        list(play_games([erratic, "easy"], games=count, num_players=3, **SHORT["gopoo"]))
        for count in (2, 66)
    )
    assert few == many[:2] and few[0].players == ("erratic", "easy", "easy")
    assert len({tuple(replay.transcript.deal) for replay in many}) == 66


def play_aec(env):
    env.reset(seed=3)
    for _ in env.agent_iter():
        observation, _, *over, _ = env.last()
        env.step(None if any(over) else erratic(**observation))


@every_game
def test_an_aec_env_records_and_its_copies_do_not(game, path):
    env = record(MODULES[game].env(**SHORT[game]), path)
    play_aec(env)
    play_aec(copy.deepcopy(env))
    assert list(read_replays(path)) == [Replay.of(env.game)]


def test_a_parallel_env_records(path):
    env = record(poopyhead_v0.parallel_env(rounds=2), path)
    seen, _ = env.reset(seed=0)
    while env.agents:
        seen, *_ = env.step({agent: erratic(**seen[agent]) for agent in env.agents})
    assert list(read_replays(path)) == [Replay.of(env.game)]


@every_game
@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_gymnasiums_envs_record(game, mode, path):
    env = gymnasium.make_vec(IDS[game], 3, mode, opponents="easy", seat=1, **SHORT[game])
    _, info = record(env, path).reset(seed=0)
    rewards = []
    while len(rewards) < 5:
        _, reward, over, _, info = env.step(info["action_mask"].argmax(axis=1))
        rewards += reward[over].tolist()
    replays = list(read_replays(path))
    assert [replay.final().returns[1] for replay in replays] == rewards
    assert replays[0].players == ("easy", "learner")


def steps_of(path):
    """Of each recorded game, which must be unfinished."""
    replays = list(read_replays(path)) if path.exists() else []
    assert all(replay.result is None for replay in replays)
    return [len(replay.transcript.steps) for replay in replays]


def test_a_game_that_a_time_limit_ends_is_recorded_once_and_at_once(path):
    env = record(gymnasium.make("Poopyhead-v0", max_episode_steps=2), path)
    envs = record(gymnasium.make_vec("Poopyhead-v0", 3, max_episode_steps=1), path)
    env.reset(seed=0), env.step(0), env.step(0)
    assert steps_of(path) == [2] and env.spec.max_episode_steps == 2
    envs.reset(seed=0), envs.step([0, 0, 0])
    assert steps_of(path) == [2, 1, 1, 1]
    env.reset(), env.close(), envs.step([0, 0, 0]), envs.reset(), envs.close()
    assert steps_of(path) == [2, 1, 1, 1]


@pytest.mark.parametrize(
    ("make", "action", "saves_at_close"),
    [
        (lambda: gymnasium.make("Poopyhead-v0"), 0, True),
        (poopyhead_v0.parallel_env, {"player_0": 0, "player_1": 0}, True),
        (lambda: gymnasium.make_vec("Poopyhead-v0", 1), [0], False),
        (lambda: poopyhead_v0.batch_env(1), [[0, 0]], False),
    ],
)
def test_a_game_that_is_abandoned_is_recorded_if_it_has_moves(make, action, saves_at_close, path):
    env = record(make(), path)
    env.reset(seed=0), env.reset(seed=1), env.step(action), env.step(action)
    assert steps_of(path) == []
    env.reset(seed=2), env.step(action)
    assert steps_of(path) == [2]
    env.close(), env.close()
    assert steps_of(path) == [2] + [1] * saves_at_close


@pytest.mark.needs("stable_baselines3")
def test_the_sb3_env_records(path):
    from gopoo_env.sb3 import make_vec_env

    env = record(make_vec_env("GoPoo-v0", 2, seed=0, **SHORT["gopoo"]), path)
    env.reset()
    ended = sum(env.step(env.action_masks().argmax(axis=1))[2].sum() for _ in range(40))
    assert len(list(read_replays(path))) == ended > 0


@every_game
def test_a_batch_records(game, path):
    batch = record(MODULES[game].batch_env(3, seed=0, **SHORT[game]), path)
    batch.reset()
    scores = []
    while len(scores) < 7:
        step = batch.step(batch.bot_actions("normal"))
        scores += map(tuple, step.scores[step.terminated].tolist())
    assert [replay.result.scores for replay in read_replays(path)] == scores


@every_game
def test_a_recorded_batch_gives_the_events_of_a_plain_one(game, path):
    plain, batch = (MODULES[game].batch_env(3, seed=0, events=True, **SHORT[game]) for _ in "ab")
    batch = record(batch, path)
    plain.reset(), batch.reset()
    while not path.exists():
        actions = plain.bot_actions("normal")
        plain.step(actions), batch.step(actions)
        np.testing.assert_equal(batch.events(), plain.events())
    assert next(read_replays(path)).result


def test_recording_refuses_other_files_and_other_envs(path):
    path.write_text("my notes\n")
    with pytest.raises(ValueError, match=r"cannot add games to .*no replay"):
        record(gopoo_v0.env(), path)
    assert path.read_text() == "my notes\n"
    with pytest.raises(TypeError, match="cannot record a CartPoleEnv"):
        record(gymnasium.make("CartPole-v1"), path)


@pytest.fixture
def minari(monkeypatch, tmp_path):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    return pytest.importorskip("minari")


@every_game
@pytest.mark.parametrize(
    "options", [{"reward": "win"}, {"reward": "score"}, {"max_cycles": 5}], ids=str
)
def test_minari_loads_what_the_gymnasium_api_gave(game, options, minari, path):
    env = gymnasium.make(IDS[game], num_players=3, opponents="normal", **SHORT[game] | options)
    record(env, path)
    lived = []
    for seed in range(3):
        observation, info = env.reset(seed=seed)
        seen, steps = [(observation, info["action_mask"])], []
        while not steps or not any(steps[-1][2:]):
            action = erratic(*seen[-1])
            observation, *outcome, info = env.step(action)
            seen.append((observation, info["action_mask"]))
            steps.append((action, *outcome))
        lived.append((*zip(*seen, strict=True), *zip(*steps, strict=True)))
    export_minari(read_replays(path), "cards/learner-v0", player="learner")
    dataset = minari.load_dataset("cards/learner-v0")
    for episode, columns in zip(dataset.iterate_episodes(), lived, strict=True):
        stored = episode.observations, episode.infos["action_mask"], episode.actions
        stored += episode.rewards, episode.terminations, episode.truncations
        for column, expected in zip(stored, columns, strict=True):
            np.testing.assert_array_equal(column, expected)
    recovered = dataset.recover_environment()
    assert recovered.spec.kwargs["opponents"] == ["normal"] * 2
    assert np.array_equal(recovered.reset(seed=2)[0], lived[-1][0][0])


def test_a_data_set_against_unknown_or_mixed_opponents_asks_for_them(minari):
    games = list(play_games(["smart", "easy"], games=1, **SHORT["gopoo"]))
    mixed = export_minari(games, "mixed-v0")
    unknown = export_minari([replace(games[0], players=("Ann", "smart"))], "old-v0", player="Ann")
    for dataset in (mixed, unknown):
        with pytest.raises(ValueError, match="pass opponents"):
            dataset.recover_environment()
        assert dataset.recover_environment(opponents="easy").reset()[0] in dataset.observation_space


def test_an_export_that_fails_leaves_no_data_set_and_spares_an_old_one(minari):
    games = list(read_replays(SAMPLE))
    with pytest.raises(ValueError, match="game 2 differs"):
        export_minari(games, "mixed-v0")
    assert export_minari(games[1:], "mixed-v0").total_episodes == 3
    with pytest.raises(ValueError, match="already exists"):
        export_minari(games[:1], "mixed-v0")
    with pytest.raises(ValueError, match="named like"):
        export_minari(games[:1], "../mixed-v0")
    assert minari.load_dataset("mixed-v0").total_episodes == 3


def test_a_players_data_set_holds_no_move_of_a_stand_in(minari):
    games = list(play_games(["smart", "easy"], games=3, **SHORT["gopoo"]))
    games[0] = replace(games[0], bot_moves=((0, 0),))
    with pytest.warns(UserWarning, match="left out 1 of smart's games"):
        assert export_minari(games, "own-v0", player="smart").total_episodes == 2


def test_an_export_that_is_killed_or_runs_out_of_room_leaves_no_data_set(minari, path, tmp_path):
    write_replays(path, play_games(["smart"], games=200))
    export = [sys.executable, "-m", "gopoo_env", "export", path, "cards/smart-v0"]
    with subprocess.Popen(export) as killed:
        while not any(file.stat().st_size > 10**5 for file in tmp_path.rglob("*.hdf5")):
            assert killed.poll() is None
            time.sleep(0.02)
        killed.kill()
    assert not minari.list_local_datasets()

    def quota():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))

    failed = subprocess.run(export, preexec_fn=quota, capture_output=True, text=True)
    assert failed.returncode == 2 and failed.stderr.count("\n") == 1
    assert "cannot write the data set" in failed.stderr and not list(tmp_path.rglob("*.hdf5"))
