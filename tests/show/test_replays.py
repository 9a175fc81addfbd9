"""The replay format, recording from each API, and the Minari export."""

import copy
import json
import random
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
from gopoo_env.show.replay_file import MAX_LINE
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
        write_replays(path, play_games([lambda *_: 1 / 0], games=3), count=3)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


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


def test_recording_refuses_other_files_and_other_envs(path):
    path.write_text("my notes\n")
    with pytest.raises(ValueError, match=r"cannot add games to .*line 1: this is no replay"):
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
    assert dataset.recover_environment().unwrapped.reset(seed=0)[0] in dataset.observation_space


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
