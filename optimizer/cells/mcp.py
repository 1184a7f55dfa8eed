"""What a run needs so that the model has a plugin's MCP tools from its first request."""

WAIT_SECONDS = 30
WAITING = {"CLAUDE_CODE_MCP_STARTUP_WAIT_MS": str(WAIT_SECONDS * 1000)}
"""`claude -p` gives servers about 2 s, and then asks the model without them. In a user's session
they are up long before the task is typed."""
