"""Run Claude Code or a text model once, and record what happened."""
