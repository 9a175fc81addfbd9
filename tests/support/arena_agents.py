"""Users' agents, sound and faulty, for the tests of the arena. They play either game."""

import contextlib
import os
import random
import signal
import sys
import threading
import time
from pathlib import Path

import numpy as np


def last_legal(observation, mask):
    assert observation.ndim == mask.ndim == 1
    return int(np.flatnonzero(mask)[-1])


def first_legal(observation, mask):
    return int(mask.argmax())


class FirstLegal:
    def act(self, observations, masks):
        return masks.argmax(axis=1)


class FirstLegalFromView:
    def start(self, seat, options, seed):
        self.seat = seat

    def choose(self, view):
        assert view.seat == self.seat
        return view.legal_actions[0]


class Locked(FirstLegal):
    """It cannot be pickled."""

    def __init__(self):
        self.lock = threading.Lock()


class Talkative(FirstLegal):
    def act(self, observations, masks):
        print("thinking")
        return super().act(observations, masks)


class GlobalDice:
    def act(self, observations, masks):
        return (masks * (np.random.random(masks.shape) + random.random())).argmax(axis=1)


class OwnDice:
    def __init__(self):
        self.generator = np.random.default_rng(5)

    def act(self, observations, masks):
        return (masks * (1 + self.generator.random(masks.shape))).argmax(axis=1)


class KillsItsWorkerOnce(FirstLegal):
    """The first to create the file `mark` dies, in the middle of its games."""

    def __init__(self, mark):
        self.mark, self.calls = str(mark), 0

    def act(self, observations, masks):
        self.calls += 1
        if self.calls == 5 and not Path(self.mark).exists():
            Path(self.mark).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().act(observations, masks)


class HangsOnce(FirstLegal):
    """The first to create the file `mark` never answers."""

    def __init__(self, mark):
        self.mark = Path(mark)

    def act(self, observations, masks):
        if not self.mark.exists():
            self.mark.touch()
            time.sleep(6000)
        return super().act(observations, masks)


def illegal(observation, mask):
    return int(mask.argmin())


def raises(observation, mask):
    raise KeyError("no such <b>weights</b>")


def exits(observation, mask):
    sys.exit(3)


def crashes(observation, mask):
    os._exit(3)


def hangs(observation, mask):
    time.sleep(600)


def hangs_deafly(observation, mask):
    """As it would in compiled code, or on a system without signals."""
    signal.signal(signal.SIGALRM, signal.SIG_IGN)
    time.sleep(600)


class Dawdles(FirstLegal):
    """Its first move is slow, and it makes light of any error."""

    seconds = 1.5

    def act(self, observations, masks):
        with contextlib.suppress(Exception):
            time.sleep(self.seconds)
        self.seconds = 0
        return super().act(observations, masks)


class SlowToLoad(FirstLegal):
    """The first copy that each process makes takes this long."""

    def __init__(self, seconds):
        self.seconds = seconds

    def __setstate__(self, state):
        if os.environ.get("LOADED_IN") != str(os.getpid()):
            os.environ["LOADED_IN"] = str(os.getpid())
            time.sleep(state["seconds"])
