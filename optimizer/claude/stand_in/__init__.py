"""The word-matching program that answers in a rehearsal."""
