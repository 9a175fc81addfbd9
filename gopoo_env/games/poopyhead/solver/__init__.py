"""The exact solution of a two-seat round."""
