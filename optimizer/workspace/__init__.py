"""Config, tasks, rules and the lock."""
