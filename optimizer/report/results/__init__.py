"""What the verbs return. The attributes are the `--json` keys."""
