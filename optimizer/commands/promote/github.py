"""Pull requests, through the user's own `gh`."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from urllib.parse import urlsplit

from optimizer.errors import WordoptError
from optimizer.files.git import Repo
from optimizer.files.text import one_line

GH_SECONDS = 120
_LOGGED_OUT = 4
"""By `gh help exit-codes`."""
_NO_PROMPT = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "GH_FORCE_TTY": ""}
_ADDRESS = re.compile(r"https?://\S+/pull/\d+")


class GhFailed(WordoptError):
    pass


class GhNotReady(GhFailed):
    """`gh` is not installed, or not logged in."""


class GitHub:
    """The repository that one remote names."""

    def __init__(self, repo: Repo, remote: str) -> None:
        self._folder = repo.folder
        # Of several remotes gh prefers `upstream`, which does not have the branch.
        several = len(repo.line("remote").split()) > 1
        address = _without_password(repo.line("remote", "get-url", "--push", remote))
        self._where = ["--repo", address] if several else []

    def find(self, branch: str, state: str) -> str | None:
        """The address of a branch's pull request. `state` is "open" or "all"."""
        listing = ["--head", branch, "--state", state, "--json", "url,isCrossRepository"]
        answer = self._run(["gh", "pr", "list", *self._where, *listing])
        try:
            # A fork may have a branch of the same name.
            own = [each["url"] for each in json.loads(answer) if not each.get("isCrossRepository")]
        except (ValueError, LookupError, TypeError, AttributeError):
            return None
        return str(own[0]) if own else None

    def creation(self, flags: Sequence[str]) -> list[str]:
        """The command that opens a pull request."""
        return ["gh", "pr", "create", *self._where, *flags]

    def create(self, flags: Sequence[str]) -> str:
        answer = self._run(self.creation(flags))
        if found := _ADDRESS.search(answer):
            return found[0]
        raise GhFailed(f"gh gave no pull request's address ({one_line(answer, 300)})")

    def _run(self, command: Sequence[str]) -> str:
        if shutil.which("gh") is None:
            raise GhNotReady("gh is not installed (see https://cli.github.com)")
        try:
            done = subprocess.run(
                command,
                cwd=self._folder,
                env=os.environ | _NO_PROMPT,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=GH_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise GhFailed(f"gh gave no answer in {GH_SECONDS} s") from None
        if done.returncode == _LOGGED_OUT:
            raise GhNotReady("gh is not logged in (run `gh auth login`)")
        if done.returncode:
            raise GhFailed(f"gh failed ({one_line(done.stderr, 500)})")
        return done.stdout


def _without_password(address: str) -> str:
    if not address.startswith(("http://", "https://")):
        return address
    parts = urlsplit(address)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
