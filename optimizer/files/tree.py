"""A folder as plain data, to be hashed once, kept as a snapshot and sent to a worker."""

import hashlib
import os
import stat
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from optimizer.errors import BadInput
from optimizer.files.text import read_bytes

MAX_FILE_BYTES = 20_000_000
MAX_TREE_BYTES = 100_000_000
MAX_FILES = 20_000
MAX_FOLDER_DEPTH = 40
LITTER = frozenset(
    {".git", "__pycache__", ".DS_Store", ".pytest_cache", ".ruff_cache", ".mypy_cache", ".venv"}
)


@dataclass(frozen=True)
class File:
    data: bytes
    executable: bool = False
    link: str | None = None
    """For a symlink within the tree, the path of the file that it stands for."""

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


Tree = Mapping[str, File]


def read_tree(
    root: Path,
    *,
    follow: bool = False,
    skip: Callable[[Path], bool] = lambda _: False,
    max_files: int = MAX_FILES,
    broken: Callable[[Path], None] | None = None,
) -> dict[str, File]:
    """Every file under `root`, by POSIX path. Without `follow`, a symlink out of it is refused.

    So is one that is dead or loops, unless there is a `broken` to be told of it.
    """
    if not root.is_dir():
        return {}
    real_root = root.resolve()
    files: dict[str, File] = {}
    size = 0
    # Each folder still to read, with the real paths from the root down to it, which show a loop.
    pending: list[tuple[Path, tuple[Path, ...]]] = [(root, (real_root,))]
    while pending:
        folder, above = pending.pop()
        for path in folder.iterdir():
            if skip(path) or path.name in LITTER:
                continue
            real = Path(os.path.realpath(path)) if path.is_symlink() else above[-1] / path.name
            if broken and path.is_symlink() and _leads_nowhere(path, real, above):
                broken(path)
                continue
            inside = real.is_relative_to(real_root)
            if not inside and not follow:
                raise BadInput(
                    f"{path}: is a symlink that leads out of {root}; put a copy there instead"
                )
            if path.is_dir():
                if real in above or len(above) > MAX_FOLDER_DEPTH:
                    raise BadInput(
                        f"{path}: loops, or nests over {MAX_FOLDER_DEPTH} folders deep; "
                        "remove the link"
                    )
                pending.append((path, (*above, real)))
                continue
            name = path.relative_to(root).as_posix()
            target = real.relative_to(real_root).as_posix() if inside else name
            files[name] = read_file(path, link=None if target == name else target)
            size += len(files[name].data)
            if len(files) > max_files or size > MAX_TREE_BYTES:
                raise BadInput(
                    f"{root}: holds over {max_files:,} files or {MAX_TREE_BYTES // 10**6} MB, "
                    "and each run gets a copy; move out what is not needed"
                )
    return dict(sorted(files.items()))


def _leads_nowhere(link: Path, real: Path, above: tuple[Path, ...]) -> bool:
    """Whether the link is dead, or leads to a folder that the walk is already inside."""
    return not link.exists() or any(folder.is_relative_to(real) for folder in above)


def read_file(path: Path, link: str | None = None) -> File:
    data = read_bytes(path, MAX_FILE_BYTES)
    executable = bool(path.stat().st_mode & stat.S_IXUSR)
    return File(data, executable, link)


def write_tree(root: Path, files: Tree) -> None:
    for folder in {(root / name).parent for name in files}:
        folder.mkdir(parents=True, exist_ok=True)
    for name, file in files.items():
        (root / name).write_bytes(file.data)
        if file.executable:
            (root / name).chmod(0o755)


def under(files: Tree, folder: str) -> dict[str, File]:
    """The files in a folder, by their paths from it."""
    prefix = folder.rstrip("/") + "/"
    return {
        name.removeprefix(prefix): file for name, file in files.items() if name.startswith(prefix)
    }


def moved(files: Tree, folder: str) -> dict[str, File]:
    """The same files, inside a folder."""
    return {f"{folder}/{name}": file for name, file in files.items()}


def hashes(files: Tree) -> dict[str, str]:
    return {name: file.sha256 for name, file in files.items()}
