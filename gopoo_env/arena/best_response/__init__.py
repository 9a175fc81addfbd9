"""The exact best response to an agent in two-seat Poopyhead."""
