"""What a seat is shown, as text, picture or terminal table, is the same whatever is hidden."""

import random

import pytest

from gopoo_env import gopoo_v0, poopyhead_v0
from gopoo_env.envs.rendering import Renderer
from gopoo_env.games.scene import Scene
from gopoo_env.games.text.wording import Words
from gopoo_env.show.terminal.screen import Screen
from tests.support.apis import brisk
from tests.support.showing import dealt
from tests.support.twins import first_round, hands_reshuffled, with_secrets_moved, witnessed

pytest.importorskip("PIL")


@pytest.fixture
def shown(capsys):
    def everything(game, viewer):
        scene = Scene.of_game(game, viewer)
        screen = Screen(Words.for_scene(scene))
        screen.events(scene.history)
        screen.table(scene)
        view = "spectator" if viewer is None else viewer
        return [
            capsys.readouterr().out,
            Renderer("ansi", view, "zh").render(game, 0),
            Renderer("rgb_array", view).render(game, 0).tobytes(),
        ]

    return everything


def differ_throughout(one, two):
    return all(a != b for a, b in zip(one, two, strict=True))


@pytest.mark.parametrize("players", [2, 3, 4])
def test_go_poo_in_every_phase(players, shown):
    rng, phases = random.Random(players), set()
    for seed in range(40):
        seat, deal = seed % players, gopoo_v0.Game(seed=seed).transcript().deal
        game = gopoo_v0.Game(players, deal=deal)
        twin = gopoo_v0.Game(players, deal=with_secrets_moved(deal, seat, rng))
        while not game.done and witnessed(game, seat) == witnessed(twin, seat):
            (mover,) = game.to_move
            legal = game.legal_actions(mover)
            phase = mover == seat, 0 in legal, len(game.history(seat)) > 10
            if phase not in phases and Scene.of_game(game).hands != Scene.of_game(twin).hands:
                phases.add(phase)
                assert shown(game, seat) == shown(twin, seat)
                assert differ_throughout(shown(game, None), shown(twin, None))
            action = brisk(legal, rng)
            if action not in twin.legal_actions(mover):
                break
            game.step(action)
            twin.step(action)
    assert len(phases) == 8, "acting or watching, in a turn or an answer, early or late"


def test_a_score_of_zero_hides_how_much_diarrhea_was_held(shown):
    people = "person-1 person-1 person-1 person-1"
    game, twin = (
        dealt(
            f"{people} size-1", f"{people} diarrhea-{a}", f"{people} diarrhea-{b}", toilet="size-1"
        )
        for a, b in ((2, 5), (5, 2))
    )
    game.step(0)
    twin.step(0)
    assert game.done
    assert shown(game, 0) == shown(twin, 0)
    assert differ_throughout(shown(game, 1), shown(twin, 1))


@pytest.mark.parametrize("players", [3, 4])
def test_poopyheads_hands_and_lost_races(players, shown):
    rng, compared = random.Random(players), 0
    for seed in range(40):
        hands = first_round(players, seed)
        game = poopyhead_v0.Game(players, deal=[hands])
        twin = poopyhead_v0.Game(players, deal=[hands_reshuffled(hands, 0, rng)])
        racers = [
            s
            for s in range(1, players)
            if 1 in game.legal_actions(s) and 1 in twin.legal_actions(s)
        ]
        if (
            len(racers) < 2
            or compared == 2
            or Scene.of_game(game).hands == Scene.of_game(twin).hands
        ):
            continue
        game.step(*[int(seat in racers) for seat in range(players)], quickest=racers[0])
        twin.step(*[int(seat == racers[0]) for seat in range(players)])
        assert shown(game, 0) == shown(twin, 0)
        assert differ_throughout(shown(game, None), shown(twin, None))
        compared += 1
    assert compared == 2
