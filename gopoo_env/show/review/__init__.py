"""What each move of a recorded game cost, and where an agent's losses come from."""

from gopoo_env.show.review.decisions import Decision, GameReview, review_game
from gopoo_env.show.review.report import Review, review_games

__all__ = ["Decision", "GameReview", "Review", "review_game", "review_games"]
