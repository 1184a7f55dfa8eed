"""Private folders for cells, outside any repository.

The same few paths are emptied and rebuilt, because the path is part of Claude Code's system prompt:
a new name for each cell would miss the provider's prompt cache.
"""

import contextlib
import getpass
import glob
import itertools
import os
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from optimizer.claude.job import Job
from optimizer.claude.leftovers import left_running
from optimizer.claude.transcript import ROOT, FileChange, place
from optimizer.errors import BadInput
from optimizer.files.text import digest
from optimizer.files.tree import LITTER, write_tree

MAX_CHANGES = 500
MAX_CHANGE_BYTES = 200_000
_CONTAMINANTS = (
    "CLAUDE.md",
    "CLAUDE.local.md",
    ".claude/CLAUDE.md",
    "AGENTS.md",
    ".claude/AGENTS.md",
    ".claude/rules",
    ".claude/skills",
    ".git",
)


def sandbox_home() -> Path:
    chosen = os.environ.get("WORDOPT_SANDBOXES")
    bases = [chosen] if chosen else [tempfile.gettempdir(), "/tmp", "/var/tmp"]
    user = str(os.getuid()) if hasattr(os, "getuid") else getpass.getuser()
    # The model sees the path, so it is named as any temporary folder might be.
    name = f"tmp{digest('sandboxes', user)[:8]}"
    for base in bases:
        home = Path(base).resolve() / name
        if _contaminated(home):
            continue
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not _is_own(home):
            raise BadInput(f"{home}: is not your own folder; set WORDOPT_SANDBOXES to one that is")
        return home
    raise BadInput(
        f"{bases[0]}: a repository or a CLAUDE.md above it would leak into every run, as would an "
        "AGENTS.md; set WORDOPT_SANDBOXES to a folder with none"
    )


def _contaminated(home: Path) -> bool:
    return any(os.path.exists(folder / name) for folder in home.parents for name in _CONTAMINANTS)


def _is_own(home: Path) -> bool:
    """In a shared temporary folder, another user may have taken the name first."""
    if home.is_symlink():
        return False
    return not hasattr(os, "getuid") or home.stat().st_uid == os.getuid()


@contextlib.contextmanager
def sandbox(home: Path, job: Job) -> Iterator[Path]:
    """The first free sandbox, built for the job, and gone afterwards with all that it started."""
    for number in itertools.count():
        with _claim(home / str(number)) as root:
            if root is None:
                continue
            older = frozenset(psutil.pids())
            try:
                for folder in ("project", "home/.claude", "tmp", *job.stores):
                    (root / folder).mkdir(parents=True)
                write_tree(root, job.files)
                if job.repository:
                    _commit_project(root, job.staged)
                _link(root, job)
                yield root
            finally:
                _clear(root, older)
            return


def _link(root: Path, job: Job) -> None:
    """The job's own files take a link's place. The project's repository sees no link."""
    for name, real in job.linked.items():
        path = root / name
        above = path.parents[: name.count("/")]
        # Nothing is made behind another link, which leads to the user's own folder.
        if os.path.lexists(path) or any(each.is_symlink() or each.is_file() for each in above):
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(real)
        if job.repository and name.startswith("project/"):
            (root / "project/.git/info").mkdir(exist_ok=True)
            with (root / "project/.git/info/exclude").open("a") as rules:
                print(glob.escape(name.removeprefix("project")), file=rules)


def _commit_project(root: Path, staged: tuple[str, ...]) -> None:
    """With a fixed author and date, since the commit's id reaches the prompt."""
    who = {"NAME": "Developer", "EMAIL": "developer@example.com", "DATE": "2025-01-01T00:00:00Z"}
    env = {
        f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in who.items()
    }
    env |= {
        "PATH": os.environ.get("PATH", ""),
        "HOME": str(root / "home"),
        "GIT_CONFIG_NOSYSTEM": "1",
    }

    def git(*arguments: str) -> None:
        subprocess.run(["git", *arguments], cwd=root / "project", env=env, capture_output=True)

    git("init", "--initial-branch=main", "--template=")
    git("add", "--all", "--", ".", *(f":(exclude,literal){path}" for path in staged))
    git("commit", "--allow-empty", "--message=Start")
    if staged:
        git("add", "--all")


def sweep(home: Path) -> None:
    """Clear what a killed wordopt left behind. Sandboxes in use are locked, and stay."""
    for root in home.iterdir():
        if root.name.isdigit():
            with _claim(root):
                pass


@contextlib.contextmanager
def _claim(root: Path) -> Iterator[Path | None]:
    lock = FileLock(f"{root}.lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        yield None
        return
    try:
        if root.exists():
            _clear(root)
        yield root
    finally:
        lock.release()


def end_processes(root: Path, older: frozenset[int] = frozenset()) -> None:
    for process in left_running(root, older):
        with contextlib.suppress(psutil.Error, OSError):
            process.kill()


def _clear(root: Path, older: frozenset[int] = frozenset()) -> None:
    end_processes(root, older)
    shutil.rmtree(root, ignore_errors=True)
    if not root.exists():
        return
    # The cell left something read-only.
    for folder, inner, files in os.walk(root):
        for name in (*inner, *files):
            path = Path(folder, name)
            if not path.is_symlink():
                path.chmod(stat.S_IRWXU)
    shutil.rmtree(root)


def changes(root: Path, job: Job) -> dict[str, FileChange]:
    """How the project, the stores and auto-memory differ from what the job put there."""
    folders = [
        *(root / store for store in job.stores),
        *root.glob("home/.claude/projects/*/memory"),
        root / "project",
    ]
    # This runs outside the jail, and a link in a folder's place could lead anywhere.
    folders = [each for each in folders if Path(os.path.realpath(each)).is_relative_to(root)]
    found: dict[str, FileChange] = {}
    seen = set()
    for path in itertools.chain.from_iterable(map(_regular_files, folders)):
        name = path.relative_to(root).as_posix()
        seen.add(name)
        before = job.files.get(name)
        # One byte more than it had is enough to show that a large file grew.
        to_compare = len(before.data) + 1 if before else 0
        with contextlib.suppress(OSError), path.open("rb") as file:
            data = file.read(max(MAX_CHANGE_BYTES, to_compare))
            differs = before is None or before.data != data
            if differs and len(found) < MAX_CHANGES:
                text = data[:MAX_CHANGE_BYTES].decode(errors="replace")
                found[place(f"{ROOT}/{name}")] = FileChange("changed" if before else "added", text)
    for name in job.files.keys() - seen:
        if name.split("/")[0] in ("project", *job.stores):
            found[name] = FileChange("removed")
    return found


def _regular_files(top: Path) -> Iterator[Path]:
    for folder, inner, files in os.walk(top):
        inner[:] = sorted(set(inner) - LITTER)
        for name in sorted(files):
            path = Path(folder, name)
            if path.is_file() and not path.is_symlink():
                yield path
