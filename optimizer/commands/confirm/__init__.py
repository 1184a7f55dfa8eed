"""`confirm`: the full grid, then the held-out tasks."""
