"""Watching, playing and replaying games."""

from gopoo_env.agents.llm.agent import TextAgent
from gopoo_env.agents.llm.completion import Completion
from gopoo_env.show.replays.datasets import export_minari
from gopoo_env.show.replays.files import ReplayError, append_replay, read_replays, write_replays
from gopoo_env.show.replays.gif import write_gif
from gopoo_env.show.replays.recording import play_games, record
from gopoo_env.show.replays.replay import Replay
from gopoo_env.show.review import Decision, GameReview, Review, review_game, review_games

__all__ = [
    "Completion",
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
