"""A new wording as one commit in the plugin's own repository. Making it moves no ref or file."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from optimizer.errors import CheckFailed
from optimizer.files.git import Repo
from optimizer.plugin.layout import MANIFEST, MARKETPLACE
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.repository import path_in, plugin_repo, wording_at
from optimizer.plugin.surfaces import splice
from optimizer.plugin.surfaces.surface import Wording
from optimizer.workspace.surfaces_folder import mirror_files


@dataclass(frozen=True)
class PluginCommit:
    repo: Repo
    """At the top of the plugin's repository."""
    base: str
    commit: str
    plugin: Plugin
    """The plugin with the commit's files in it."""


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
    _require_inside(repo, plugin, new)
    for name, text in wording_at(repo, base or "HEAD", plugin, old).items():
        if base is None or text != old[name]:
            file = plugin.root.resolve() / plugin.surfaces[name].file
            raise CheckFailed(
                f"{file}: the wording to be replaced is not what HEAD holds; "
                "commit the plugin first"
            )
    assert base is not None

    files = _reworded_files(repo, base, plugin, new, bytes_of)
    if MANIFEST in plugin.files:
        manifest = files.get(MANIFEST) or repo.read(base, path_in(repo, plugin.root / MANIFEST))
        if manifest:
            files[MANIFEST] = bump_patch(manifest)

    committed = {path_in(repo, plugin.root / name): data for name, data in files.items()}
    committed |= _bumped_entry(repo, base, plugin)
    if Repo(workspace).top == repo.folder:
        committed |= _mirrors(repo, base, workspace, new)
    commit = repo.commit(base, committed, message)

    changed = {name: replace(plugin.files[name], data=data) for name, data in files.items()}
    return PluginCommit(repo, base, commit, replace(plugin, files={**plugin.files, **changed}))


def _require_inside(repo: Repo, plugin: Plugin, wording: Wording) -> None:
    for name in wording:
        path = plugin.root / plugin.surfaces[name].file
        if not path.resolve().is_relative_to(repo.folder):
            raise CheckFailed(
                f"{path}: is a link to {path.resolve()}, outside the repository, so it cannot be "
                "committed here; copy the wording there from `wordopt status`"
            )


def _bumped_entry(repo: Repo, base: str, plugin: Plugin) -> dict[str, bytes]:
    """For a plugin that a marketplace's entry defines, the entry may hold the version."""
    entry = plugin.entry
    if entry is None or not entry.marketplace.resolve().is_relative_to(repo.folder):
        return {}

    def version_of(listing: Any) -> Any:
        listed = [each for each in listing["plugins"] if isinstance(each, dict)]
        return [each.get("version") for each in listed if each.get("name") == entry.name]

    path = path_in(repo, entry.marketplace / MARKETPLACE)
    listing = repo.read(base, path)
    return {path: bump_patch(listing, version_of)} if listing else {}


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


def bump_patch(
    manifest: bytes, version_of: Callable[[Any], Any] = lambda top: top.get("version")
) -> bytes:
    """Installed plugins are cached by version, so users get new wording only with a new one."""
    version = version_of(json.loads(manifest))
    for found in re.finditer(rb'"version"\s*:\s*"v?\d+\.\d+\.(\d+)', manifest):
        start, end = found.span(1)
        patch = b"%d" % (int(found[1]) + 1)
        bumped = manifest[:start] + patch + manifest[end:]
        # A nested object may have a "version" of its own.
        if version_of(json.loads(bumped)) != version:
            return bumped
    return manifest
