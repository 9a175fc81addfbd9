"""Deck files as people really save them."""

import pytest

from gopoo_env import gopoo_v0
from tests.support.apis import deck_of

CLEAN = """\
# A deck of my own
person = [4, 3, 2, 1, 0]
size = [3, 3, 2, 1, 1]
color = [2, 3, 2, 1, 2]
consistency = [1, 3, 2, 1, 3]
smell = [0, 0, 0, 0, 0]
diarrhea = [0, 4, 3, 2, 1]
"""
DECK = deck_of(
    *[(4, 3, 2, 1, 0), (3, 3, 2, 1, 1), (2, 3, 2, 1, 2), (1, 3, 2, 1, 3)],
    *[(0, 0, 0, 0, 0), (0, 4, 3, 2, 1)],
)
AS_SAVED = {
    "clean": CLEAN.encode(),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "no last newline": CLEAN.strip().encode(),
    "upper case": CLEAN.upper().encode(),
    "title case": CLEAN.title().encode(),
    "British": CLEAN.replace("color", "Colour").replace("diarrhea", "diarrhoea").encode(),
    "stray spaces": CLEAN.replace("\n", " \t\n\n  ").replace("size", '" size "').encode(),
    "no-break spaces": CLEAN.replace(" ", "\u00a0").encode(),
    "full-width commas": CLEAN.replace(", ", "\uff0c").encode(),
    "another order": "\n".join(CLEAN.splitlines()[::-1]).encode(),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_deck_file_reads_like_a_clean_one(form, tmp_path):
    path = tmp_path / "my deck.toml"
    path.write_bytes(AS_SAVED[form])
    assert gopoo_v0.Game(deck=path).options["deck"] == DECK
    assert gopoo_v0.Game(deck=str(path)).options["deck"] == DECK


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("size", "sise", "unknown category 'sise'; use person, size, "),
        ("size = [3, 3, 2, 1, 1]", "", "lacks size"),
        ("size", "colour", "lists 'color' twice"),
        ("size", "color", "near 'color = "),
        ("[3, 3, 2, 1, 1]", "[3, 3, 2, 1]", "'size' needs 5 numbers"),
        ("[3, 3, 2, 1, 1]", "10", "'size' must be a list"),
        ("[3, 3, 2, 1, 1]", "[3, 3, 2, 1, -1]", "in 'size' must be a whole number from 0"),
        ("[3, 3, 2, 1, 1]", "[3, 3, 2, 1, 1.5]", "in 'size' must be a whole number"),
        ("[3, 3, 2, 1, 1]", "[3, 3, 2, 1, true]", "in 'size' must be a whole number"),
        ("[3, 3, 2, 1, 1]", "[3 3 2 1 1]", "near 'size = "),
        ("size =", "size:", "near 'size: "),
        ("[3, 3, 2, 1, 1]", "[3, 3, 2, 1, 100]", "the limit is 120"),
        ("[0, 4, 3", "[1, 4, 3", "'diarrhea' must start with 0"),
        ("[3, 3, 2, 1, 1]", "[" * 5000, "in the deck file|not TOML"),
        ("# A", "#" * 70_000, "larger than the limit of 65,536 bytes"),
    ],
    ids=lambda text: text[:24],
)
def test_a_mistake_is_reported_with_its_file_and_key(old, new, message, tmp_path):
    path = tmp_path / "deck.toml"
    path.write_text(CLEAN.replace(old, new))
    with pytest.raises(ValueError, match=message) as refusal:
        gopoo_v0.Game(deck=path)
    assert str(path) in str(refusal.value)


def test_what_is_no_text_file_is_refused(tmp_path):
    (tmp_path / "picture.toml").write_bytes(b"\x89PNG\r\n")
    with pytest.raises(ValueError, match="not UTF-8 text"):
        gopoo_v0.Game(deck=tmp_path / "picture.toml")
    with pytest.raises(ValueError, match="no such file"):
        gopoo_v0.Game(deck=tmp_path)


def test_an_env_keeps_the_deck_that_it_read_and_a_new_env_reads_the_file_again(tmp_path):
    path = tmp_path / "deck.toml"
    path.write_text(CLEAN)
    env = gopoo_v0.env(deck=path)
    path.write_text(CLEAN.replace("[4,", "[9,"))
    env.reset()
    assert env.game.options["deck"] == DECK
    assert gopoo_v0.Game(deck=path).options["deck"]["person"][0] == 9


def test_a_deal_may_be_spelled_as_a_deck_file_may():
    deal = gopoo_v0.Game(seed=0).transcript().deal
    typed = [f" {card.replace('color', 'colour').upper()} " for card in deal]
    assert gopoo_v0.Game(deal=typed).transcript().deal == deal
