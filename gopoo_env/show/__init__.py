"""Watching, playing and replaying games."""

from gopoo_env.show.replay import Replay
from gopoo_env.show.replay_file import ReplayError, append_replay, read_replays, write_replays

__all__ = ["Replay", "ReplayError", "append_replay", "read_replays", "write_replays"]
