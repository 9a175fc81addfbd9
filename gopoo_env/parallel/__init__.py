"""Calling functions in child processes and on Ray, and sending agents there."""
