"""What is kept: the ledger, git history, the audit log, and each use of the held-out tasks."""
