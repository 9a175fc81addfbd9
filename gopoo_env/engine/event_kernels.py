"""The kernels behind `EventLog`. They are written like those in `kernels`."""

from gopoo_env.engine.bits import opaque_index
from gopoo_env.engine.contract import log_deal
from gopoo_env.engine.event_rows import unpack_entry
from gopoo_env.engine.kernels import Ints1, Shorts2, States, Words2, Words3


def log_deals(states: States, envs: Ints1, entries: Words3, counts: Words2) -> None:
    for env in envs:
        log_deal(states[env], (entries, counts, env))


def count_events(entries: Words3, counts: Words2, envs: Ints1, seats: Ints1, found: Ints1) -> int:
    """Gives the sum, or -1 if any pair of a table and a seat has no complete log."""
    total = 0
    for pair in range(len(envs)):
        if not (0 <= envs[pair] < counts.shape[0] and 0 <= seats[pair] < counts.shape[1]):
            return -1
        found[pair] = count = counts[envs[pair], seats[pair]]
        if not 0 <= count <= len(entries):
            return -1
        total += count
    return total


def read_events(entries: Words3, envs: Ints1, seats: Ints1, counts: Ints1, rows: Shorts2) -> None:
    row, (_, num_envs, players) = 0, entries.shape
    for pair in range(len(envs)):
        place = envs[pair] * players + seats[pair]
        for _ in range(counts[pair]):
            unpack_entry(entries.flat[place], rows[opaque_index(row)])
            row, place = row + 1, place + num_envs * players
