"""Agents that keep their randomness in different places. Each logs its draws to a file."""

import os
import random
from functools import partial

import numpy as np

SHARED = np.random.default_rng(0)


def pick(draws, masks):
    with open(os.environ["DRAWS"], "ab") as log:
        log.write(np.asarray(draws, float).tobytes())
    return (masks.cumsum(axis=1) <= (np.asarray(draws) * masks.sum(axis=1))[:, None]).sum(axis=1)


class Draws:
    def __init__(self, draw):
        self.draw = draw

    def act(self, observations, masks):
        return pick([self.draw() for _ in masks], masks)


class Slotted:
    __slots__ = ("parts",)

    def __init__(self):
        self.parts = {"inner": [np.random.RandomState()]}

    def act(self, observations, masks):
        return pick(self.parts["inner"][0].rand(len(masks)), masks)


class OfItsClass:
    generator = random.Random(0)

    def act(self, observations, masks):
        return pick([self.generator.random() for _ in masks], masks)


class OfItsModule:
    def act(self, observations, masks):
        return pick(SHARED.random(len(masks)), masks)


class Keyed:
    """Its state is no generator that could be seeded, like a JAX key."""

    key = 0

    def act(self, observations, masks):
        self.key += 1
        return pick(np.random.default_rng(self.key).random(len(masks)), masks)


class MakesItLate:
    generator = None

    def act(self, observations, masks):
        self.generator = self.generator or np.random.default_rng(0)
        return pick(self.generator.random(len(masks)), masks)


def in_closure():
    generator = np.random.default_rng()
    return Draws(lambda: generator.random())


SEEDABLE = {
    "method": lambda: Draws(np.random.default_rng(0).random),
    "partial": lambda: Draws(partial(random.Random(0).uniform, 0, 1)),
    "closure": in_closure,
    "slots": Slotted,
    "class": OfItsClass,
    "module": OfItsModule,
}
