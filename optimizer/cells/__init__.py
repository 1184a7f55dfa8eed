"""The sandbox, the claude process, its transcript and the scheduler."""
