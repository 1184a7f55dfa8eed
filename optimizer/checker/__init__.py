"""From a transcript and its store diff to a verdict."""
