"""Text for people and language models."""

import re
from string import Formatter

import pytest

from gopoo_env import gopoo_v0, poopyhead_v0
from gopoo_env.games import set_up
from gopoo_env.games.scene import Scene
from gopoo_env.games.text.wording import LANGUAGES, Words
from tests.support.apis import MODULES, SHORT, TABLES, every_game
from tests.support.showing import dealt, finished, positions

STORY = "person-3 size-5 color-2 consistency-4 smell-1"
PEOPLE = "person-1 person-1 person-1 person-1"


@every_game
def test_both_languages_fill_in_the_same_blanks_and_cards_have_their_own_names(game):
    setup = set_up(game)
    for key, pair in Words.for_setup(setup).phrases.items():
        english, chinese = ({name for _, name, *_ in Formatter().parse(t) if name} for t in pair)
        assert english == chinese, key
    for language in LANGUAGES:
        names = set(map(Words.for_setup(setup, language).card_name, setup.spec.card_names))
        assert len(names) == len(setup.spec.card_names)


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_every_event_is_told_and_chinese_has_no_english_in_it(game, players):
    table = finished(game, players)
    for viewer in (0, None):
        scene = Scene.of_game(table, viewer)
        words = Words.for_scene(scene, "zh")
        text = words.describe(scene) + words.rules() + "".join(map(words.event, scene.history))
        assert set(re.findall("[A-Za-z]{2,}", text)) <= {"Go", "Poo"}


def test_a_story_is_announced_as_a_sentence():
    view = dealt(STORY, f"{PEOPLE} size-1", toilet="size-1").view(1)
    assert (
        'Player 0 told a story for 15 points: "Pirate Pip did a moon-sized, frog green, '
        'bouncy poo that smelled like old socks!"'
    ) in view.text()
    assert "海盗皮皮拉了一坨月亮大、青蛙绿、蹦蹦跳的便便，闻起来像旧袜子！" in view.text("zh")


def test_poopyhead_makes_its_calls():
    scene = Scene.of_game(finished("poopyhead", 3, rounds=20))
    told = "\n".join(Words.for_scene(scene).tell(scene.history))
    calls = ("Three, two, one, Fart", "Toilet", "Poop", "Paper", "Wash", "Done", "No more possible")
    assert [call for call in calls if f'"{call}!"' not in told] == []


def test_the_score_is_summed_as_far_as_each_seat_can_tell():
    game = dealt(STORY, f"{PEOPLE} diarrhea-5", toilet="diarrhea-2 size-1 diarrhea-3")
    while not game.done:
        game.step(0)
    own, other = game.view(0).text(), game.view(1).text()
    assert "You: 15 (stories) - 3 - 2 (in hand) = 10" in own
    assert "Player 1: 0 (stories) - ? (in hand) = 0 (never below 0)" in own
    assert "Player 0: 15 (stories) - 5 (in hand) = 10" in other
    assert "You: 0 (stories) - 5 (in hand) = 0 (never below 0)" in other


def test_the_sums_of_real_games_add_up():
    for seed in range(10):
        scene = Scene.of_game(finished("gopoo", 3, seed))
        for seat, score in enumerate(scene.result.scores):
            terms, shown = Words.for_scene(scene).score_sum(scene, seat).split(" = ")
            numbers = [int(term) for term in re.findall(r"-?\d+", terms.replace("- ", "-"))]
            assert max(sum(numbers), 0) == score == int(shown.split()[0])


def test_the_rules_follow_the_options():
    usual = gopoo_v0.Game().view(0).rules()
    other = gopoo_v0.Game(4, repeat_asks=True, ending="play_on").view(0).rules()
    assert "63 cards" in usual and "only once" in usual and "you pass" not in usual
    assert "4 players" in other and "only once" not in other and "you pass" in other


def test_envs_speak_the_chosen_language_and_refuse_others():
    env = poopyhead_v0.env(render_mode="ansi", render_language="zh", render_view="spectator")
    env.reset(seed=0)
    assert env.render().count("手牌：") == 2
    with pytest.raises(ValueError, match="language must be one of 'en', 'zh', not 'fr'"):
        gopoo_v0.env(render_language="fr")


@every_game
def test_parse_action_forgives_case_spacing_and_punctuation(game):
    module = MODULES[game]
    for action, name in enumerate(module.Game.spec.action_names):
        plain = re.sub("[+-]", " ", name)
        for text in (name, f' "{name.upper()}!"\n', plain, plain.replace(" ", ""), f"**{name}.**"):
            assert module.parse_action(text) == action, text


@pytest.mark.parametrize(
    ("module", "text", "name"),
    [
        (gopoo_v0, "Ask + 2, colour", "ask +2 for color"),
        (gopoo_v0, "I think I will give 3.", "give 3"),
        (gopoo_v0, "ＤＲＡＷ", "draw"),
        (poopyhead_v0, "orange toilet", "play toilet-orange"),
    ],
)
def test_parse_action_reads_looser_wording(module, text, name):
    assert module.action_name(module.parse_action(text)) == name


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ask for size", "ambiguous"),
        ("give 1 or attack 2", "ambiguous"),
        ("give 12", "no action"),
        ("don't draw", "no action"),
        ("it is better than a draw", "no action"),
        ("draw or ask for size", "no action"),
        ("draw and attack", "no action"),
        ("avoid attack 2", "no action"),
        ("If he refuses, draw", "no action"),
        ("give 3.5", "no action"),
        ("withdraw", "no action"),
        ("3", "no action"),
        ("", "no action"),
        ("draw " * 5000, "at most 10,000"),
        (None, "must be text"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_parse_action_refuses_what_is_unclear(text, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        gopoo_v0.parse_action(text)


@every_game
def test_a_view_reads_back_each_move_as_its_text_lists_it(game):
    for table in positions(game, 3, **SHORT[game]):
        for seat in table.to_move[:1]:
            view = table.view(seat)
            for language in LANGUAGES:
                lines = view.text(language).splitlines()[-len(view.legal_actions) :]
                for action, line in zip(view.legal_actions, lines, strict=True):
                    for text in (line, *line.split(": ", 1)):
                        assert view.parse_action(text) == action, text


@pytest.mark.parametrize("text", ["no", "no press", "不", "不按放屁垫", "别等一等", "比等一等更好"])
def test_a_negation_is_not_taken_for_a_part_of_the_call(text):
    table = next(t for t in positions("poopyhead") if t.legal_actions(0) == [0, 13])
    assert (
        table.view(0).parse_action("no more possible") == table.view(0).parse_action("出不了") == 13
    )
    with pytest.raises(ValueError, match="no action"):
        table.view(0).parse_action(text)


def test_a_view_refuses_illegal_moves_and_a_number_that_could_be_either_seat():
    game = gopoo_v0.Game(3, seed=0)
    game.step(0)
    game.step(0)
    view = game.view(2)
    assert view.parse_action("ask +1 size") == view.parse_action("ask player 0 size") == 2
    with pytest.raises(ValueError, match="ambiguous"):
        view.parse_action("ask 1 for size")
    with pytest.raises(ValueError, match="not legal now; the choices are draw, "):
        view.parse_action("give 3")
    with pytest.raises(ValueError, match="not to move"):
        game.view(0).parse_action("draw")
