"""Fetch the record that other clones have pushed, without ever waiting on a person."""

import os
import signal
import subprocess

from optimizer.files.git import Repo

FETCH_SECONDS = 20.0
_NO_PROMPT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}


def fetch_record(repo: Repo) -> str | None:
    """Gives the reason why the record here may lack something, if there is one."""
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


def _fetch(repo: Repo, remote: str) -> bool:
    # As a pattern, so that a remote with no record is an answer and not a failure.
    refspec = f"+refs/heads/wordopt/record*:refs/remotes/{remote}/wordopt/record*"
    nothing_else = ("--no-tags", "--no-prune", "--no-recurse-submodules", "--no-write-fetch-head")
    with subprocess.Popen(
        ["git", "fetch", "--quiet", "--no-auto-gc", *nothing_else, "--", remote, refspec],
        cwd=repo.folder,
        env=os.environ | _NO_PROMPT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # With no terminal, ssh cannot ask for a passphrase.
    ) as process:
        try:
            return process.wait(FETCH_SECONDS) == 0
        except subprocess.TimeoutExpired:
            return False
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM)
