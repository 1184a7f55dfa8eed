"""How Claude Code gets to the provider, without a credential in the environment of what it runs."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from optimizer.claude.access import Access


@dataclass(frozen=True, repr=False)
class Handover:
    """What one Claude Code process needs to reach the provider."""

    env: Mapping[str, str]
    """Hooks, servers and commands inherit these, so none is a secret."""
    addresses: tuple[tuple[str, int], ...]
    """The hosts and ports that it must reach. The jail allows these alone."""
    descriptors: tuple[int, ...] = ()
    """Open files that it inherits."""
    readable: tuple[str, ...] = ()
    """Files that it must read, such as certificates. None holds a secret."""


@contextlib.contextmanager
def handed_over(access: Access) -> Iterator[Handover]:
    """It holds for one process, until the block ends."""
    url = urlsplit(access.env.get("ANTHROPIC_BASE_URL", "https://api.anthropic.com"))
    port = url.port or (443 if url.scheme == "https" else 80)
    yield Handover(access.env, ((url.hostname or "", port),))
