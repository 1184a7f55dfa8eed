"""`init`: a new workspace."""
