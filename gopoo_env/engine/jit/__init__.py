"""Compiling the rules with Numba. A game needs only `decorators`."""
