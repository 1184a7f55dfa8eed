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

from optimizer.files.ignored import PACKAGES, Ignored, ignored_among, is_secret, is_wholly_ignored
from optimizer.files.own_reports import is_own_report
from optimizer.files.tree import MAX_FILE_BYTES, File, Tree, moved, read_file, read_tree
from optimizer.plugin.dependencies import (
    SCRIPTS,
    holds_packages,
    is_dependency,
    is_workspace,
    links,
)
from optimizer.plugin.installed import json_object
from optimizer.plugin.layout import (
    AGENTS_FILES,
    HOOKS,
    INSTRUCTIONS,
    MANIFEST,
    MCP_CONFIG,
    PERSONAL_FOLDERS,
    PERSONAL_SETTINGS,
    SETTINGS,
    imported,
    instruction_files,
    redirects,
)
from optimizer.plugin.mcp_project import server_files
from optimizer.plugin.settings import NO_HOOKS, for_cells, shaping

_PROJECT_FOLDERS = ("skills", "commands", "agents", "hooks", "rules")
_LISTED = (".claude/skills/", ".claude/commands/", ".claude/agents/")
_PATH = re.compile(r"[\w.][\w./-]*\.\w+")
_VARIABLE_FOLDER = re.compile(r"\$\{?\w+\}?\\?\"?/")
_COMPONENTS = ("skills", "commands", "agents", "hooks", "mcpServers")
_USUAL_PLACES = (MANIFEST, MCP_CONFIG, HOOKS, "SKILL.md", "skills", "commands", "agents")
_IN_PLUGIN_ROOT = re.compile(r"PLUGIN_ROOT\}?\\?\"?/([\w.@/-]+)")
_SCRIPT_IN_DOT_CLAUDE = re.compile(r"PLUGIN_ROOT\}?\\?\"?/(\.claude/[\w.-]+)")


def is_foreign(path: Path, root: Path) -> bool:
    """A workspace or `evals/` inside a plugin is no part of it: they hold the answers.

    Nor are its author's own `.env` and `.claude/`.
    """
    if path.parent == root and path.name in ("evals", ".claude", ".env"):
        return True
    return path.is_dir() and is_workspace(path)


class Reader:
    """Reads one folder, and keeps a warning for each thing that it had to leave out."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.warnings: list[str] = []
        self.ignored: list[Path] = []
        """What was left out because git ignores it. A folder stands for all that it holds."""
        self.dependencies: dict[str, str] = {}
        """Those of them that cells get a link to, and their real paths."""

    def plugin(
        self, workspace: Path | None, entry: Mapping[str, Any], also: Sequence[str]
    ) -> dict[str, File]:
        """All that is neither foreign nor ignored, and what Claude Code loads even so."""

        def foreign(path: Path) -> bool:
            return is_foreign(path, self.root) or (path.is_dir() and path.resolve() == workspace)

        files = self._tree(".", foreign)
        left_out = set(self.ignored)

        def is_ignored(name: str) -> bool:
            path = self.root / name
            is_below = not left_out.isdisjoint([path, *path.parents])
            return is_below and not is_secret(name) and os.path.exists(path)

        named: dict[str, File] = {}

        def add(places: Iterable[str]) -> None:
            for place in sorted(set(places)):
                if (self.root / place).is_file():
                    named[place] = read_file(self.root / place)
                else:
                    named.update(moved(self._tree(place, foreign), place))

        add(filter(is_ignored, [*_USUAL_PLACES, *also]))
        manifests = (declared(files | named), entry)
        places = [place for each in manifests for place in _places(each, _COMPONENTS)]
        commands = _commands(self.root, manifests)
        add(filter(is_ignored, places))
        add(filter(_is_in_dot_claude, [*places, *_SCRIPT_IN_DOT_CLAUDE.findall(commands)]))
        started = _inside(_IN_PLUGIN_ROOT.findall(commands))
        started += self._built_and_named_by(started, files)
        run = list(filter(is_ignored, started))
        add(filter(self._is_own_script, run))

        files = self._linked(files | named, named)
        # A program's ignored folder holds its modules.
        programs = [self.root / name for name in run if name in files or self._is_program(name)]
        needed = {each for path in programs for each in (path, *path.parents)}
        wanted = [path for path in self.ignored if path in needed or is_dependency(path)]
        self.dependencies = links(self.root, wanted, files)
        return files

    def _built_and_named_by(self, started: Sequence[str], files: Tree) -> list[str]:
        """The scripts in a built folder that a wrapper, such as `hooks/run.sh`, goes on to run."""
        names = []
        for wrapper in filter(files.__contains__, started):
            for path in _paths_named_in(wrapper, files[wrapper].data):
                names += [path, posixpath.join(posixpath.dirname(wrapper), path)]
        return [
            name
            for name in _inside(names)
            if name.endswith(SCRIPTS)
            and any(is_dependency(self.root / folder) for folder in Path(name).parents[:-1])
        ]

    def _is_own_script(self, name: str) -> bool:
        """It is copied, so that it finds the cell's files beside it, and not the real ones."""
        path = self.root / name
        if not name.endswith((*SCRIPTS, ".md")) or not path.is_file() or self._in_packages(name):
            return False
        return path.stat().st_size <= MAX_FILE_BYTES

    def _is_program(self, name: str) -> bool:
        path = self.root / name
        return path.is_file() and (name.endswith(SCRIPTS) or os.access(path, os.X_OK))

    def _in_packages(self, name: str) -> bool:
        return any(holds_packages(self.root / folder) for folder in Path(name).parents[:-1])

    def personal(self) -> dict[str, File]:
        """Of a user's config folder, what is listed and the settings that shape the listing."""
        files: dict[str, File] = {}
        for folder in PERSONAL_FOLDERS:
            files |= moved(self._tree(folder, lambda path: is_foreign(path, self.root)), folder)
        files = {name: replace(file, link=None) for name, file in files.items()}
        kept = shaping(json_object(self.root / PERSONAL_SETTINGS))
        kept.pop(NO_HOOKS, None)  # It would stop the hooks by which a cell holds calls back.
        settings = File(json.dumps(kept, sort_keys=True).encode())
        return self._linked(files, files) | {PERSONAL_SETTINGS: settings}

    def project(self, also: Sequence[str], *, servers: bool) -> dict[str, File]:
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
        of_servers = server_files(self.root) if servers else {}
        files = of_servers | self._linked(files, in_folders)
        steering = {*in_folders, *in_force, *INSTRUCTIONS, SETTINGS, MCP_CONFIG, *also}
        return self._less_ignored(files, steering)

    def _less_ignored(self, files: Tree, steering: set[str]) -> dict[str, File]:
        """Of a project's ignored files, there stay those that steer Claude or that it starts."""
        steering = steering | {file.link for file in files.values() if file.link}
        configs = [name for name in (SETTINGS, MCP_CONFIG) if name in files]
        started = {path for name in configs for path in _paths_named_in(name, files[name].data)}
        ignored = ignored_among(self.root, sorted(files.keys() - steering))
        own = {name for name in ignored & started if self._is_own_script(name)}
        kept = {name: file for name, file in files.items() if name not in ignored - own}
        self.ignored += [self.root / name for name in ignored - own]

        wanted = list(filter(is_dependency, self.ignored))
        wanted += [self.root / name for name in ignored & started if self._is_program(name)]
        beside = {posixpath.dirname(name) for name in own if not name.startswith(".claude/")}
        wanted += filter(is_wholly_ignored, (self.root / folder for folder in beside - {""}))
        if any(b'"command"' in for_cells(name, files[name].data) for name in configs):
            code = [name for name in files if not name.endswith(".md")]
            folders = {self.root / folder for name in code for folder in Path(name).parents}
            wanted += filter(Path.is_dir, (each / name for each in folders for name in PACKAGES))
        self.dependencies = links(self.root, wanted, kept)
        return kept

    def _tree(self, place: str, skip: Callable[[Path], bool] = lambda _: False) -> dict[str, File]:
        folder = self.root / place
        self._warn_if_dead(folder)
        ignored = Ignored(folder)

        def stays_behind(path: Path) -> bool:
            if skip(path) or (path.is_dir() and is_workspace(path)):
                return True
            if path not in ignored or _is_loaded(path, path.relative_to(self.root)):
                return False
            self.ignored.append(path)
            return True

        broken: list[Path] = []
        files = read_tree(folder, follow=True, skip=stays_behind, broken=broken.append)
        for link in sorted(broken):
            if (link / "SKILL.md").is_file() and link.parent.name == "skills":
                # A repository that is itself a skill may list itself, as in `skills/NAME -> ..`.
                name = (link / "SKILL.md").relative_to(folder).as_posix()
                files[name] = read_file(link / "SKILL.md", self._real_name(link / "SKILL.md"))
            elif link.exists():
                self._warn(link, "links to a folder that holds it, so it is left out; remove it")
            else:
                self._warn_if_dead(link)
        return {name: file for name, file in files.items() if not is_own_report(file.data)}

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
            for path in _inside([target, *_paths_named_in(name, files[name].data)]):
                if is_secret(path):
                    self.ignored.append(self.root / path)
                elif path not in wanted:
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
    text = for_cells(name, data).decode(errors="replace")
    # "$CLAUDE_PROJECT_DIR"/bin/start.sh names bin/start.sh.
    text = _VARIABLE_FOLDER.sub(" ", text)
    return [posixpath.normpath(path) for path in _PATH.findall(text)]


def declared(files: Tree) -> dict[str, Any]:
    """The manifest, or nothing if it is broken: `Plugin.manifest` reports that."""
    with contextlib.suppress(KeyError, ValueError, TypeError, RecursionError):
        return dict(json.loads(files[MANIFEST].data))
    return {}


def _is_loaded(path: Path, name: Path) -> bool:
    """Claude Code finds skills, commands, agents and rules whether or not git ignores them."""
    if holds_packages(path) or path.name.startswith("."):
        return False
    if path.name == "SKILL.md" or os.path.isfile(path / "SKILL.md"):
        return True
    if path.suffix == ".js":  # Compiled beside its source, where a script imports it from.
        return path.with_suffix(".ts").is_file()
    top = name.parts[1:2] if name.parts[0] == ".claude" else name.parts[:1]
    is_listed = len(name.parts) > 1 and top in (("commands",), ("agents",), ("rules",))
    return is_listed and (path.suffix == ".md" or any(path.glob("*.md")))


def _is_in_dot_claude(name: str) -> bool:
    return posixpath.normpath(name).startswith(".claude/") and not is_secret(name)


def _inside(names: Iterable[str]) -> list[str]:
    return [name for name in map(posixpath.normpath, names) if not name.startswith(("..", "/"))]


def _places(manifest: Mapping[str, Any], keys: Iterable[str]) -> list[str]:
    return _inside(place for key in keys for place in redirects(manifest, key))


def _commands(root: Path, manifests: Sequence[Mapping[str, Any]]) -> str:
    """All the text that declares a plugin's hooks and servers."""
    configs = [HOOKS, MCP_CONFIG]
    for manifest in manifests:
        configs += _places(manifest, ("hooks", "mcpServers"))
    texts = [json.dumps(manifests)]
    for name in configs:
        if (root / name).is_file():
            texts.append(read_file(root / name).data.decode(errors="replace"))
    return "\n".join(texts)
