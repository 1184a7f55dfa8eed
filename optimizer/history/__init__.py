"""The SQLite ledger and the commits in git."""
