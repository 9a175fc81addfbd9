"""Child processes and Ray: starting them, sending them an agent, and time limits."""
