"""What stands in a plugin's folder where Claude Code does not load it."""

import posixpath
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from optimizer.errors import BadInput
from optimizer.files.tree import Tree
from optimizer.plugin.layout import components, hook_files, redirects

_MAX_NAMED = 3


def skipped_links(root: Path, files: Tree, manifest: Mapping[str, Any]) -> Iterator[str]:
    """A plugin's commands and agents that lie behind a link inside their folder.

    Claude Code follows such links in a project, and to a plugin's skills, but not to these.
    """
    for kind in ("commands", "agents"):
        places = {kind, *redirects(manifest, kind)}
        for file in components(files, manifest, kind, "plugin").values():
            path = file
            while path and path not in places and not (root / path).is_symlink():
                path = posixpath.dirname(path)
            if path and path not in places:
                yield file


def has_nothing(files: Tree, manifest: dict[str, Any]) -> bool:
    """No skill, command, agent or hook."""
    listed = (
        components(files, manifest, kind, "plugin") for kind in ("skills", "commands", "agents")
    )
    return not ("SKILL.md" in files or any(listed) or any(hook_files(files, manifest, "plugin")))


def refuse_misplaced(root: Path, files: Tree) -> None:
    for folder in ("skills", "commands", "agents", "hooks"):
        if any(name.startswith(f".claude-plugin/{folder}/") for name in files):
            raise BadInput(
                f"{root / '.claude-plugin' / folder}: Claude Code loads nothing from there; "
                f"move it up to {root / folder}"
            )


def skills_out_of_place(files: Tree) -> list[str]:
    """Why a plugin has nothing, if files that are meant as skills are the cause."""
    meant = [
        name for name in files if posixpath.basename(name).lower() in ("skill.md", "skills.md")
    ]
    return [
        f"{name}: is not loaded; a skill is skills/NAME/SKILL.md in a plugin, or "
        ".claude/skills/NAME/SKILL.md in a project, in those capitals, or a link there"
        for name in meant[:_MAX_NAMED]
    ]
