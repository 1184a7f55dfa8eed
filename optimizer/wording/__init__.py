"""Find, read, splice and lint surfaces."""
