"""The environments: thin adapters from the core to each RL library, written once for every game."""
