"""The folders above a project, from which Claude Code loads skills and instructions too."""

import os
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from optimizer.plugin.layout import AGENTS_FILES, INSTRUCTIONS, config_folder

LISTED = (".claude/skills/", ".claude/commands/", ".claude/agents/")
"""Loaded from each folder up to the top of the repository."""
STANDING = (*INSTRUCTIONS, *AGENTS_FILES, ".claude/rules/")
"""Loaded from every folder above."""


def _short_of_home(root: Path) -> list[Path]:
    """It and the folders above it. What the home holds is personal, even in a repository."""
    homes = {Path.home().resolve(), config_folder().resolve()}
    real = root.resolve()
    return list(takewhile(lambda folder: folder not in homes, [real, *real.parents]))


def within_repository(root: Path) -> list[Path]:
    """It and the folders above it, up to the top of its repository. Empty if it is in none."""
    folders = _short_of_home(root)
    for count, folder in enumerate(folders, 1):
        if os.path.exists(folder / ".git"):
            return folders[:count]
    return []


def steering_folders(root: Path) -> list[Path]:
    """Those above it in its repository that hold something for Claude, the nearest first."""
    return [each for each in within_repository(root)[1:] if _held(each, (*LISTED, *STANDING))]


def left_outside(root: Path) -> Iterator[str]:
    """A warning for what a session gets from outside the repository, since no cell may."""
    inside = within_repository(root)
    why = "it is outside the repository" if inside else "no git repository holds both"
    fix = "move it in" if inside else "run `git init` in the folder that holds it"
    for folder in _short_of_home(root)[len(inside) or 1 :]:
        for path in _held(folder, STANDING if inside else (*LISTED, *STANDING)):
            yield (
                f"{os.path.relpath(path, root.resolve())}: Claude Code loads it here too, and "
                f"wordopt leaves it out, since {why}; to include it, {fix}"
            )


def _held(folder: Path, names: tuple[str, ...]) -> list[Path]:
    return [folder / name for name in names if os.path.exists(folder / name)]
