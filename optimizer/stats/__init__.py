"""Scores, the table of paired results, and the tests on it. Nothing here does I/O."""
