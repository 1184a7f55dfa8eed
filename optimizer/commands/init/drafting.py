"""`init --draft`: from a new workspace to one that is full of tasks, locked and committed."""

from dataclasses import replace
from pathlib import Path

from optimizer.commands.draft.command import draft_tasks
from optimizer.commands.lock import lock_workspace
from optimizer.errors import WordoptError
from optimizer.files.git import Repo
from optimizer.measure.options import Options
from optimizer.report.results.workspace import (
    Initialised,
    Locked,
)
from optimizer.workspace.config import CONFIG
from optimizer.workspace.snapshot import FOLDERS


def with_drafts(made: Initialised, options: Options, *, commit: bool) -> Initialised:
    """However drafting ends, what it wrote is locked. `commit` is for a repository of its own."""
    root = Path(made.workspace).resolve()
    try:
        drafted = draft_tasks(root, options)
    except WordoptError as error:
        error.data["workspace"] = made.workspace
        error.add_note(f"The workspace in {made.workspace} stands, and `wordopt draft` fills it.")
        raise
    finally:
        locked = lock_new_tasks(root, commit=commit)
    facts = {**vars(locked), "changed": [], "warnings": [*drafted.warnings, *locked.warnings]}
    # A note that sent the user to `wordopt draft` has been acted on.
    notes = [note for note in made.not_carried or () if "`wordopt draft`" not in note]
    return replace(made, **facts, not_carried=notes, drafted=drafted)


def lock_new_tasks(root: Path, *, commit: bool) -> Locked:
    locked = lock_workspace(root, "Drafted tasks.")
    if commit and locked.written:
        repo = Repo(root)
        present = [folder for folder in FOLDERS if (root / folder).exists()]
        repo.run("add", "--force", "--", CONFIG, *present)
        flags = ("--quiet", "--no-verify", "--no-gpg-sign")
        repo.run("commit", *flags, "-m", "Draft tasks", env=repo.identity)
    return locked
