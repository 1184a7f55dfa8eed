"""The loopback Messages API, which has no public name. Only this file imports its modules."""

from optimizer.rehearsal.answers import answer
from optimizer.rehearsal.server import Reply, say, serve, use

__all__ = ["Reply", "answer", "say", "serve", "use"]
