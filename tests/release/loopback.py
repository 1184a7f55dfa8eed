"""The loopback Messages API, which has no public name. Only this file imports its modules."""

from optimizer.claude.loopback.server import Reply, say, serve, use
from optimizer.claude.stand_in.answers import answer

__all__ = ["Reply", "answer", "say", "serve", "use"]
