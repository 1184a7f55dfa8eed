"""The texts that can be tuned: find, splice and lint them."""
