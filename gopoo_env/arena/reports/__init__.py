"""A ladder's results, as files and in the terminal."""
