"""`draft`: a model writes tasks."""
