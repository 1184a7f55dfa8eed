"""A plugin made of links to skills that live elsewhere, which is all that `plugin eval` loads."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from optimizer.errors import BadInput
from optimizer.files.tree import read_tree
from optimizer.plugin.plugin import Plugin


def links_to(plugin: Plugin) -> dict[str, Path]:
    """Each folder of a plugin that holds a skill, commands or agents, and where it really is."""
    links = {
        f"skills/{name}": (plugin.root / file).parent.resolve()
        for name, file in plugin.skills.items()
        if PurePosixPath(file).name == "SKILL.md"
    }
    # Claude Code follows a link to a folder of commands or agents, but not to one of their files.
    for kind, documents in (("commands", plugin.commands), ("agents", plugin.agents)):
        for file in documents.values():
            parents = list(PurePosixPath(file).parents)
            usual = [folder for folder in parents if folder.name == kind]
            links.setdefault(kind, (plugin.root / (usual or parents)[0]).resolve())
    return links


def refuse_replacing(folder: Path, links: Mapping[str, Path]) -> None:
    """Only a link, or a copy that is the same as its original, gives way."""
    for name, target in links.items():
        path = folder / name
        if path.exists() and not path.is_symlink() and not _is_copy(path, target):
            raise BadInput(
                f"{path}: exists and is no link to {target}, and export overwrites nothing; "
                "remove it first"
            )


def _is_copy(path: Path, original: Path) -> bool:
    if path.resolve() == original or not path.is_dir():
        return False
    return all(
        (original / name).is_file() and (original / name).read_bytes() == file.data
        for name, file in read_tree(path).items()
    )


def write_links(folder: Path, links: Mapping[str, Path]) -> None:
    """They are relative, so they hold in any clone."""
    for name, target in links.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
        path.symlink_to(os.path.relpath(target, path.parent.resolve()))
