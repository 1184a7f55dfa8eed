"""Which files of a plugin's or a project's folder are read, and so go to every cell."""

import contextlib
import json
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from optimizer.files.tree import File, Tree, moved, read_file, read_tree
from optimizer.plugin.layout import (
    AGENTS_FILES,
    HOOKS,
    INSTRUCTIONS,
    MANIFEST,
    MCP_CONFIG,
    SETTINGS,
    hooks_only,
    imported,
    instruction_files,
    redirects,
)

_PROJECT_FOLDERS = ("skills", "commands", "agents", "hooks", "rules")
_LISTED = (".claude/skills/", ".claude/commands/", ".claude/agents/")
_PATH = re.compile(r"[\w.][\w./-]*\.\w+")
_VARIABLE_FOLDER = re.compile(r"\$\{?\w+\}?\\?\"?/")
_PRIVATE = re.compile(r"(^|/)\.(env|credentials|netrc|ssh|aws)|settings\.local")
_SCRIPT_IN_DOT_CLAUDE = re.compile(r"PLUGIN_ROOT\}?\\?\"?/(\.claude/[\w.-]+)")


def is_foreign(path: Path, root: Path) -> bool:
    """A workspace or `evals/` inside a plugin is no part of it: they hold the answers.

    Nor are its author's own `.env` and `.claude/`.
    """
    if path.parent == root and path.name in ("evals", ".claude", ".env"):
        return True
    return path.is_dir() and (path / "wordopt.yaml").is_file()


class Reader:
    """Reads one folder, and keeps a warning for each thing that it had to leave out."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.warnings: list[str] = []

    def plugin(self, workspace: Path | None, entry: Mapping[str, Any]) -> dict[str, File]:
        """All that is not foreign, and what the plugin says is in its `.claude/`."""

        def foreign(path: Path) -> bool:
            return is_foreign(path, self.root) or (path.is_dir() and path.resolve() == workspace)

        files = self._tree(".", foreign)
        named: dict[str, File] = {}
        for place in _places_in_dot_claude(self.root, files, entry):
            if (self.root / place).is_file():
                named[place] = read_file(self.root / place)
            else:
                named |= moved(self._tree(place, foreign), place)
        public = {name: file for name, file in named.items() if not _PRIVATE.search(name)}
        return self._linked(files | public, public)

    def project(self, also: Sequence[str]) -> dict[str, File]:
        """Only what steers Claude: a project's code, and a home folder's logins, stay behind."""
        in_folders: dict[str, File] = {}
        for folder in _PROJECT_FOLDERS:
            in_folders |= moved(self._tree(f".claude/{folder}"), f".claude/{folder}")
        # Those links are paths from their own folders. `_linked` finds them anew.
        in_folders = {name: replace(file, link=None) for name, file in in_folders.items()}
        for name in (*INSTRUCTIONS, *AGENTS_FILES, SETTINGS):
            self._warn_if_dead(self.root / name)
        # A linked skill is tuned under the name that Claude Code loads it by.
        as_loaded = [name for name in also if name in in_folders and name.startswith(_LISTED)]
        files = self._with_named(in_folders, [*INSTRUCTIONS, SETTINGS, *also], as_loaded)

        agents_files = self._with_named({}, AGENTS_FILES)
        in_force = instruction_files(agents_files | files)
        files = self._with_named(files, in_force)
        self._warn_of_hidden(files, agents_files)
        return self._linked(files, in_folders)

    def _tree(self, place: str, skip: Callable[[Path], bool] = lambda _: False) -> dict[str, File]:
        folder = self.root / place
        self._warn_if_dead(folder)
        broken: list[Path] = []
        files = read_tree(folder, follow=True, skip=skip, broken=broken.append)
        for link in sorted(broken):
            if (link / "SKILL.md").is_file() and link.parent.name == "skills":
                # A repository that is itself a skill may list itself, as in `skills/NAME -> ..`.
                name = (link / "SKILL.md").relative_to(folder).as_posix()
                files[name] = read_file(link / "SKILL.md", self._real_name(link / "SKILL.md"))
            elif link.exists():
                self._warn(link, "links to a folder that holds it, so it is left out; remove it")
            else:
                self._warn_if_dead(link)
        return files

    def _warn_if_dead(self, path: Path) -> None:
        if path.is_symlink() and not path.exists():
            problem = f"is a dead link to {os.readlink(path)}, which Claude Code skips"
            self._warn(path, f"{problem}; mend or remove it")

    def _warn(self, path: Path, problem: str) -> None:
        self.warnings.append(f"{path.relative_to(self.root).as_posix()}: {problem}")

    def _with_named(
        self, before: Tree, names: Iterable[str], without_target: Sequence[str] = ()
    ) -> dict[str, File]:
        """With these files, their links' targets, and the files that they name at any remove."""
        files = dict(before)
        wanted = list(dict.fromkeys(names))
        for name in wanted:  # The list grows as it is read.
            if name.startswith("..") or not (self.root / name).is_file():
                continue
            link = None if name in without_target else self._real_name(self.root / name)
            target = link or name
            files[name] = read_file(self.root / name, link=None if target == name else target)
            for path in (target, *_paths_named_in(name, files[name].data)):
                if path not in wanted and not _PRIVATE.search(path):
                    wanted.append(path)
        return files

    def _real_name(self, path: Path) -> str | None:
        real, real_root = path.resolve(), self.root.resolve()
        return real.relative_to(real_root).as_posix() if real.is_relative_to(real_root) else None

    def _linked(self, files: Tree, from_subfolders: Iterable[str]) -> dict[str, File]:
        """Of the names for one file, all but one get it as their `link`, and so follow its edits.

        That one is the file's real name if it was read. Otherwise it is a path through a link,
        which a promotion resolves.
        """
        linked = dict(sorted(files.items()))
        unsure = {*from_subfolders}
        unsure.update(name for name, file in files.items() if file.link and file.link not in files)
        first_name: dict[Path, str] = {}
        for name in sorted(unsure & files.keys()):
            real = (self.root / name).resolve()
            target = self._real_name(real)
            if target not in files:
                target = first_name.setdefault(real, name)
            linked[name] = replace(files[name], link=None if target == name else target)
        return linked

    def _warn_of_hidden(self, files: Tree, agents_files: Tree) -> None:
        arriving = [files[name] for name in instruction_files(files)]
        hiding = [name for name in INSTRUCTIONS if name in files and files[name].data.strip()]
        for name in AGENTS_FILES:
            if not hiding or name not in agents_files:
                continue
            if all(file.data != agents_files[name].data for file in arriving):
                line = "@" + posixpath.relpath(name, posixpath.dirname(hiding[0]) or ".")
                self.warnings.append(
                    f"{name}: Claude Code does not read it, since there is a {hiding[0]}; "
                    f"if it is meant for Claude too, add the line {line} there"
                )


def _paths_named_in(name: str, data: bytes) -> list[str]:
    """A Markdown file's imports, or all that looks like a path in settings or a script."""
    if name.endswith(".md"):
        return imported(name, data.decode(errors="replace"))
    text = hooks_only(name, data).decode(errors="replace")
    # "$CLAUDE_PROJECT_DIR"/bin/start.sh names bin/start.sh.
    text = _VARIABLE_FOLDER.sub(" ", text)
    return [posixpath.normpath(path) for path in _PATH.findall(text)]


def declared(files: Tree) -> dict[str, Any]:
    """The manifest, or nothing if it is broken: `Plugin.manifest` reports that."""
    with contextlib.suppress(KeyError, ValueError, TypeError, RecursionError):
        return dict(json.loads(files[MANIFEST].data))
    return {}


def _places_in_dot_claude(root: Path, files: Tree, entry: Mapping[str, Any]) -> list[str]:
    """Those that the manifest or the entry points to, and those that hooks and servers run from."""
    manifests = (declared(files), entry)
    configs = [HOOKS, MCP_CONFIG]
    places = []
    for manifest in manifests:
        for key in ("skills", "commands", "agents", "hooks", "mcpServers"):
            places += redirects(manifest, key)
        configs += [*redirects(manifest, "hooks"), *redirects(manifest, "mcpServers")]
    texts = [json.dumps(manifests)]
    for name in configs:
        if not name.startswith(("..", "/")) and (root / name).is_file():
            texts.append(read_file(root / name).data.decode(errors="replace"))
    places += _SCRIPT_IN_DOT_CLAUDE.findall("\n".join(texts))
    inside = [place for place in map(posixpath.normpath, places) if place.startswith(".claude/")]
    return sorted(set(inside))
