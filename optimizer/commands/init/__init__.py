"""`init` and `lock`: a new workspace."""
