"""A plugin's version, wherever its repository's manifests and marketplaces state it."""

import contextlib
import json
import posixpath
import re
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath
from typing import Any

from optimizer.files.git import Repo
from optimizer.plugin.layout import MANIFEST
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.repository import path_in

MANIFEST_NAMES = (
    "plugin.json",
    "marketplace.json",
    "gemini-extension.json",
    "qwen-extension.json",
    "package.json",
    "package-lock.json",
)
_VERSION = re.compile(rb'"version"\s*:\s*"v?\d+\.\d+\.(\d+)')
Holders = Callable[[Any], list[Any]]
"""From a parsed file, the objects whose `version` is the plugin's."""


def bump_patch(manifest: bytes, holders: Holders = lambda top: [top]) -> bytes:
    """Installed plugins are cached by version, so users get new wording only with a new one."""

    def count(data: bytes, version: str) -> int:
        return [each.get("version") for each in holders(json.loads(data))].count(version)

    for version in {str(each.get("version")) for each in holders(json.loads(manifest))}:
        for found in reversed(list(_VERSION.finditer(manifest))):
            if manifest.startswith(version.encode(), manifest.rindex(b'"', 0, found.end()) + 1):
                start, end = found.span(1)
                bumped = manifest[:start] + b"%d" % (int(found[1]) + 1) + manifest[end:]
                # Another object may have the same "version".
                if count(bumped, version) < count(manifest, version):
                    manifest = bumped
    return manifest


def without_versions(data: bytes) -> bytes:
    """The same whatever the patch versions are."""
    return _VERSION.sub(lambda found: found[0][: found.start(1) - found.start()], data)


def bumped_elsewhere(
    repo: Repo, commit: str, plugin: Plugin, edited: Mapping[str, bytes]
) -> dict[str, bytes]:
    """Each file but the plugin's own manifest that has its version, with the next one."""
    if not plugin.root.resolve().is_relative_to(repo.folder):
        return {}
    root = PurePosixPath(path_in(repo, plugin.root))
    own = repo.read(commit, str(root / MANIFEST)) if MANIFEST in plugin.files else None
    version = json.loads(own).get("version") if own else None
    if version is None and plugin.entry:
        version = plugin.entry.fields.get("version")
    if not own and version is None:
        return {}
    names = {plugin.name, plugin.entry.name if plugin.entry else plugin.name}
    bumped = {}
    for file in repo.line("ls-tree", "-r", "--name-only", "-z", commit).split("\0"):
        path = PurePosixPath(file)
        if path.name not in MANIFEST_NAMES or path == root / MANIFEST:
            continue
        folder = _described_folder(path)
        if folder != root and not (path.name == "marketplace.json" and root.is_relative_to(folder)):
            continue

        def holders(top: Any, path: PurePosixPath = path, has_own: bool = bool(own)) -> list[Any]:
            found = [e for e in _holders(top, path, root, names, has_own) if isinstance(e, dict)]
            if version is None and path.name == "marketplace.json":  # Only the entry states it.
                return found
            return [each for each in found if each.get("version") == version]

        data = edited.get(file) or repo.read(commit, file) or b""
        # Another tool's file may be a link, or no JSON of the usual shape.
        with contextlib.suppress(ValueError, AttributeError, TypeError):
            if (new := bump_patch(data, holders)) != data:
                bumped[file] = new
    return bumped


def _described_folder(path: PurePosixPath) -> PurePosixPath:
    """The folder above `.codex-plugin/`, `.github/plugin/` and their like, or else its own."""
    folder = path.parent
    if folder.name in ("plugin", "plugins") and folder.parent.name.startswith("."):
        return folder.parent.parent
    return folder.parent if re.fullmatch(r"\.[\w-]*plugin", folder.name) else folder


def _holders(
    top: Any, path: PurePosixPath, root: PurePosixPath, names: set[str], has_manifest: bool
) -> list[Any]:
    if path.name != "marketplace.json":
        # Entries with no manifest may share a folder, and then its files are not one plugin's.
        is_its_own = has_manifest or top.get("name") in names
        return [top, top.get("packages", {}).get("")] if is_its_own else []

    def is_its_entry(entry: Any) -> bool:
        if not isinstance(entry, dict):
            return False
        source = entry.get("source")
        if entry.get("name") in names or not has_manifest or not isinstance(source, str):
            return entry.get("name") in names
        is_here = posixpath.normpath(_described_folder(path) / source) == str(root)
        return is_here and not any(each.get("name") in names for each in top["plugins"])

    return list(filter(is_its_entry, top.get("plugins", [])))
