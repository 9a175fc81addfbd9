"""Recorded games: the format, its files, and exports to GIFs and Minari."""
