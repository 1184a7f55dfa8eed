"""Claude Code's own jail for shell commands: whether it works here, and how it is set up.

The settings are those of https://code.claude.com/docs/en/sandboxing, which calls it the sandbox.
Here that word means a cell's folder.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from typing import Any

from optimizer.errors import BadInput
from optimizer.files.text import one_line
from optimizer.files.tree import File, Tree

SWITCH = "WORDOPT_JAIL"
_INSTALL = "install bubblewrap and socat, as with `sudo apt-get install bubblewrap socat`"
_NAMESPACES = "--unshare-user --unshare-pid --unshare-net --ro-bind / / --dev /dev --proc /proc"
_TRIAL_SECONDS = 30
_PLACEHOLDERS = (
    ".bash_profile",
    ".bashrc",
    ".claude",
    ".gitconfig",
    ".gitmodules",
    ".idea",
    ".mcp.json",
    ".profile",
    ".ripgreprc",
    ".vscode",
    ".zprofile",
    ".zshrc",
)
"""While a command runs, the jail holds these names with empty files, so that none can be made."""


def obstacle() -> str | None:
    """Why commands cannot be jailed here and what to do about it, or None if they can."""
    switch = os.environ.get(SWITCH, "")
    if switch == "off":
        return f"{SWITCH} is off; unset it"
    if switch:
        raise BadInput(f'{SWITCH} is "{switch}"; set it to "off", or unset it')
    return _obstacle_on(sys.platform, os.environ.get("PATH", ""))


@cache
def _obstacle_on(platform: str, path: str) -> str | None:
    if platform == "darwin":
        trial = ["/usr/bin/sandbox-exec", "-p", "(version 1) (allow default)", "/usr/bin/true"]
        failure = _failure_of(trial, path)
        return failure and f"sandbox-exec fails ({failure}); run wordopt outside any other sandbox"
    if platform != "linux":
        return "Claude Code has none on this system; on Windows, use WSL 2"
    missing = [name for name in ("bwrap", "socat") if not shutil.which(name, path=path)]
    if missing:
        return f"there is no {' or '.join(missing)} on PATH; {_INSTALL}"
    # Containers and Ubuntu's AppArmor often forbid the namespaces, with both programs installed.
    failure = _failure_of(["bwrap", *_NAMESPACES.split(), "socat", "-V"], path)
    return failure and f"bubblewrap fails ({failure}); let it make user namespaces"


def _failure_of(command: list[str], path: str) -> str | None:
    try:
        done = subprocess.run(
            command,
            env={"PATH": path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TRIAL_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    if done.returncode == 0:
        return None
    return one_line(done.stderr.decode(errors="replace"), 200) or f"exit {done.returncode}"


def settings(hidden: Iterable[str]) -> dict[str, Any]:
    """Commands get no network, and none of the `hidden` variables."""
    variables = [{"name": name, "mode": "deny"} for name in sorted(hidden)]
    return {
        "enabled": True,
        "failIfUnavailable": True,
        "autoAllowBashIfSandboxed": True,
        "allowUnsandboxedCommands": False,
        "network": {"allowedDomains": [], "deniedDomains": ["*"], "strictAllowlist": True},
        "credentials": {"envVars": variables},
    }


def ignored_by_git(project: Tree) -> dict[str, File]:
    """Without this file, `git status` lists the placeholders and `git add -A` fails on them."""
    own = {name.split("/")[0] for name in project}
    lines = [f"/{name}\n" for name in _PLACEHOLDERS if name not in own]
    return {"home/.config/git/ignore": File("".join(lines).encode())}


def is_placeholder(name: str, data: bytes) -> bool:
    """They stay behind when a cell ends in the middle of a command."""
    return not data and any(part in _PLACEHOLDERS for part in name.split("/"))
