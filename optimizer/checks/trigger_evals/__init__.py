"""What must and must not be in Claude's context for a task."""
