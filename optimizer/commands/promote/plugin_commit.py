"""A new wording as one commit in the plugin's own repository. Making it moves no ref or file."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from optimizer.checks.copies import rebuild_warnings
from optimizer.errors import CheckFailed
from optimizer.files.git import Repo
from optimizer.plugin.copies import Copies, find_copies, reworded
from optimizer.plugin.layout import MANIFEST
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.repository import path_in, plugin_repo, wording_at
from optimizer.plugin.surfaces import splice
from optimizer.plugin.surfaces.surface import Wording
from optimizer.plugin.versions import bump_patch, bumped_elsewhere
from optimizer.workspace.config import CONFIG
from optimizer.workspace.lock import RELOCK
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.surfaces_folder import mirror_files


@dataclass(frozen=True)
class PluginCommit:
    repo: Repo
    """At the top of the plugin's repository."""
    base: str
    commit: str
    plugin: Plugin
    """The plugin with the commit's files in it."""
    notes: tuple[str, ...] = ()
    """What else it changes, and what it leaves to do."""


def plugin_before(plugin: Plugin, commit: str, surface: str) -> Plugin:
    """The plugin at the path that it had when this commit reworded the surface."""
    repo = plugin_repo(plugin)
    if surface not in plugin.surfaces:
        return plugin
    file = plugin.surfaces[surface].file
    changed = repo.maybe("diff-tree", "-r", "--name-only", "--no-commit-id", "-z", commit) or ""
    paths = [path for path in changed.split("\0") if f"/{path}".endswith(f"/{file}")]
    if not paths or path_in(repo, plugin.root / file) in paths:
        return plugin
    return replace(plugin, root=repo.folder / paths[0].removesuffix(file))


def prepare(
    plugin: Plugin,
    workspace: Path,
    old: Wording,
    new: Wording,
    message: str,
    bytes_of: tuple[str, Path] | None = None,
) -> PluginCommit:
    """`bytes_of` is a commit whose own spelling is to be restored, and the plugin's root then."""
    repo = plugin_repo(plugin)
    base = repo.resolve("HEAD")
    if problem := next(obstacles_to_commit(repo, plugin, old), None):
        raise CheckFailed(problem)
    assert base is not None

    files = _reworded_files(repo, base, plugin, new, bytes_of)
    notes = []
    if MANIFEST in plugin.files:
        manifest = files.get(MANIFEST) or repo.read(base, path_in(repo, plugin.root / MANIFEST))
        if manifest:
            files[MANIFEST] = bump_patch(manifest)
            if files[MANIFEST] != manifest:
                version = json.loads(files[MANIFEST])["version"]
                notes.append(
                    f"It raises the version to {version}, so that installed copies update."
                )

    committed = {path_in(repo, plugin.root / name): data for name, data in files.items()}
    restored = bytes_of[0] if bytes_of else None
    copies, in_copies = _reworded_copies(repo, base, plugin, old, new, restored)
    # A surface's own file, such as a marketplace with a hook in it, may hold a version too.
    versions = bumped_elsewhere(repo, base, plugin, committed)
    committed |= in_copies | versions
    if Repo(workspace).top == repo.folder:
        committed |= _mirrors(repo, base, workspace, new)
    commit = repo.commit(base, committed, message)

    root = plugin.root.resolve()
    others = {repo.folder / path: data for path, data in (in_copies | versions).items()}
    files |= {name: others[root / name] for name in plugin.files if root / name in others}
    changed = {name: replace(plugin.files[name], data=data) for name, data in files.items()}
    promoted = replace(plugin, files={**plugin.files, **changed})
    if in_copies:
        notes.append(f"The wording is also changed in {', '.join(in_copies)}.")
    if versions:
        notes.append(f"The version is also raised in {', '.join(versions)}.")
    if others:
        notes += _lock_notes(workspace, promoted)
    notes += [f"Warning: {warning}." for warning in rebuild_warnings(copies)]
    return PluginCommit(repo, base, commit, promoted, tuple(notes))


def obstacles_to_commit(repo: Repo, plugin: Plugin, old: Wording) -> Iterator[str]:
    for name, text in wording_at(repo, "HEAD", plugin, old).items():
        path = plugin.root / plugin.surfaces[name].file
        if not path.resolve().is_relative_to(repo.folder):
            yield (
                f"{path}: is a link to {path.resolve()}, outside the repository, so it cannot be "
                "committed here; tune it in that folder, or copy the wording there by hand"
            )
        elif text != old[name]:
            yield (
                f"{path.resolve()}: the wording to be replaced is not what HEAD holds; "
                "commit the plugin first"
            )


def _reworded_copies(
    repo: Repo, base: str, plugin: Plugin, old: Wording, new: Wording, restored: str | None
) -> tuple[Copies, dict[str, bytes]]:
    """`restored` is a commit whose own spelling a copy gets back, unless it was edited since."""
    known = find_copies(repo, restored, plugin, new).files if restored else {}
    copies = find_copies(repo, base, plugin, old, known)
    files = {}
    for file, names in copies.files.items():
        data = repo.read(base, file) or b""
        files[file] = reworded(plugin, file, data, {name: old[name] for name in names}, new)
        if restored and file in known:
            original = repo.read(restored, file) or b""
            if reworded(plugin, file, original, {n: new[n] for n in known[file]}, old) == data:
                files[file] = original
    return copies, files


def _lock_notes(workspace: Path, promoted: Plugin) -> list[str]:
    """A file that the workspace does not list as `in_step` is locked whole."""
    if not (workspace / CONFIG).is_file():
        return []
    snapshot = Snapshot.take(workspace)
    if replace(snapshot, plugin=promoted).hashes == snapshot.hashes:
        return []
    return [f"Some of these files are locked, so once this is merged run: {RELOCK}"]


def _reworded_files(
    repo: Repo, base: str, plugin: Plugin, new: Wording, bytes_of: tuple[str, Path] | None
) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for name, text in new.items():
        surface = plugin.surfaces[name]
        path = path_in(repo, plugin.root / surface.file)
        # Two surfaces may share a file.
        data = files.get(surface.file) or repo.read(base, path) or b""
        source = None
        if bytes_of:
            commit, root = bytes_of
            source = repo.read(commit, path_in(repo, root / surface.file))
        if source:
            files[surface.file] = splice.transplant(data, source, surface)
        else:
            files[surface.file] = splice.splice(data, surface, text)
    return files


def _mirrors(repo: Repo, base: str, workspace: Path, new: Wording) -> dict[str, bytes]:
    """The workspace's committed copies of the wording, but for any that the user is editing."""
    mirrors = {}
    for name, data in mirror_files(new).items():
        path = path_in(repo, workspace / name)
        tracked = repo.read(base, path) is not None
        if tracked and not repo.line("status", "--porcelain", "--", path):
            mirrors[path] = data
    return mirrors
