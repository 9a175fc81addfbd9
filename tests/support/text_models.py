"""Stand-ins for language models."""

import re
import zlib


def moves_in(prompt):
    return re.findall(r"^- (.*?):", re.split("Legal moves|可选的行动", prompt)[1], re.MULTILINE)


def by_hash(prompt):
    """A reply that the prompt fixes. One first reply in eight names no move."""
    number = zlib.crc32(prompt.encode())
    if number % 8 == 0 and "not accepted" not in prompt:
        return "dance"
    moves = moves_in(prompt)
    return "Let me see: draw, wait or press?\n" + moves[number // 8 % len(moves)]
