"""The wording and the typed commands that both games share."""
