"""The hash lock: proof that every result was measured with the same instrument."""

import json
import os
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from optimizer.errors import BadInput, CheckFailed
from optimizer.files.schema import Schema, Version, validate
from optimizer.files.text import parse_json, read_bytes, write_atomically
from optimizer.workspace.plugin_state import free_documents
from optimizer.workspace.snapshot import LOCK, Snapshot
from optimizer.workspace.workspace import Workspace

RELOCK = 'wordopt lock --reason "what changed and why"'
MAX_LOCK_BYTES = 50_000_000
_MAX_LISTED = 10
_IF_UPGRADED = (
    "If you changed nothing: an older wordopt gave runs other files of the plugin than "
    "Claude Code loads. Relock to measure with the right ones.\n"
)
_IF_IGNORED = (
    "Files that git ignores, or that are named like secrets, are left out of runs "
    "and of the lock. An older wordopt took them in, so if you changed nothing, relock.\n"
)


class Lock(Schema):
    version: Version = 1
    reason: str
    created: str
    digests: dict[str, str]
    files: dict[str, str]


def write_lock(workspace: Workspace, reason: str) -> Lock:
    created = datetime.now(UTC).isoformat(timespec="seconds")
    lock = Lock(
        reason=reason, created=created, digests=workspace.digests, files=workspace.snapshot.hashes
    )
    write_atomically(workspace.root / LOCK, json.dumps(lock.model_dump(), indent=1) + "\n")
    return lock


def differences(snapshot: Snapshot, *, plugins: bool = True) -> list[str]:
    """A line for each file that was edited, added or removed since the lock was written.

    Without `plugins`, the files of the plugin and its rivals are free to differ. So, always, is
    the text of a document that no cell is given unasked, such as a README.
    """
    if not (snapshot.root / LOCK).exists():
        return [f"{LOCK}: is missing"]
    try:
        locked = locked_files(read_bytes(snapshot.root / LOCK, MAX_LOCK_BYTES))
    except BadInput as error:
        return [str(error)]
    if plugins:
        locked |= {name: snapshot.hashes[name] for name in _edited_documents(locked, snapshot)}
    return changes_since(locked, snapshot, plugins=plugins)


def edited_documents(snapshot: Snapshot) -> dict[str, str]:
    """Those whose edits the lock lets pass, with the hashes that it has for them."""
    try:
        locked = locked_files(read_bytes(snapshot.root / LOCK, MAX_LOCK_BYTES))
    except BadInput:
        return {}
    return _edited_documents(locked, snapshot)


def _edited_documents(locked: dict[str, str], snapshot: Snapshot) -> dict[str, str]:
    edited = {name for name, sha in snapshot.hashes.items() if locked.get(name, sha) != sha}
    return {name: locked[name] for name in edited and edited & free_documents(snapshot)}


def locked_files(data: bytes) -> dict[str, str]:
    return validate(Lock, parse_json(data.decode("utf-8-sig", "replace"), LOCK), LOCK).files


def changes_since(locked: dict[str, str], snapshot: Snapshot, *, plugins: bool) -> list[str]:
    now = snapshot.hashes
    lines = []
    for name in sorted(locked.keys() | now.keys()):
        if not plugins and name.startswith(("plugin/", "rivals/")):
            continue
        if name not in locked:
            change = "added"
        elif name not in now:
            change = "removed"
        elif locked[name] != now[name]:
            change = "edited"
        else:
            continue
        lines.append(f"{_path_from_workspace(name, snapshot)}: {change}")
    return list(dict.fromkeys(lines))


def in_brief(changes: list[str]) -> list[str]:
    """`differences` for a person: where there are many, a count for each folder."""
    if len(changes) <= _MAX_LISTED:
        return changes
    by_folder = defaultdict(list)
    for line in changes:
        name, _, change = line.rpartition(": ")
        by_folder[_top_folder(name), change].append(line)
    return [
        lines[0] if len(lines) == 1 else f"{folder}/: {len(lines):,} {change}"
        for (folder, change), lines in by_folder.items()
    ]


def _top_folder(name: str) -> str:
    """Such as `scenarios`, `frozen/fixtures` or `../plugin`."""
    parts = name.split("/")
    depth = parts.count("..") + (2 if parts[1:2] == ["fixtures"] else 1)
    return "/".join(parts[:depth])


def _path_from_workspace(name: str, snapshot: Snapshot) -> str:
    """The lock has the plugin under `plugin/`, wherever its folder is."""
    if name.startswith("reserve/fixtures/"):
        # The names of a held-out fixture's files would give its task away.
        return "/".join(name.split("/")[:3])
    if name.startswith("plugin/"):
        folder = snapshot.config.plugin
        if snapshot.plugin.entry:
            folder = Path(os.path.relpath(snapshot.plugin.root, snapshot.root)).as_posix()
        return folder + name.removeprefix("plugin")
    return name


def open_locked(root: Path, named: Callable[[Snapshot], Snapshot] = lambda each: each) -> Workspace:
    """Whoever runs or grades cells gives `named_snapshot`, which asks Claude Code for names."""
    snapshot = Snapshot.take(root)
    require_lock(snapshot)
    return Workspace(named(snapshot)).require_both_polarities()


def _locked_what_is_ignored(snapshot: Snapshot) -> bool:
    try:
        locked = locked_files(read_bytes(snapshot.root / LOCK, MAX_LOCK_BYTES))
    except BadInput:
        return False
    folders = {f"rivals/{rival.name}/": rival for rival in snapshot.rivals}
    return any(
        name.startswith(folder) and plugin.ignores(name.removeprefix(folder))
        for folder, plugin in {"plugin/": snapshot.plugin, **folders}.items()
        for name in locked.keys() - snapshot.hashes.keys()
    )


def require_lock(snapshot: Snapshot, *, plugins: bool = True) -> None:
    changed = differences(snapshot, plugins=plugins)
    if changed:
        listed = "".join(f"\n  {line}" for line in in_brief(changed))
        only_in_plugins = plugins and not differences(snapshot, plugins=False)
        why = _IF_UPGRADED if only_in_plugins and snapshot.config.layout_version == 1 else ""
        if plugins and _locked_what_is_ignored(snapshot):
            why = _IF_IGNORED
        raise CheckFailed(
            f"the lock does not hold:{listed}\n{why}Undo that, or accept it: {RELOCK}",
            changed=changed,
        )
