"""The jail around Claude Code and all that it starts: whether it works here, and what it allows.

It is nono's (https://github.com/always-further/nono): Landlock on Linux, Seatbelt on macOS.
"""

import contextlib
import importlib.machinery
import importlib.util
import os
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import ModuleType
from urllib.parse import urlsplit

from optimizer.claude import readable
from optimizer.claude.credentials import Handover
from optimizer.errors import BadInput
from optimizer.files.text import one_line
from optimizer.plugin.allowance import Allowance
from optimizer.workspace.config import CONFIG

SWITCH = "WORDOPT_JAIL"
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_TRIAL_SECONDS = 30
_TRIAL = threading.Lock()
_LAUNCH = "import sys; sys.path += sys.argv[1:3]; import launcher; launcher.main(*sys.argv[3:])"
"""As a script, the launcher would be compiled for every cell."""


@dataclass(frozen=True)
class Entrance:
    """How a program is started in the jail."""

    prefix: Sequence[str] = ()
    """Goes before its command."""
    env: Mapping[str, str] = field(default_factory=dict)
    """Is added to its environment."""


def is_off() -> bool:
    switch = os.environ.get(SWITCH, "")
    if switch not in ("", "off"):
        raise BadInput(f'{SWITCH} is "{switch}"; set it to "off", or unset it')
    return switch == "off"


def obstacle() -> str | None:
    """Why there is no jail here, or None if there is one."""
    with _TRIAL:
        return f"{SWITCH} is off" if is_off() else _obstacle_on(sys.platform)


def refusal(what: str) -> str:
    return (
        f"{what} only in the jail, and there is none here: {obstacle()}. "
        f"To run them as you, with your files and network, set {SWITCH}=off"
    )


@cache
def _obstacle_on(platform: str) -> str | None:
    if platform not in ("linux", "darwin"):
        return "it needs Linux or macOS"
    if not _native():
        return "nono-py is not installed; install wordopt again"
    trial = [*_launching(read=["/"], ports=[1]), "/bin/sh", "-c", ":"]
    try:
        done = subprocess.run(
            trial, env={}, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TRIAL_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    if done.returncode == 0:
        return None
    said = one_line(done.stderr.decode(errors="replace"), 200) or f"exit {done.returncode}"
    if platform == "darwin":
        return f"it cannot be inside another sandbox ({said})"
    return f"it needs Linux 6.7 or later, with Landlock ({said})"


@cache
def _native() -> str:
    package = importlib.util.find_spec("nono_py")
    folders = package.submodule_search_locations if package else None
    module = importlib.machinery.PathFinder.find_spec("_nono_py", list(folders or ()))
    return (module and module.origin) or ""


@cache
def _nono() -> ModuleType:
    """`import nono_py` would take 0.7 s, for parts that are not used."""
    loader = importlib.machinery.ExtensionFileLoader("_nono_py", _native())
    spec = importlib.machinery.ModuleSpec(loader.name, loader, origin=loader.path)
    module = loader.create_module(spec)
    loader.exec_module(module)
    return module


def _launching(
    read: Iterable[object] = (),
    write: Iterable[object] = (),
    ports: Iterable[int] = (),
    unset: Iterable[str] = (),
) -> list[str]:
    kinds = {"read": read, "write": write, "port": ports, "unset": unset}
    rules = [f"{kind}={value}" for kind, values in kinds.items() for value in values]
    folders = map(os.path.dirname, (__file__, _native()))
    return [sys.executable, "-I", "-S", "-c", _LAUNCH, *folders, *rules, "--"]


@contextlib.contextmanager
def entrance(
    root: Path,
    binary: Path,
    handover: Handover,
    env: Mapping[str, str],
    *,
    allowance: Allowance,
    linked: tuple[str, ...],
    private: tuple[str, ...],
) -> Iterator[Entrance]:
    """For one process with this environment, in the sandbox `root`, until the block ends."""
    programs = readable.for_programs(
        env.get("PATH", os.defpath), binary, linked, (*private, str(root.parent))
    )
    read = [*programs, *linked, *handover.readable, *_granted("read", allowance.read, private)]
    write = [root, *_DEVICES, *_granted("write", allowance.write, private)]
    unset = [] if "LC_CTYPE" in env else ["LC_CTYPE"]
    with _network(handover, allowance) as (ports, variables):
        yield Entrance(_launching(read, write, ports, unset), variables)


def _granted(key: str, paths: Sequence[str], private: Sequence[str]) -> list[Path]:
    if not paths:
        return []
    real = [Path(os.path.expanduser(path)).resolve() for path in paths]
    for path, found in zip(paths, real, strict=True):
        if not found.exists():
            raise BadInput(f"{CONFIG}: jail.{key} has {path}, which does not exist; make it")
    return list(readable.without(real, [Path(each).resolve() for each in private]))


@contextlib.contextmanager
def _network(
    handover: Handover, allowance: Allowance
) -> Iterator[tuple[list[int], dict[str, str]]]:
    """The ports to open, and the variables that lead to them.

    The kernel can tell ports apart but not hosts, so other machines are reached through a proxy.
    """
    provider = list(handover.addresses)
    upstream = None
    if own_proxy := handover.env.get("HTTPS_PROXY"):
        url = urlsplit(handover.env.get("ANTHROPIC_BASE_URL", "https://api.anthropic.com"))
        if url.scheme != "https" or url.hostname in _LOOPBACK or own_proxy.startswith("https:"):
            # nono can only tunnel, through a plain proxy. So the user's decides where it leads.
            yield [port for _, port in (*provider, *allowance.addresses)], {}
            return
        # The user's proxy lies behind the jail's, so that it opens no other host.
        upstream = _nono().ExternalProxyConfig("{}:{}".format(*provider[0]))
        provider = [(url.hostname or "", url.port or 443)]
    addresses = [*provider, *allowance.addresses]
    ports = [port for host, port in addresses if host in _LOOPBACK]
    hosts = [f"{host}:{port}" for host, port in addresses if host not in _LOOPBACK]
    if not hosts:
        yield ports, {}
        return
    proxy = _nono().start_proxy(_nono().ProxyConfig(allowed_hosts=hosts, external_proxy=upstream))
    try:
        variables = {name: value for name, value in proxy.env_vars().items() if "NONO" not in name}
        yield [*ports, proxy.port], variables
    finally:
        proxy.shutdown()
