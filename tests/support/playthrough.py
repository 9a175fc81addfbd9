"""The golden playthroughs, and a digest of everything else that the compiled code decides.

python -m tests.support.playthrough golden    rewrites tests/golden/, for a new version of a game
python -m tests.support.playthrough digest    prints the digest
"""

import json
import random
import sys
import zlib
from pathlib import Path

import numpy as np

import gopoo_env
from tests.support.apis import LARGEST_DECK, LOPSIDED_DECK, MODULES, SHORT, brisk

GOLDEN = Path(__file__).parents[1] / "golden"
SEED = 2
OPTIONS = {"num_players": 3, "reward": "score"}


def checksum(*arrays):
    return f"{zlib.crc32(b''.join(np.asarray(array).tobytes() for array in arrays)):08x}"


def golden_game(name):
    """The text of a game between seeded random players, and each seat's actions in it."""
    module, rng = MODULES[name], random.Random(SEED)
    game = module.Game(seed=SEED, **OPTIONS)
    seats = range(game.num_players)
    lines = [f"# {name}_v0, seed {SEED}, {OPTIONS}. [...] sums up every observation and mask.", ""]
    lines += [f"{field} = {n.tolist()}" for field, n in module.decode(game.observe(0)[0]).items()]
    lines.append("")
    scripts, told = [[] for _ in seats], 0
    while True:
        history = game.spectator_history()
        lines += [f"    {event_line(event)}" for event in history[told:] if event.kind != "choose"]
        lines += [f"    rewards {game.rewards}"] if any(game.rewards) else []
        told = len(history)
        seen = checksum(*(part for seat in seats for part in game.observe(seat)))
        if game.done:
            return "\n".join([*lines, f"[{seen}] {game.result()}", ""]), scripts
        moves = {seat: brisk(game.legal_actions(seat), rng) for seat in game.to_move}
        named = (f"{seat}: {module.action_name(action)}" for seat, action in moves.items())
        lines.append(f"[{seen}] {', '.join(named)}")
        for seat, action in moves.items():
            scripts[seat].append(action)
        game.step(*moves.values())


def event_line(event):
    seats = "->".join(str(seat) for seat in (event.seat, event.target) if seat is not None)
    words = (event.kind, seats, event.topic, *event.cards, *map(str, event.numbers))
    return " ".join(word for word in words if word)


# The largest decks and longest matches are where narrow integers would overflow.
DIGESTED = [
    ("gopoo", {"num_players": 2, "repeat_asks": True}),
    ("gopoo", {"num_players": 4, "reward": "score", "ending": "play_on", "max_cycles": 60}),
    ("gopoo", {"num_players": 2, "reward": "score", "deck": LARGEST_DECK, "max_cycles": 150}),
    ("gopoo", {"num_players": 3, "deck": LOPSIDED_DECK, "memory": False, "max_cycles": 150}),
    ("poopyhead", {"num_players": 4, "rounds": 2}),
    ("poopyhead", {"num_players": 2, "reward": "score", "rounds": 100, "max_cycles": 100}),
]


def digest():
    """Checksums of bots, samples, states and forfeits, and the golden games' text."""
    sums = {f"{name} golden": golden_game(name)[0] for name in MODULES}
    for number, (name, options) in enumerate(DIGESTED):
        module, label = MODULES[name], f"{name} {number}"
        bots = module.Game.spec.bots
        batch = module.batch_env(len(bots), seed=2**64 - 2, illegal_action="forfeit", **options)
        arrays = [*batch.reset()]
        for count in range(1, 161):
            where = np.eye(len(bots), dtype=bool)
            actions = sum(batch.bot_actions(bot, where[table]) for table, bot in enumerate(bots))
            arrays += [*batch.step(actions), *([batch.state()] if count % 20 == 0 else [])]
        sums[f"{label} bots"] = checksum(*arrays, batch.observe(1))

        game, rng, arrays = module.Game(seed=number, **options), random.Random(number), []
        players = options["num_players"]
        for count in range(1, 101):
            if not game.done:
                game.step(*[brisk(game.legal_actions(seat), rng) for seat in game.to_move])
            if count % 25 == 0:
                arrays.append(game.view(count % players).sample(count).state())
        sums[f"{label} samples"] = checksum(*arrays)

    for name, module in MODULES.items():
        options = SHORT[name] | {"num_players": 3, "reward": "score"}
        report = gopoo_env.evaluate("smart", ["easy", "normal"], name, games=3, options=options)
        sums[f"{name} evaluation"] = checksum(*report.outcomes)
        position = module.Game(seed=0).observe(0)
        sums[f"{name} chances"] = checksum(
            gopoo_env.load_agent("smart", name).probabilities(*position)
        )
        batch = module.batch_env(2, seed=0, illegal_action="forfeit", **options)
        sums[f"{name} forfeit"] = checksum(*batch.step(batch.reset().action_mask.argmin(axis=-1)))
    return sums


if __name__ == "__main__":
    if sys.argv[1:] == ["golden"]:
        for name in MODULES:
            (GOLDEN / f"{name}_v0.txt").write_text(golden_game(name)[0])
    else:
        print(json.dumps(digest(), indent=1))
