"""What the verbs share: their arguments, and a run's start and end."""
