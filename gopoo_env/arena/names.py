"""Agents' names and error messages come from users, and must stay text wherever they are shown."""


def printable(text: str) -> str:
    """Control characters are spelled out, so that none can steer a terminal or break a line."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
