"""The standard benchmark: every agent against every other, and a fixed panel."""
