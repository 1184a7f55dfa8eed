"""Proposers, the race and the loop."""
