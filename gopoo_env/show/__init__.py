"""Watching, playing and replaying games."""

from gopoo_env.show.datasets import export_minari
from gopoo_env.show.gif import write_gif
from gopoo_env.show.recording import play_games, record
from gopoo_env.show.replay import Replay
from gopoo_env.show.replay_file import ReplayError, append_replay, read_replays, write_replays
from gopoo_env.show.review import Decision, GameReview, Review, review_game, review_games
from gopoo_env.show.text_agent import TextAgent

__all__ = [
    "Decision",
    "GameReview",
    "Replay",
    "ReplayError",
    "Review",
    "TextAgent",
    "append_replay",
    "export_minari",
    "play_games",
    "read_replays",
    "record",
    "review_game",
    "review_games",
    "write_gif",
    "write_replays",
]
