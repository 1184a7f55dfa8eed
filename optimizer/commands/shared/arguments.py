"""What the verbs share: finding the workspace, reading arguments, and typed errors."""

import functools
import os
import sqlite3
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import ParamSpec, TypeVar

from optimizer.errors import DiskError
from optimizer.workspace.config import find_root

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]
Names = str | Iterable[str]
P = ParamSpec("P")
R = TypeVar("R")


def verb(function: Callable[P, R]) -> Callable[P, R]:
    """Makes a failure of the disk one of wordopt's own errors."""

    @functools.wraps(function)
    def guarded(*arguments: P.args, **keywords: P.kwargs) -> R:
        try:
            return function(*arguments, **keywords)
        except (OSError, sqlite3.OperationalError) as error:
            typed = DiskError.because(error)
            for note in getattr(error, "__notes__", ()):
                typed.add_note(note)
            raise typed from error

    return guarded


def workspace_root(workspace: PathLike) -> Path:
    """The workspace that this folder is in. Work that was killed there is settled, if it can be."""
    root = find_root(Path(workspace))
    if not os.access(root / "runs", os.W_OK):
        return root
    if (root / "runs" / "landing.json").exists():
        from optimizer.commands.promote.monitor import recover

        recover(root)
    if (root / "runs" / "moving.json").exists():
        from optimizer.commands.draft.moving import finish_move

        finish_move(root)
    return root


def paths(given: Paths | None) -> list[Path]:
    """A flag that may be repeated takes one value or several."""
    if isinstance(given, str | os.PathLike):
        return [Path(given)]
    return [Path(each) for each in given or ()]


def names(given: Names | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())
