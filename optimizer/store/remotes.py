"""Fetch the record that other clones have pushed, without ever waiting on a person."""

import os
import signal
import subprocess
import time

from optimizer.files.git import Repo
from optimizer.store.blocking_refs import require_room, require_room_on

FETCH_SECONDS = 20.0
DEFAULT_REMOTE = "origin"
_RECORD = "refs/heads/wordopt/record"
_NO_PROMPT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}


def fetch_record(repo: Repo) -> str | None:
    """Gives the reason why the record here may lack something, if there is one."""
    require_room(repo)
    remotes = (repo.maybe("remote") or "").split()
    silent = [remote for remote in remotes if not _fetch(repo, remote)]
    if silent:
        return (
            f"wordopt/record could not be fetched from {', '.join(silent)}, so other clones' "
            f"searches and tests may be missing; try again when `git fetch {silent[0]}` works"
        )
    if not remotes and repo.maybe("rev-parse", "--is-shallow-repository") == "true":
        return (
            "this shallow clone has no remote to fetch wordopt/record from, so earlier searches "
            "and tests may be missing; add one with `git remote add origin URL`"
        )
    return None


def parse_refs(listing: str) -> dict[str, str]:
    """The output of `git ls-remote`, as each ref's commit."""
    return {ref: tip for tip, _, ref in (line.partition("\t") for line in listing.splitlines())}


def _fetch(repo: Repo, remote: str) -> bool:
    deadline = time.monotonic() + FETCH_SECONDS
    patterns = ("refs/heads/wordopt*", "refs/wordopt")
    listing = _unattended(repo, deadline, "ls-remote", "--refs", "--", remote, *patterns)
    if listing is None:
        return False
    refs = parse_refs(listing)
    # Another remote may be a stranger's, whose branches matter only to a push there.
    if remote == DEFAULT_REMOTE or _RECORD in refs:
        require_room_on(repo, remote, refs)
    copy = f"refs/remotes/{remote}/wordopt/record"
    if _RECORD not in refs or repo.resolve(copy) == refs[_RECORD]:
        return True
    nothing_else = ("--no-tags", "--no-prune", "--no-recurse-submodules", "--no-write-fetch-head")
    fetch = ("fetch", "--quiet", "--no-auto-gc", *nothing_else, "--", remote, f"+{_RECORD}:{copy}")
    return _unattended(repo, deadline, *fetch) is not None


def _unattended(repo: Repo, deadline: float, *arguments: str) -> str | None:
    """What git printed, or None if it failed or took too long."""
    with subprocess.Popen(
        ["git", *arguments],
        cwd=repo.folder,
        env=os.environ | _NO_PROMPT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # With no terminal, ssh cannot ask for a passphrase.
    ) as process:
        try:
            out, _ = process.communicate(timeout=max(0.0, deadline - time.monotonic()))
            return None if process.returncode else out.decode(errors="replace")
        except subprocess.TimeoutExpired:
            return None
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM)
