"""A folder that the user names, as the project of every task that has none."""

from collections.abc import Sequence
from pathlib import Path

from optimizer.commands.draft.project_files import GIT_SETTINGS, STEERING
from optimizer.errors import BadInput
from optimizer.files.git import Repo
from optimizer.files.ignored import is_secret, not_ignored
from optimizer.files.schema import dump_yaml
from optimizer.files.tree import LITTER, File, moved, read_file
from optimizer.workspace.config import CONFIG

FIXTURE = "project"
MAX_FILES = 2_000
MAX_BYTES = 20_000_000


def project_fixture(folder: Path, apart: Sequence[Path], not_carried: list[str]) -> dict[str, File]:
    """The workspace's files for it. `apart` is what no cell may read, such as the queries."""
    root = folder.resolve()
    kept, left_out = files_to_copy(folder, apart)
    if left_out:
        not_carried.append(
            f"{left_out} of the files in {folder}, as secrets, links, settings of "
            "git or Claude Code, or parts of the plugin or its queries"
        )
    home = f"frozen/fixtures/{FIXTURE}"
    files = moved({name: read_file(root / name) for name in kept}, home)
    if Repo(root).top:
        files[f"{home}.yaml"] = File(dump_yaml({"version": 1, "git": True}).encode())
    return files


def files_to_copy(folder: Path, apart: Sequence[Path]) -> tuple[list[str], int]:
    """Their names, and how many others are left out."""
    if not folder.is_dir():
        raise BadInput(f"--project {folder}: no such folder; name one that holds a project")
    root = folder.resolve()
    names = not_ignored(root)
    # Another workspace has held-out tasks.
    workspaces = [(root / name).parent for name in names if Path(name).name == CONFIG]
    hidden = [path.resolve() for path in (*apart, *workspaces)]
    hidden = [path for path in hidden if not root.is_relative_to(path)]

    kept = []
    for name in names:
        path = root / name
        is_plain = path.is_file() and path.resolve() == path
        if is_plain and not _is_private(name) and not any(map(path.is_relative_to, hidden)):
            kept.append(name)
    if not kept:
        raise BadInput(f"--project {folder}: has no file that can be copied; name another folder")
    if len(kept) > MAX_FILES or sum((root / name).stat().st_size for name in kept) > MAX_BYTES:
        raise BadInput(
            f"--project {folder}: holds over {MAX_FILES:,} files or {MAX_BYTES // 10**6} MB, "
            "and each run gets a copy; name a smaller folder"
        )
    return kept, len(names) - len(kept)


def _is_private(name: str) -> bool:
    for part in name.split("/"):
        folded = part.casefold()
        if part in LITTER or folded in STEERING or folded in GIT_SETTINGS:
            return True
    return is_secret(name)
