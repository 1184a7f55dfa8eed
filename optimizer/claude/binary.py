"""Find the Claude Code program that cells run."""

import importlib.util
import os
import re
import shutil
from pathlib import Path

from optimizer.claude.shims import is_shim, program_behind
from optimizer.errors import BadInput

OLDEST = "2.1.299"
"""The oldest Claude Code that reports all that cells are graded and ended by. The last of that to
come was the mark that tells remarks between tool calls from reasoning."""


def find_binary(*, prefer_bundled: bool) -> Path:
    """With symlinks and shims followed, so that an update cannot swap it in mid-run."""
    if chosen := os.environ.get("WORDOPT_CLAUDE"):
        return named_binary(chosen, "WORDOPT_CLAUDE")
    if prefer_bundled:
        found = _bundled_binary() or shutil.which("claude")
    else:
        found = shutil.which("claude") or _bundled_binary()
    if not found:
        raise BadInput("Claude Code was not found; install it, or set WORDOPT_CLAUDE to its path")
    return _real_program(found)


def require_recent(binary: Path, version: str) -> None:
    if _numbers(version) < _numbers(OLDEST):
        bundled = _bundled_binary()
        other = bundled if bundled and Path(bundled).resolve() != binary else "a newer one"
        raise BadInput(
            f"{binary}: is Claude Code {version}, and wordopt needs {OLDEST} or later to grade "
            f"runs rightly; run `claude update`, or set WORDOPT_CLAUDE to {other}"
        )


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def named_binary(name: str, given_as: str) -> Path:
    found = shutil.which(name)
    if not found:
        raise BadInput(f"{given_as}: {name} is not a program; point it at Claude Code, or unset it")
    return _real_program(found)


def _real_program(found: str) -> Path:
    path = Path(found).absolute()
    if found != _bundled_binary() and is_shim(path):
        return program_behind(path)
    return path.resolve()


def _bundled_binary() -> str | None:
    sdk = importlib.util.find_spec("claude_agent_sdk")
    if sdk is None or not sdk.origin:
        return None
    return shutil.which("claude", path=Path(sdk.origin).parent / "_bundled")
