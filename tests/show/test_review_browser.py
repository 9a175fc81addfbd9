"""A review's page, in headless Chromium. `.ci/steps/browser` installs what this needs."""

from contextlib import contextmanager
from dataclasses import replace

import pytest

from gopoo_env.show import play_games, review_games
from tests.support.chromium import CHROMIUM, FLAGS

playwright = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH, or $CHROMIUM")

PHONE = {"viewport": {"width": 390, "height": 664}, "has_touch": True, "is_mobile": True}
NAMES = ("</script><img id=x src=x>", "<!--<b id=x>" + "W" * 100)
FITS = "document.documentElement.scrollWidth <= 390 && !document.querySelector('#x')"


@contextmanager
def opened(review, folder, **device):
    """A script error or any request fails."""
    review.write_html(path := folder / "review.html")
    faults = []
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        page = chromium.new_page(**device)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("request", lambda r: r.url.startswith(path.as_uri()) or faults.append(r.url))
        page.goto(path.as_uri())
        yield page
        chromium.close()
    assert not faults


def step_of(page):
    return int(page.inner_text("#step").split()[1])


def test_keys_step_through_a_game_as_the_seat_or_a_spectator(tmp_path):
    review = review_games(play_games(["random", "smart"], "poopyhead", rounds=1))
    (game,) = review.games
    first = next(decision for decision in game.decisions if decision.grade and decision.step)
    with opened(review, tmp_path) as page:
        assert "Exact" in page.inner_text(".chances") and page.locator(".hand .card").count() == 12
        page.keyboard.press("s")
        assert page.locator(".hand .card").count() == 24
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
        assert step_of(page) == first.step and f"{first.loss:.1%}" in page.inner_text(".verdict")
        page.click(".list .row")
        assert step_of(page) == game.worst(1)[0].step
        page.click("#every")
        assert page.locator(".list .row").count() == len(game.decisions)


def test_touch_works_on_a_phone_and_names_stay_text(tmp_path):
    replays = play_games(["random", "smart"], games=2, max_cycles=20)
    review = review_games([replace(replay, players=NAMES) for replay in replays], samples=4)
    worst = review.to_dict()["worst_moves"][0]
    with opened(review, tmp_path, **PHONE) as page:
        assert NAMES[0] in page.inner_text("h1") and page.evaluate(FITS)
        margin = f"±\xa0{100 * worst['margin']:.1f}"
        assert margin in page.inner_text(".row")
        page.tap(".row")
        assert margin in page.inner_text(".verdict")
        assert step_of(page) == worst["step"] and page.evaluate(FITS)
        graph = page.locator(".graph").bounding_box()
        page.touchscreen.tap(graph["x"] + 1, graph["y"] + 5)
        page.tap("#forward")
        assert step_of(page) == 1
        assert page.locator(".back").count()
        page.tap("#view")
        playwright.expect(page.locator(".back")).to_have_count(0)
        # The swipe comes last: a tap just after one only stops the fling.
        finger, y = page.context.new_cdp_session(page), page.locator(".table").bounding_box()["y"]
        for kind, places in (("Start", [240]), ("Move", [170]), ("Move", [100]), ("End", [])):
            points = [{"x": x, "y": y + 90} for x in places]
            finger.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        playwright.expect(page.locator("#step")).to_contain_text("Step 2 ")
        page.go_back()
        assert "estimates" in page.inner_text(".summary")
