"""A ladder's results, as files, a page and tables for the terminal."""
