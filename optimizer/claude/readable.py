"""What programs need to read: the system's folders, and the toolchains that PATH leads to."""

import contextlib
import os
import re
import stat
import sys
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from pathlib import Path

_SYSTEM = (
    "/usr /bin /sbin /lib /lib32 /lib64 /etc /etc/resolv.conf /proc /sys /nix/store /gnu/store "
    "/snap /var/cache/fontconfig /dev/random /dev/urandom "
    "/System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes /Library/Apple "
    "/Library/Developer /Library/Frameworks /Library/Java /Applications/Xcode.app "
    "/var/db/timezone /var/db/dyld /var/select /opt/homebrew/etc"
)
_MANAGED_SETTINGS = ("/Library/Application Support/ClaudeCode", "/Library/Managed Preferences")
_NO_PROGRAMS = "/usr/src /etc/ssh /etc/ssl/private /etc/environment"
"""Projects and keys, in the midst of the system's folders."""
_PARTS = (
    "bin sbin lib lib64 libexec include share ssl conf pyvenv.cfg versions tools install/global "
    "Cellar opt Frameworks pkg/tool src/runtime"
)
"""Of the folder above a `bin`. The rest may be a project, or hold a token as ~/.cargo does."""
_MOST_LINKS = 3
"""Such as from ~/.local/bin to a tool's virtual environment, and on to its Python."""


@lru_cache(maxsize=32)
def for_programs(
    search_path: str, binary: Path, linked: tuple[str, ...], private: tuple[str, ...]
) -> tuple[str, ...]:
    """Never the home folder or one of `private`, though a toolchain inside them may be."""
    system = {Path(each).resolve() for each in (*_SYSTEM.split(), *_MANAGED_SETTINGS)}
    folders = [Path(each) for each in search_path.split(os.pathsep) if os.path.isabs(each)]
    folders += [Path(sys.executable).parent, *(Path(each, "bin") for each in linked)]
    wanted = {*system, *_toolchains(folders, system), *_claude_code(binary)}
    hidden = {Path(each).resolve() for each in (str(Path.home()), *private, *_NO_PROGRAMS.split())}
    # In some containers HOME is the root.
    hidden = (hidden - system - {Path("/")}) | set(_only_for_root(Path("/etc").resolve()))
    found = set(without(wanted - {Path("/")}, hidden))
    return tuple(sorted(str(path) for path in found if found.isdisjoint(path.parents)))


def without(paths: Iterable[Path], hidden: Collection[Path]) -> Iterator[Path]:
    """The jail can only allow, so a folder with something hidden gives way to its other entries."""
    above = {folder for each in hidden if os.path.exists(each) for folder in each.parents}

    def allowed(paths: Iterable[Path]) -> Iterator[Path]:
        for path in paths:
            if path in hidden or not os.path.exists(path):
                continue
            if path in above:
                yield from allowed(each for each in _entries(path) if not each.is_symlink())
            else:
                yield path

    return allowed(paths)


def _toolchains(folders: Iterable[Path], system: Collection[Path]) -> set[Path]:
    found: set[Path] = set()
    seen: set[Path] = set()
    for _ in range(_MOST_LINKS):
        fresh = {Path(os.path.realpath(each)) for each in folders} - seen
        seen |= fresh
        folders = []
        for folder in fresh:
            # Links in /usr/local/bin lead anywhere, but those in /usr/bin are the system's.
            if folder.parent == Path("/usr") or folder in system:
                continue
            found |= {folder, *_around(folder)}
            links = [each for each in _entries(folder) if each.is_symlink()]
            for program in map(Path, filter(os.path.isfile, map(os.path.realpath, links))):
                found |= {program, *_packages(program)}
                if program.parent.name == "bin":
                    folders.append(program.parent)
    return found


def _around(folder: Path) -> list[Path]:
    """What the programs in a folder on PATH load from beside it."""
    prefix, home = folder.parent, Path.home().resolve()
    if prefix in (home, Path("/")):
        return []
    if folder.name == "shims" or prefix.name == "node_modules":
        return [prefix]
    if folder.name not in ("bin", "sbin"):
        return []
    # Every program keeps its data in ~/.local/share.
    parts = ["lib"] if prefix == home / ".local" else _PARTS.split()
    return [prefix / part for part in parts if not os.path.islink(prefix / part)]


def _packages(program: Path) -> list[Path]:
    return [folder for folder in program.parents if folder.name == "node_modules"]


def _claude_code(binary: Path) -> Iterator[Path]:
    """With the programs that it names, if it is a wrapper script."""
    programs = [binary]
    with contextlib.suppress(OSError), binary.open("rb") as file:
        start = file.read(10_000)
        if start.startswith(b"#!"):
            named = map(os.fsdecode, re.findall(rb"""/[^\s"';]+""", start))
            programs += [
                Path(each) for each in named if os.path.isfile(each) and os.access(each, os.X_OK)
            ]
    for program in programs:
        yield from (program.resolve(), *_packages(program.resolve()))


def _only_for_root(folder: Path) -> Iterator[Path]:
    for entry in _entries(folder):
        if not entry.lstat().st_mode & stat.S_IROTH:
            yield entry


def _entries(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []
