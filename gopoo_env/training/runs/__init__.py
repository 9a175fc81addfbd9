"""A run: its folder, its resumption, its logs and plots, and the loop around the trainer."""
