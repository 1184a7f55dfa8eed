"""What the jail kept from a hook or a server, as far as its complaints tell.

The kernel reports a refusal only to the program that was refused.
"""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from optimizer.claude import jail
from optimizer.claude.transcript import ROOT, Transcript
from optimizer.workspace.config import CONFIG

_REFUSED = re.compile(r"permission denied|operation not permitted|\bEACCES\b|\bEPERM\b", re.I)
_PATH = re.compile(r"""(?<=['"‘`])/[^'"’`\n]+|(?<![^\s(])/[^\s:'",)]+""")
_WRITING = re.compile(r"creat|touch|remov|unlink|mkdir|renam|writ|\btee\b|\bmv\b", re.I)
_HOSTS = (
    r"connect (?:EACCES|EPERM) (?P<host>[\w.-]+):(?P<port>\d+)",
    r"Failed to connect to (?P<host>[\w.-]+) port (?P<port>\d+)",
    r"host (?P<host>[\w.-]+):(?P<port>\d+) is not in the allowlist",
    r"/dev/tcp/(?P<host>[\w.-]+)/(?P<port>\d+): (?:Permission denied|Operation not)",
    r"(?:Could not resolve host:|getaddrinfo E\w+|Failed to resolve) '?(?P<host>[\w.-]+)",
)
_SOME_HOST = re.compile(
    r"tunnel (connection )?failed.*403|failure in name resolution|nodename nor servname"
    r"|urlopen error \[Errno (1|13)\]|fetch failed",
    re.I,
)
_UNNAMED = "HOST:PORT"


@dataclass(frozen=True)
class Blocked:
    key: Literal["read", "write", "hosts"]
    what: str
    needed: str
    """What the config must name. For a new file, that is its folder."""

    @property
    def detail(self) -> str:
        if self.key != "hosts":
            return f"the jail blocked a {self.key} of {self.what}"
        return f"the jail blocked {'a connection' if self.what == _UNNAMED else self.what}"

    @property
    def fix(self) -> str:
        line = f"jail: {{{self.key}: [{json.dumps(self.needed, ensure_ascii=False)}]}}"
        return f"to allow it, add `{line}` to {CONFIG}"

    def __str__(self) -> str:
        return f"{self.detail}; {self.fix}"


def blocked_in(complaints: str) -> Blocked | None:
    found = _host(complaints) or _file(complaints)
    return found if found and jail.obstacle() is None else None


def blocked_hook(transcript: Transcript) -> Blocked | None:
    """Whatever its exit code, since a script usually goes on after a command has failed."""
    found = (blocked_in(response.stderr) for response in transcript.hook_responses())
    return next(filter(None, found), None)


def _host(complaints: str) -> Blocked | None:
    for pattern in _HOSTS:
        if found := re.search(pattern, complaints):
            address = ":".join(found.groups())
            return Blocked("hosts", address, address)
    return Blocked("hosts", _UNNAMED, _UNNAMED) if _SOME_HOST.search(complaints) else None


def _file(complaints: str) -> Blocked | None:
    for line in filter(_REFUSED.search, complaints.splitlines()):
        # A shell names itself or its script first.
        paths = _PATH.findall(line)
        if not paths or paths[-1].startswith(f"{ROOT}/") or line.startswith(f"{paths[-1]}: line"):
            continue
        path = Path(paths[-1])
        existing = next(each for each in (path, *path.parents) if os.path.exists(each))
        # What the user may not do either is not the jail's doing.
        if existing != path or _WRITING.search(line.replace(paths[-1], "")):
            if os.access(existing, os.W_OK):
                return Blocked("write", str(path), str(existing))
        elif os.access(path, os.R_OK):
            return Blocked("read", str(path), str(path))
    return None
