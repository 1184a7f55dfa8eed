"""A new workspace, written, locked and committed."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

from optimizer.commands.lock import lock_workspace
from optimizer.errors import BadInput
from optimizer.files.git import Repo
from optimizer.files.tree import File, Tree, write_tree
from optimizer.report.results.workspace import Initialised, Locked
from optimizer.store.ledger import IGNORE
from optimizer.workspace.config import CONFIG
from optimizer.workspace.snapshot import FOLDERS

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
            repo.run("init", "--quiet", "--initial-branch=main")
            # Locking wrote the mirror and the lock, which are not among `files`.
            tracked = [*sorted(files.keys() - {"runs/.gitignore"}), "surfaces", "frozen"]
            _commit(repo, tracked, "Start a wordopt workspace")
    return Initialised(workspace=str(root), **vars(locked))


def lock_new_tasks(root: Path, *, commit: bool) -> Locked:
    """`commit` is for a workspace that is a repository of its own."""
    locked = lock_workspace(root, "Drafted tasks.")
    if commit and locked.written:
        present = [folder for folder in FOLDERS if (root / folder).exists()]
        _commit(Repo(root), [CONFIG, *present], "Draft tasks")
    return locked


def _commit(repo: Repo, names: list[str], message: str) -> None:
    repo.run("add", "--force", "--", *names)
    flags = ("--quiet", "--no-verify", "--no-gpg-sign")
    repo.run("commit", *flags, "-m", message, env=repo.identity)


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
