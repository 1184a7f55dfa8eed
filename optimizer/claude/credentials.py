"""How Claude Code gets to the provider, without a credential in the environment of what it runs.

A key or a subscription's token goes on a descriptor, and Claude Code connects by itself. Every
other secret stays in this process, whose relay adds it to each request.
"""

import contextlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from optimizer.claude.access import CERTIFICATES, Access
from optimizer.claude.relay import relay
from optimizer.errors import ProviderStop

_DESCRIPTORS = {
    "ANTHROPIC_API_KEY": "CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR",
    "CLAUDE_CODE_OAUTH_TOKEN": "CLAUDE_CODE_OAUTH_TOKEN_FILE_DESCRIPTOR",
}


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
    if access.refusal:
        raise ProviderStop(access.refusal, stopped="provider")
    with contextlib.ExitStack() as stack:
        if access.rehearsal:
            handover = Handover(access.env, (_address(access.base_url),))
        elif access.kept_from_cells:
            handover = _relayed(access, *stack.enter_context(relay(access)))
        else:
            handover = _direct(access)
        # Windows cannot pass a descriptor on.
        for name in _DESCRIPTORS.keys() & handover.env.keys() if os.name == "posix" else ():
            env = dict(handover.env)
            descriptor = stack.enter_context(_holding(env.pop(name)))
            env[_DESCRIPTORS[name]] = str(descriptor)
            handover = replace(handover, env=env, descriptors=(descriptor,))
        yield handover


def _direct(access: Access) -> Handover:
    wanted = (access.credential, "ANTHROPIC_BASE_URL")
    env = access.harmless | {name: value for name, value in access.env.items() if name in wanted}
    files = {name: os.path.abspath(access.env[name]) for name in CERTIFICATES if name in access.env}
    proxy = access.proxy_for(access.base_url)
    if proxy:
        env |= dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY"), proxy)
    readable = tuple(filter(os.path.isfile, files.values()))
    return Handover(env | files, (_address(proxy or access.base_url),), readable=readable)


def _relayed(access: Access, port: int, ticket: str) -> Handover:
    url = f"http://127.0.0.1:{port}"
    env = access.pointed_at(url, key=ticket) | access.harmless
    for cloud in access.clouds:
        env[cloud.base_url] = f"{url}/{ticket}/{cloud.name}"
    return Handover(env, (_address(url),))


@contextlib.contextmanager
def _holding(secret: str) -> Iterator[int]:
    """A pipe, which is empty once Claude Code has read it. A file could be read again."""
    reader, writer = os.pipe()
    try:
        with open(writer, "wb") as pipe:
            pipe.write(secret.encode())
        yield reader
    finally:
        os.close(reader)


def _address(url: str) -> tuple[str, int]:
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
