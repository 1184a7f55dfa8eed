"""Reword files where they are, with a backup, for a plugin that no branch would reach."""

import json
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from optimizer.commands.shared.landing_journal import JOURNAL, rewrite, settle
from optimizer.errors import CheckFailed
from optimizer.files.text import write_atomically
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces import splice
from optimizer.plugin.surfaces.surface import Wording
from optimizer.store.audit_entries import AppliedEntry
from optimizer.store.audit_log import Audit
from optimizer.workspace.surfaces_folder import mirror_files

BACKUPS = "runs/backups"


def obstacles_in_place(plugin: Plugin, surfaces: Iterable[str]) -> Iterator[str]:
    for file in dict.fromkeys(plugin.surfaces[name].file for name in surfaces):
        path = (plugin.root / file).resolve()
        # The new file is written beside the old one, and then takes its place.
        for needed in (path, path.parent):
            if not (os.access(needed, os.W_OK) and needed.stat().st_mode & 0o222):
                yield f"{needed}: is read-only, so it cannot be reworded; make it writable"
                break


def reworded(plugin: Plugin, new: Wording) -> Plugin:
    """The plugin with this wording in its files. Nothing is written."""
    files = dict(plugin.files)
    for name, text in new.items():
        surface = plugin.surfaces[name]
        file = files[surface.file]
        files[surface.file] = replace(file, data=splice.splice(file.data, surface, text))
    return replace(plugin, files=files)


def apply_in_place(
    plugin: Plugin, root: Path, audit: Audit, new: Wording, facts: dict[str, Any]
) -> Path:
    """Gives the folder that holds the files as they were."""
    before = _on_disk(plugin, {name: plugin.baseline[name] for name in new}, "it was tested")
    after = dict(before)
    for name, text in new.items():
        surface = plugin.surfaces[name]
        after[surface.file] = splice.splice(after[surface.file], surface, text)
    change = uuid.uuid4().hex
    backup = f"{BACKUPS}/{facts['run']}-{change[:7]}"
    (root / backup).mkdir(mode=0o700, parents=True)
    for file, data in before.items():
        write_atomically(_copy_in(root / backup, file), data)
    facts = {**facts, "commit": change, "base": "", "branch": "", "backup": backup}
    _write_all(plugin, root, audit, "applied", facts, before, after)
    _follow_in_mirrors(root, facts["before"], new)
    return root / backup


def undo_in_place(
    plugin: Plugin, root: Path, audit: Audit, promotion: AppliedEntry, facts: dict[str, Any]
) -> None:
    """Each surface gets its old bytes back. Whatever else was edited since stays as it is."""
    backup = root / (promotion.backup or "")
    if gone := [name for name in promotion.after if name not in plugin.surfaces]:
        raise CheckFailed(f"{gone[0]} is no longer tuned here; copy its file back from {backup}")
    standing = {
        name: text
        for name, text in promotion.after.items()
        if plugin.baseline.get(name) != promotion.before[name]
    }
    before = _on_disk(plugin, standing, f"the promotion (its old text is in {backup})")
    after = dict(before)
    for name in standing:
        surface, text = plugin.surfaces[name], promotion.before[name]
        data, copy = after[surface.file], _copy_in(backup, surface.file)
        original = copy.read_bytes() if copy.is_file() else None
        if original and splice.read(original, surface) == text:
            after[surface.file] = splice.transplant(data, original, surface)
        else:
            after[surface.file] = splice.splice(data, surface, text)
    _write_all(plugin, root, audit, "reverted", facts, before, after)
    _follow_in_mirrors(root, promotion.after, promotion.before)


def _follow_in_mirrors(root: Path, old: Wording, new: Wording) -> None:
    """The workspace's copies of the wording, but for any that the user is editing."""
    was = mirror_files(old)
    for name, data in mirror_files(new).items():
        if (root / name).is_file() and (root / name).read_bytes() == was[name]:
            write_atomically(root / name, data)


def _copy_in(backup: Path, file: str) -> Path:
    """Not under its own name, so that Claude Code never loads a backup as a skill."""
    return backup / f"{file.replace('../', '__/')}.bak"


def _on_disk(plugin: Plugin, expected: Wording, since: str) -> dict[str, bytes]:
    if problem := next(obstacles_in_place(plugin, expected), None):
        raise CheckFailed(problem)
    files: dict[str, bytes] = {}
    for name, text in expected.items():
        surface = plugin.surfaces[name]
        path = plugin.root / surface.file
        if splice.read(files.setdefault(surface.file, path.read_bytes()), surface) != text:
            raise CheckFailed(
                f"{path.resolve()}: its wording was edited after {since}, so nothing is changed"
            )
    return files


def _write_all(
    plugin: Plugin,
    root: Path,
    audit: Audit,
    event: str,
    facts: dict[str, Any],
    before: Mapping[str, bytes],
    after: Mapping[str, bytes],
) -> None:
    paths = {file: (plugin.root / file).resolve() for file in before}
    files = {
        file: {"path": str(path), "before": before[file].decode(), "after": after[file].decode()}
        for file, path in paths.items()
    }
    write_atomically(root / JOURNAL, json.dumps({"files": files, "event": event, "facts": facts}))
    try:
        for file, path in paths.items():
            if path.read_bytes() != before[file]:
                raise CheckFailed(f"{path}: was edited just now, so nothing is changed; try again")
            rewrite(path, after[file])
    finally:
        settle(root, audit)
