"""A verb's arguments: its workspace, and those that take one value or several."""

import os
from collections.abc import Iterable
from pathlib import Path

from optimizer.commands.shared import landing_journal
from optimizer.workspace import held_out_move
from optimizer.workspace.config import find_root

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]
Names = str | Iterable[str]


def workspace_root(workspace: PathLike) -> Path:
    """The workspace that this folder is in. Work that was killed there is settled, if it can be."""
    root = find_root(Path(workspace))
    if os.access(root / "runs", os.W_OK):
        landing_journal.recover(root)
        held_out_move.recover(root)
    return root


def paths(given: Paths | None) -> list[Path]:
    """A flag that may be repeated takes one value or several."""
    if isinstance(given, str | os.PathLike):
        return [Path(given)]
    return [Path(each) for each in given or ()]


def names(given: Names | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())
