"""The texts that can be tuned: read, splice and lint them."""
