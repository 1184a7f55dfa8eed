"""A new workspace, written, locked and committed."""

import contextlib
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from optimizer.commands.draft.command import Drafted
from optimizer.commands.lock import Locked, lock_workspace
from optimizer.errors import BadInput
from optimizer.files.git import Repo
from optimizer.files.tree import File, Tree, write_tree
from optimizer.store.ledger import IGNORE
from optimizer.workspace.config import CONFIG

_EXTRAS = {
    "runs/.gitignore": File(IGNORE.encode()),
    "runs/README.md": File(
        b"The ledger, transcripts, TSVs and reports. Git ignores all but this file.\n"
    ),
    "thresholds.yaml": File(
        b"version: 1\nthreshold: shadow  # never automatic; see docs/promotion.md\n"
    ),
    ".gitattributes": File(
        b"# The lock hashes bytes, so git must not rewrite line ends.\n"
        b"/frozen/** -text\n/scenarios/** -text\n/reserve/** -text\n"
        b"/surfaces/** -text\n/plugins/os-*/** -text\n"
    ),
}


@dataclass(frozen=True)
class Surveyed:
    """What a new workspace took over from a survey."""

    tasks: int
    cells: int


@dataclass(frozen=True)
class Initialised(Locked):
    """A new workspace, and what its first lock holds."""

    workspace: str
    """Its folder."""
    offered: list[str] | None = None
    """The name of every surface that was found. An example has no such key."""
    not_carried: list[str] | None = None
    """What was seen in the plugin or the imports and left out. An example has no such key."""
    passes: str | None = None
    """What counts as a pass, in a sentence. An example has no such key."""
    guessed: dict[str, str] | None = None
    """The file of each surface that only its name speaks for, and that was not taken."""
    not_tuned: list[str] | None = None
    """What else was seen in the plugin, and cannot be tuned. An example has no such key."""
    drafted: Drafted | None = None
    """What `--draft` did. There is no such key without it."""
    surveyed: Surveyed | None = None
    """What `--survey` brought. There is no such key without it."""

    def as_json(self) -> dict[str, Any]:
        present = {key: value for key, value in super().as_json().items() if value is not None}
        return {"workspace": self.workspace} | present


def create(root: Path, files: Tree, *, own_repository: bool = False) -> Initialised:
    """It becomes a git repository unless it is inside one; with `own_repository`, even then."""
    extras = {name: file for name, file in _EXTRAS.items() if not (root / name).exists()}
    files = {**extras, **files}
    top_level = {name.split("/")[0] for name in files} | {"surfaces"}
    refuse_existing(root, top_level)
    with _undone_on_failure(root, top_level):
        write_tree(root, files)
        locked = lock_workspace(root.resolve(), "A new workspace.")
        repo = Repo(root)
        if own_repository or repo.top is None:
            _first_commit(repo, files)
    return Initialised(workspace=str(root), **vars(locked))


def _first_commit(repo: Repo, files: Tree) -> None:
    tracked = sorted(files.keys() - {"runs/.gitignore"})
    repo.run("init", "--quiet", "--initial-branch=main")
    # Locking wrote the mirror and the lock, which are not among `files`.
    repo.run("add", "--force", "--", *tracked, "surfaces", "frozen")
    flags = ("--quiet", "--no-verify", "--no-gpg-sign")
    repo.run("commit", *flags, "-m", "Start a wordopt workspace", env=repo.identity)


def refuse_existing(root: Path, names: set[str]) -> None:
    if root.exists() and not root.is_dir():
        raise BadInput(f"{root}: is a file; name a folder")
    # The config is named first, since it shows that the folder is a workspace already.
    for name in sorted(names, key=lambda name: name != CONFIG):
        if (root / name).exists():
            raise BadInput(
                f"{root / name}: exists already, and init overwrites nothing; name a new folder"
            )


@contextlib.contextmanager
def _undone_on_failure(root: Path, names: set[str]) -> Iterator[None]:
    ours = [root / name for name in names] if root.exists() else [root]
    try:
        yield
    except BaseException:
        for path in ours:
            if path.is_dir():
                shutil.rmtree(path)
            elif path.exists():
                path.unlink()
        raise
