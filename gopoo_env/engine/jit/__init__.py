"""How the rules are compiled. No game needs to know."""
