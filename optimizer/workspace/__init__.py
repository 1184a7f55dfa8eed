"""Config, scenarios, rules and the lock."""
