"""Whether a tool call would show a workspace's held-out tasks. It sees only the plain ways."""

from __future__ import annotations

import glob
import itertools
import os
import re
from pathlib import Path

from shell import simple_commands

_CONFIG = "wordopt.yaml"
_SEALED = ("reserve", "runs/sealed")
_SHOW_NO_TEXT = ("wordopt", "ls", "wc", "du", "echo", "mkdir", "test", "[")
_MAX_MATCHES = 200


def is_held_out(path: Path) -> bool:
    path = Path(os.path.realpath(path))
    return any(
        path.is_relative_to(folder / sealed) and os.path.isfile(folder / _CONFIG)
        for folder in path.parents
        for sealed in _SEALED
    )


def holds_tasks(folder: Path) -> bool:
    """Whether it is a workspace with held-out tasks, or the folder above one."""
    configs = [folder / _CONFIG, *folder.glob(f"*/{_CONFIG}")] if os.path.isdir(folder) else []
    return any(os.path.isfile(each) and os.path.isdir(each.parent / "reserve") for each in configs)


def shown_by(command: str, folder: Path) -> bool:
    for program, *arguments in simple_commands(command):
        if program == "cd" and arguments:
            folder = folder / os.path.expanduser(arguments[0])
            continue
        if program in _SHOW_NO_TEXT or (program == "git" and {"add", "commit"} & set(arguments)):
            continue
        searches = _searches_folders(program, arguments)
        operands = [word for word in arguments if not word.startswith("-")]
        if searches:  # Its first operand is the pattern, and a glob with "!" leaves files out.
            operands = [word for word in operands if not word.startswith("!")][1:]
        paths = [path for word in operands for path in _paths(word, folder)]
        if any(map(is_held_out, paths)):
            return True
        reads_a_pipe = program == "rg" and re.search(r"\|\s*rg\b", command)
        searched = paths or ([] if reads_a_pipe else [folder])
        if (
            searches
            and not _leaves_them_out(program, arguments)
            and any(map(holds_tasks, searched))
        ):
            return True
    return False


def _leaves_them_out(program: str, arguments: list[str]) -> bool:
    excluded = " ".join(re.findall(r"(?:exclude-dir[= ]|!)\S+", " ".join(arguments)))
    # rg passes over runs/ by itself, since git ignores it.
    return "reserve" in excluded and (program == "rg" or "sealed" in excluded or "runs" in excluded)


def _searches_folders(program: str, arguments: list[str]) -> bool:
    is_recursive = any(re.match(r"-\w*[rR]|--recursive", word) for word in arguments)
    return program == "rg" or (program == "grep" and is_recursive)


def _paths(word: str, folder: Path) -> list[Path]:
    """The files that a word names: as a path, as a glob, or as git's `REF:PATH`."""
    name = os.path.expanduser(word.rpartition(":")[2])
    if not name or "\0" in name:
        return []
    matches = glob.iglob(os.path.join(glob.escape(str(folder)), name))
    return [Path(match) for match in itertools.islice(matches, _MAX_MATCHES)]
