"""The free checks, which run before anything is spent."""
