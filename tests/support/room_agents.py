"""An agent for a server to load by name. Files in $ROOM_AGENT tell it how to behave."""

import os
import time
from pathlib import Path

import numpy as np


class Moody:
    def start(self, seat, options, seed):
        self.seat, self.events = seat, 0

    def choose(self, view):
        folder = Path(os.environ["ROOM_AGENT"])
        print("chatter, which must not reach the server's pipe")
        # Its memory is its own, and lasts from move to move.
        assert view.seat == self.seat
        assert len(view.history) > self.events
        with open(folder / "memory", "a") as memory:
            print(self.events, file=memory)
        self.events = len(view.history)
        (folder / "niceness").write_text(str(os.nice(0)))
        while (folder / "stall").exists():
            sum(range(1_000_000))  # busy, and holding the interpreter's lock
        while (folder / "sleep").exists():
            time.sleep(0.01)
        if (folder / "crash").exists():
            os._exit(1)
        if (folder / "raise").exists():
            raise KeyError("a bug")
        return 15 if (folder / "cheat").exists() else view.legal_actions[0]


class Counter:
    """Keeps a state: takes its first legal action twice, and its last one the third time."""

    def initial_state(self, count):
        return np.zeros(count, int)

    def step(self, observations, action_masks, state):
        last = action_masks.shape[1] - 1 - action_masks[:, ::-1].argmax(1)
        return np.where(state == 2, last, action_masks.argmax(1)), state + 1
