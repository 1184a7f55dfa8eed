"""Folders of a repository as they were at a commit, copied to a scratch folder.

An index of its own does the work, so the working tree, the real index and HEAD are only read.
"""

import os
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from optimizer.errors import BadInput
from optimizer.files.git import Repo
from optimizer.files.text import one_line

MAIN_BRANCHES = ("main", "master", "origin/main", "origin/master")
_LINK = "120000"
_SUBMODULE = "160000"


def find_commit(top: Path, ref: str | None) -> tuple[str, str]:
    """The ref, which is by default the main branch, and its commit. Nothing is fetched."""
    repo = Repo(top)
    if ref is not None and (not ref or ref.startswith("-") or "\0" in ref):
        raise BadInput(f'--against is "{one_line(ref)}"; give a branch, a tag or a commit')
    is_shallow = repo.maybe("rev-parse", "--is-shallow-repository") == "true"
    if ref:
        names = [ref, f"origin/{ref}"]  # A CI clone often has a branch only as the remote's.
    else:
        # In a clone of one branch, origin/HEAD may be the very branch that is under test.
        names = list(MAIN_BRANCHES) if is_shallow else [*MAIN_BRANCHES, "origin/HEAD"]
    for name in names:
        if commit := repo.resolve(name):
            return name, commit
    wanted = f'ref "{one_line(ref)}"' if ref else "main branch"
    clone = "this shallow clone" if is_shallow else "this repository"
    branch = one_line(ref or "main").removeprefix("origin/")
    if not repo.maybe("remote"):
        fix = "pass --against with a branch, a tag or a commit that it has"
    else:
        depth = " --depth=1" if is_shallow else ""
        fix = f"run `git fetch{depth} origin {branch}` there, and pass --against FETCH_HEAD"
    raise BadInput(f"{top}: {clone} has no {wanted}; {fix}")


class Checkout:
    """`top` is the repository's top folder, and `copy` stands for it."""

    def __init__(self, top: Path, commit: str, copy: Path) -> None:
        self.top = top
        self.commit = commit
        self.copy = copy
        self._repo = Repo(top)
        self._taken: set[str] = set()
        self._submodules: list[Checkout] = []

    def place_of(self, path: Path) -> Path:
        """Where the copy of a real path is."""
        return self.copy / path.relative_to(self.top)

    def take(self, folders: Iterable[Path], leaving: Sequence[Path] = ()) -> None:
        """Copy these folders, and whatever their links lead to in the repository."""
        with tempfile.TemporaryDirectory() as scratch:
            index = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
            self._repo.run("read-tree", self.commit, env=index)
            entries = self._entries(index)
            wanted = list(folders)
            for folder in wanted:  # The list grows as links are met.
                names = [
                    name
                    for name in entries
                    if name not in self._taken and self._belongs(name, folder, leaving)
                ]
                self._taken.update(names)
                self._write([name for name in names if entries[name][0] != _SUBMODULE], index)
                for name in names:
                    mode, commit = entries[name]
                    if mode == _LINK and (target := self._redirect(name)):
                        wanted.append(target)
                    elif mode == _SUBMODULE:
                        self._take_submodule(name, commit)

    def _belongs(self, name: str, folder: Path, leaving: Sequence[Path]) -> bool:
        """Whether the entry is in the folder, or is a link or a submodule on the way to it."""
        path = f"{self.top}/{name}/"
        if any(path.startswith(f"{left}/") for left in leaving):
            return False
        return path.startswith(f"{folder}/") or f"{folder}/".startswith(path)

    def _entries(self, index: dict[str, str]) -> dict[str, tuple[str, str]]:
        """The mode and object of each file."""
        entries = {}
        for line in self._names("--stage", env=index):
            columns, _, name = line.partition("\t")
            mode, identity, _ = columns.split()
            entries[name] = (mode, identity)
        return entries

    def _names(self, *arguments: str, env: dict[str, str] | None = None) -> list[str]:
        listing = self._repo.run("ls-files", "-z", *arguments, env=env)
        return [os.fsdecode(name) for name in listing.split(b"\0")[:-1]]

    def _write(self, names: Sequence[str], index: dict[str, str]) -> None:
        """A file that git finds unchanged keeps its bytes on disk, whatever its line ends are."""
        if not names:
            return
        common = os.path.commonpath(names) or "."
        modified = set(self._names("--modified", "--", common, env=index))
        from_git = b""
        for name in names:
            on_disk = self.top / name
            if name in modified or on_disk.is_symlink() or not on_disk.is_file():
                from_git += os.fsencode(name) + b"\0"
            else:
                self._copy_file(on_disk)
        arguments = ("checkout-index", "--force", f"--prefix={self.copy}/", "-z", "--stdin")
        self._repo.run(*arguments, stdin=from_git, env=index)

    def _copy_file(self, path: Path) -> None:
        place = self.place_of(path)
        # A link in the copy may lead out of it, and nothing there is ours to write.
        if place.resolve().is_relative_to(self.copy) and not os.path.lexists(place):
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, place, follow_symlinks=False)

    def _redirect(self, name: str) -> Path | None:
        """Make a link lead from the copy where it did from the repository. Gives what it needs."""
        link = self.copy / name
        if not link.is_symlink():  # With `core.symlinks` off, git writes a plain file.
            return None
        target = Path(os.path.normpath((self.top / name).parent / os.readlink(link)))
        inside = target.is_relative_to(self.top)
        link.unlink()
        link.symlink_to(self.place_of(target) if inside else target)
        return target if inside else None

    def _take_submodule(self, name: str, commit: str) -> None:
        folder = self.top / name
        if not (folder / ".git").exists():
            return  # It is not checked out, so it is empty on both sides.
        if not Repo(folder).resolve(commit):
            raise BadInput(
                f"{folder}: the submodule lacks its earlier commit; "
                f"run `git fetch origin {commit}` there"
            )
        submodule = Checkout(folder, commit, self.copy / name)
        submodule.take([folder])
        self._submodules.append(submodule)

    @cached_property
    def _ignored(self) -> set[Path]:
        listed = self._names("--others", "--ignored", "--exclude-standard", "--directory")
        return {self.top / name for name in listed}

    def ignores(self, path: Path) -> bool:
        if not self._ignored.isdisjoint([path, *path.parents]):
            return True
        return any(submodule.ignores(path) for submodule in self._submodules)

    def track(self) -> None:
        """Make the copy a repository that tracks all of it, so that no rule ignores any of it."""
        self.copy.mkdir(parents=True, exist_ok=True)
        repo = Repo(self.copy)
        repo.run("init", "--quiet", "--template=")
        repo.run("add", "--all", "--force", "--intent-to-add")

    def borrow(self, path: Path) -> None:
        """Take an ignored file from the disk, or the link on the way to it."""
        way = [each for each in (path, *path.parents) if each.is_relative_to(self.top)]
        source = next((each for each in reversed(way) if each.is_symlink()), path)
        if os.path.lexists(self.place_of(source)):
            return
        self._copy_file(source)
        if target := self._redirect(source.relative_to(self.top).as_posix()):
            self.take([target])
