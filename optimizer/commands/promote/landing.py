"""Put a commit on a branch, all or nothing."""

import json
import os
import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from optimizer.commands.promote.plugin_commit import PluginCommit
from optimizer.commands.shared.landing_journal import JOURNAL, changed_files, checked_out, settle
from optimizer.errors import CheckFailed
from optimizer.files.git import GitFailed
from optimizer.files.text import one_line, write_atomically
from optimizer.store.audit_log import SANDBOX, Audit

"""How the name of each branch that is made here starts."""
SKIPS_HOOKS = "The commit skipped git's commit hooks, such as pre-commit and commit-msg."


@dataclass(frozen=True)
class Landed:
    commit: str
    branch: str
    notes: list[str]


def enabled(variable: str) -> bool:
    return os.environ.get(variable) == "1"


def land(
    change: PluginCommit,
    root: Path,
    audit: Audit,
    event: str,
    facts: dict[str, Any],
    *,
    may_be_main: bool,
    for_pull_request: bool = False,
) -> Landed:
    repo = change.repo
    current = checked_out(repo)
    main_allowed = enabled("WORDOPT_ALLOW_MAIN") and not for_pull_request
    notes = list(change.notes)
    if main_allowed and current and may_be_main:
        branch = current
        _require_no_edits(change)
        change = _signed_if_asked(change)
        notes.append(SKIPS_HOOKS)
    else:
        try:
            change = _signed_if_asked(change)
        except CheckFailed:
            # A night's run has nobody to unlock a key, and its branch waits for a person anyway.
            notes.append("git could not sign the commit; merge with --squash to make a signed one.")
        branch = f"{SANDBOX}{facts['run']}-{change.commit[:7]}"
        if main_allowed and may_be_main:
            notes.append("HEAD is detached.")
        elif main_allowed:
            notes.append("A rehearsal never lands on the checked-out branch.")
        if not for_pull_request:
            notes.append(f"To take it: git -C {shlex.quote(str(repo.folder))} merge {branch}")

    facts = {**facts, "commit": change.commit, "base": change.base, "branch": branch}
    journal = {"repo": str(repo.folder), "event": event, "facts": facts}
    write_atomically(root / JOURNAL, json.dumps(journal))
    try:
        if branch == current:
            repo.run(
                "merge", "--quiet", "--ff-only", "--no-autostash", change.commit, env=repo.identity
            )
        else:
            repo.point({f"refs/heads/{branch}": change.commit})
    finally:
        settle(root, audit)
    return Landed(change.commit, branch, notes)


def _signed_if_asked(change: PluginCommit) -> PluginCommit:
    """Plumbing ignores `commit.gpgsign`, so it is read here."""
    if change.repo.maybe("config", "--type=bool", "commit.gpgsign") != "true":
        return change
    try:
        return replace(change, commit=change.repo.signed(change.commit))
    except GitFailed as failure:
        raise CheckFailed(
            "nothing was applied, since commit.gpgsign is on and the commit could not be signed "
            f"({one_line(str(failure), 300)}); unlock or set your signing key, and try again"
        ) from None


def _require_no_edits(change: PluginCommit) -> None:
    names = changed_files(change.repo, change.base, change.commit)
    dirty = change.repo.line("status", "--porcelain", "--", *names)
    if dirty:
        name = dirty.splitlines()[0][3:]  # After the two status letters and a space.
        raise CheckFailed(f"{name}: has uncommitted edits; commit or stash them, and try again")
