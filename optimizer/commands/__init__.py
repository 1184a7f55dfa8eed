"""One folder for each job. Its `command.py` has the public functions."""
