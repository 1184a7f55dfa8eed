"""`status`, `log`, `show`, `report` and the other verbs on past runs."""
