"""A review's page, in headless Chromium."""

from dataclasses import replace

import pytest

from gopoo_env.render.templates import read_asset
from gopoo_env.show import play_games, review_games
from tests.support.pages import chromium, opened, phone  # noqa: F401

# ruff: noqa: F811

playwright = pytest.importorskip("playwright.sync_api")

NAMES = ("</script><img id=x src=x>", "<!--<b id=x>" + "W" * 100)
FITS = "document.documentElement.scrollWidth <= 320 && !document.querySelector('#x')"
# A card's colour is on its corner in Go Poo!, and all over it in Poopyhead.
COLOURS = """cards => Object.fromEntries(cards.map(card =>
    [card.className, getComputedStyle(card.querySelector(".corner") ?? card).backgroundColor]))"""
SMALLEST_CONTROL = """Math.min(...[...document.querySelectorAll("button, select")]
    .flatMap(control => [control.offsetWidth, control.offsetHeight]))"""


@pytest.fixture(scope="module")
def reviews(tmp_path_factory):
    """By game, a review and its page."""
    folder = tmp_path_factory.mktemp("reviews")
    replays = play_games(["random", "smart"], games=2, max_cycles=20)
    by_game = {
        "gopoo": review_games([replace(replay, players=NAMES) for replay in replays], samples=4),
        "poopyhead": review_games(play_games(["random", "smart"], "poopyhead", rounds=1)),
    }
    for game, review in by_game.items():
        review.write_html(folder / f"{game}.html")
    return {game: (review, folder / f"{game}.html") for game, review in by_game.items()}


def step_of(page):
    return int(page.inner_text("#step").split()[1])


def test_keys_step_through_a_game_as_the_seat_or_a_spectator(chromium, reviews):
    review, path = reviews["poopyhead"]
    (game,) = review.games
    first = next(decision for decision in game.decisions if decision.grade and decision.step)
    with opened(chromium, path) as page:
        (worst,) = game.worst(1)
        verdict = page.inner_text(".verdict")
        assert step_of(page) == worst.step and "How sure? Certain" in verdict
        assert f"by {100 * worst.loss:.1f} percentage points" in verdict
        page.keyboard.press("Home")
        assert "Exact" in page.inner_text(".chances") and page.locator(".cards .tile").count() == 12
        page.keyboard.press("s")
        assert page.locator(".cards .tile").count() == 24
        last = len(game.replay.transcript.steps)
        for key, step in (
            ("End", last),
            ("ArrowRight", last),
            ("ArrowLeft", last - 1),
            ("Home", 0),
        ):
            page.keyboard.press(key)
            assert step_of(page) == step
        page.keyboard.press("ArrowDown")
        assert step_of(page) == first.step and first.grade in page.inner_text("h2").lower()
        page.click(".list .row")
        assert step_of(page) == game.worst(1)[0].step
        page.click("#every")
        assert page.locator(".list .row").count() == len(game.decisions)


def test_cards_have_the_colours_of_the_rooms(chromium, reviews):
    with opened(chromium, reviews["poopyhead"][1]) as page:
        page.keyboard.press("Home")
        shown = page.eval_on_selector_all(".cards [role=img]", COLOURS)
        page.goto("about:blank")
        page.set_content(reviews["gopoo"][0].to_html())
        page.click(".row")
        page.click("#view")
        shown |= page.eval_on_selector_all(".cards [role=img]", COLOURS)
        page.goto("about:blank")  # The same cards, with only the rooms' style sheets.
        corners = {classes: '<b class="corner"></b>' * ("card" in classes) for classes in shown}
        page.set_content("".join(f'<p class="{c}">{inner}</p>' for c, inner in corners.items()))
        for sheet in ("page", "games/gopoo", "games/poopyhead"):
            page.add_style_tag(content=read_asset(f"web/static/{sheet}.css"))
        assert shown == page.eval_on_selector_all("p", COLOURS) and len(set(shown.values())) >= 7


def test_touch_works_on_a_phone_and_names_stay_text(chromium, reviews):
    review, path = reviews["gopoo"]
    worst = review.to_dict()["worst_moves"][0]
    with opened(chromium, path, **phone(320)) as page:
        page.tap("summary")
        assert NAMES[0] in page.inner_text("h1") and page.evaluate(FITS)
        margin = f"±\xa0{100 * worst['margin']:.1f}"
        assert margin in page.inner_text(".row")
        page.tap(".row")
        verdict = page.inner_text(".verdict")
        assert all(text in verdict for text in (worst["move"], worst["best_move"], "How sure?"))
        assert f"about {100 * worst['loss']:.1f} percentage points" in verdict
        assert f"{100 * (worst['loss'] + worst['margin']):.1f}" in page.inner_text(".certainty")
        box = page.locator(".verdict").bounding_box()
        assert box["y"] + box["height"] < page.locator("nav").bounding_box()["y"]  # no scrolling
        assert page.evaluate(SMALLEST_CONTROL) >= 44 and "Next" in page.inner_text("#later")
        assert step_of(page) == worst["step"] and page.evaluate(FITS)
        page.tap(".graph", position={"x": 1, "y": 5})
        page.tap("#forward")
        assert step_of(page) == 1
        assert page.locator(".back").count()
        page.tap("#view")
        playwright.expect(page.locator(".back")).to_have_count(0)
        # The swipe comes last: a tap just after one only stops the fling.
        page.evaluate("scrollTo(0, 0)")
        finger = page.context.new_cdp_session(page)
        y = page.locator(".position").bounding_box()["y"]
        for kind, places in (("Start", [240]), ("Move", [170]), ("Move", [100]), ("End", [])):
            points = [{"x": x, "y": y + 90} for x in places]
            finger.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        playwright.expect(page.locator("#step")).to_contain_text("Step 2 ")
        page.go_back()
        assert "estimates" in page.inner_text(".summary")
