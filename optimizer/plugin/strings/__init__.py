"""Strings in source and data files: where each stands, its value, and how a new one is quoted."""
