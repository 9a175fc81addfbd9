"""The game-independent core: the state record, random numbers, shared rules and kernels."""
