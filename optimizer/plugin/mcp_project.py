"""The files that a project's own MCP servers need. The rest of its code stays behind."""

import contextlib
import itertools
import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from optimizer.errors import BadInput
from optimizer.files.ignored import Ignored, ignored_among
from optimizer.files.schema import as_list
from optimizer.files.tree import File, moved, read_file, read_tree
from optimizer.plugin.dependencies import SCRIPTS, is_workspace
from optimizer.plugin.layout import MCP_CONFIG

_ROOT_VARIABLE = re.compile(r"\$\{?CLAUDE_(?:PLUGIN_ROOT|PROJECT_DIR)(?::-[^}]*)?\}?/?")
_FILE_NAME = re.compile(r"[\w][\w./-]*\.\w+")
_IMPORT = re.compile(r"^\s*(?:from|import) +(\w+)", re.MULTILINE)


def server_files(root: Path) -> dict[str, File]:
    """`.mcp.json`, and the folder of each program that it names.

    For a program at the top of the project: itself, and the files and modules that it names.
    """
    if not (root / MCP_CONFIG).is_file():
        return {}
    files = {MCP_CONFIG: read_file(root / MCP_CONFIG)}
    started = list(_programs(files[MCP_CONFIG]))
    wanted = list(started)
    for name in wanted:  # The list grows as it is read.
        if name in files or not _is_shareable_file(root, name):
            continue
        folder = posixpath.dirname(name)
        takes_folder = name in started or name.endswith("/__init__.py")
        # Where a folder is too large to copy, the server's failure to start is reported later.
        with contextlib.suppress(BadInput):
            files[name] = read_file(root / name)
            if folder and takes_folder and not ignored_among(root, [name]):
                files |= _folder(root, folder)
            elif name.endswith(SCRIPTS):
                wanted += _named_in(files[name].data.decode(errors="replace"))
    return files


def _folder(root: Path, folder: str) -> dict[str, File]:
    ignored = Ignored(root / folder)
    tree = read_tree(root / folder, skip=lambda path: _stays_behind(root, path) or path in ignored)
    return moved({name: File(file.data, file.executable) for name, file in tree.items()}, folder)


def programs(config: Mapping[str, Any]) -> Iterator[str]:
    """The files that a server's command line may run, from the plugin's or project's folder."""
    words: list[str] = []
    for argument in (config.get("command"), *as_list(config.get("args"))):
        if isinstance(argument, str):
            bare = _ROOT_VARIABLE.sub("", argument)
            words += dict.fromkeys([bare, *re.split(r"""[\s"'=;&]+""", bare)])
    pairs = list(itertools.pairwise(["", *words]))
    folders = [word for before, word in pairs if before in ("--directory", "--project", "cd")]
    names = ["pyproject.toml"] if folders else []
    for before, word in pairs:
        if before == "-m":
            module = word.replace(".", "/")
            names += [f"{module}.py", f"{module}/__main__.py"]
        elif word.endswith(SCRIPTS) or not before:
            names.append(word)
    for name in names:
        yield posixpath.normpath(posixpath.join(*folders[:1], name))


def _programs(config: File) -> Iterator[str]:
    with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        for server in json.loads(config.data)["mcpServers"].values():
            yield from programs(server)


def _named_in(code: str) -> Iterator[str]:
    yield from map(posixpath.normpath, _FILE_NAME.findall(code))
    for module in _IMPORT.findall(code):
        yield from (f"{module}.py", f"{module}/__init__.py")


def _is_shareable_file(root: Path, name: str) -> bool:
    path = root / name
    with contextlib.suppress(OSError, ValueError):
        # A virtual environment's `python` links out of the project.
        is_inside = not posixpath.isabs(name) and path.resolve().is_relative_to(root.resolve())
        return is_inside and path.is_file() and not _stays_behind(root, path)
    return False


def _stays_behind(root: Path, path: Path) -> bool:
    """Hidden files may hold logins, and a workspace holds the answers."""
    parts = path.relative_to(root).parts
    is_hidden = any(part.startswith(".") and part != ".claude" for part in parts)
    return is_hidden or path.name == "evals" or is_workspace(path)
