"""Which of the things that git ignores a hook or a server may load. Cells get links to them."""

import os
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from optimizer.files.ignored import PACKAGES, is_secret
from optimizer.files.tree import Tree

SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".sh", ".rb")
_BUILT = ("dist", "build", "out", "target", "lib", "bin")


def is_workspace(path: Path) -> bool:
    return (path / "wordopt.yaml").is_file()


def holds_packages(path: Path) -> bool:
    is_named_so = path.name in (*PACKAGES, "vendor")
    return path.is_dir() and (is_named_so or (path / "pyvenv.cfg").is_file())


def is_dependency(path: Path) -> bool:
    """Any other ignored folder may hold a person's data, so it takes a command that names it."""
    return holds_packages(path) or (path.name in _BUILT and path.is_dir())


def links(root: Path, dependencies: Iterable[Path], copied: Tree) -> dict[str, str]:
    """The real path for each link, by its name from `root`.

    A folder is one link, unless it holds a secret, a workspace or a file that is copied. Then the
    other things in it are linked each by itself.
    """
    copies = {root / name for name in copied}
    above_copies = {folder for path in copies for folder in path.parents}

    def parts(path: Path, in_packages: bool) -> list[Path]:
        if path in copies or _stays_behind(path):
            return []
        # Packages are many, and have keys of their own to test with, so only their top is seen.
        if not path.is_dir() or (in_packages and path not in above_copies):
            return [path]
        inner = sorted(path.iterdir())
        kept = [part for each in inner for part in parts(each, in_packages or holds_packages(path))]
        return [path] if kept == inner else kept

    found = {
        part.relative_to(root).as_posix(): str(part.resolve())
        for path in sorted(set(dependencies))
        for part in parts(path, False)
    }
    # Node runs a linked file at its real path, and reads the package.json above that. The copy
    # stays in place, and the real one becomes readable.
    above = {folder / "package.json" for name in found for folder in PurePosixPath(name).parents}
    return found | {
        str(name): str((root / name).resolve()) for name in above if str(name) in copied
    }


def _stays_behind(path: Path) -> bool:
    if path.name == ".git" or is_secret(path.name) or is_workspace(path):
        return True
    if not path.is_symlink():
        return False
    # A link would make its target readable, wherever that is.
    real = Path(os.path.realpath(path))
    is_near = path.parent.resolve() in real.parents and real.exists()
    return not (is_near or holds_packages(real)) or is_secret(real.name)
