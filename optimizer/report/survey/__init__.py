"""A survey's sentences and web page."""
