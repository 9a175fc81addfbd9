"""What a review's page says of one decision."""

import pytest

from gopoo_env.show.review.explanations import explain

MOVE = {"action": 0, "best": 1, "loss": 0.0, "margin": None, "grade": None, "by_bot": False}


@pytest.mark.parametrize(
    ("move", "exact", "alternative", "phrases"),
    [
        ({"loss": 0.25, "grade": "blunder"}, True, "Better", ["Blunder", "by 25.0", "Certain"]),
        ({"loss": 0.01}, True, "Better", ["A small loss", "by 1.0"]),
        ({"best": 0}, True, None, ["The best move", "No move was better"]),
        ({"best": 0, "margin": 0.0}, False, None, ["The judge's choice", "cannot fault"]),
        (
            {"loss": 0.08, "margin": 0.02, "grade": "mistake"},
            False,
            "Better",
            ["Mistake", "by about 8.0", "95% sure that it cost 6.0 to 10.0"],
        ),
        (
            {"loss": 0.03, "margin": 0.05},
            False,
            "Judge's choice",
            ["No clear mistake", "Not sure", "gained up to 2.0", "cost up to 8.0"],
        ),
        (
            {"loss": -0.05, "margin": 0.01},
            False,
            "Judge's choice",
            ["No mistake", "5.0 percentage points better", "gained 4.0 to 6.0"],
        ),
        ({"loss": 0.06, "grade": "mistake"}, False, "Better", ["about 6.0", "gives no margin"]),
        ({"loss": 0.2, "grade": "blunder", "by_bot": True}, True, "Better", ["does not count"]),
    ],
)
def test_the_words_claim_no_more_than_the_figures(move, exact, alternative, phrases):
    words = explain(MOVE | move, exact)
    text = " ".join(words[part] for part in ("heading", "cost", "certainty"))
    assert words["alternative"] == alternative
    assert [phrase for phrase in phrases if phrase not in text] == []
