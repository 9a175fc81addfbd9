"""Trained networks, run with NumPy, and the file that holds their weights."""
