"""What is no part of a folder: what git ignores, and litter, packages and secrets by their names.

The names are given to git as further rules, so they need no `.gitignore` and no repository, and a
file that git tracks is kept whatever it matches.
"""

import contextlib
import fnmatch
import os
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from optimizer.files.git import GitFailed, Repo

PACKAGES = ("node_modules", ".venv", "venv", "__pypackages__")
"""Folders that a package manager fills."""
_SECRETS = """.env .env.* *.env .envrc .netrc .npmrc .pypirc .pgpass .git-credentials .ssh .aws
    .gnupg id_rsa* id_ecdsa* id_ed25519* *.pem *.key *.p12 *.pfx *.keystore *.tfstate *.tfvars
    credentials credentials.json .credentials* secrets.json secrets.y*ml secrets.toml
    settings.local.*""".split()
_SECRET = re.compile("|".join(map(fnmatch.translate, _SECRETS)), re.IGNORECASE)
_RULES = [f"--exclude={name}" for name in (*PACKAGES, *_SECRETS)]


def is_secret(name: str) -> bool:
    """Whether the file, or a folder on its path, is named like one that holds logins."""
    return any(map(_SECRET.match, name.split("/")))


class Ignored:
    """Answers for each path of a walk down from `root`. Git does not enter an ignored folder."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._in_force: dict[Path, frozenset[Path]] = {}

    def __contains__(self, path: Path) -> bool:
        return path in self._listing(path.parent)

    def _listing(self, folder: Path) -> frozenset[Path]:
        if folder not in self._in_force:
            # Git looks neither through a link, nor into a submodule or an ignored folder.
            starts_anew = folder == self._root or folder.is_symlink() or folder in self
            if starts_anew or (folder / ".git").exists():
                paths = frozenset(folder / name for name in _ignored(folder, "--directory"))
                # It lists a folder that holds only ignored things beside those things.
                self._in_force[folder] = paths - {path.parent for path in paths}
            else:
                self._in_force[folder] = self._listing(folder.parent)
        return self._in_force[folder]


def ignored_among(root: Path, files: Iterable[str]) -> set[str]:
    """For a few files of a folder that is too large to walk."""
    names = list(files)
    return set(_ignored(root, "--", *names)) if names else set()


def not_ignored(root: Path) -> list[str]:
    """Every file that git tracks or would add. A submodule is one name."""
    listing = ("--cached", "--others")
    with contextlib.suppress(GitFailed):
        if names := _listed(root, listing):
            return names
    return _by_own_rules(root, listing)


def _ignored(folder: Path, *arguments: str) -> list[str]:
    listing = ("--others", "--ignored", *_RULES, *arguments)
    with contextlib.suppress(GitFailed):
        names = _listed(folder, listing)
        if not names or not ("./" in names or is_wholly_ignored(folder)):
            return names
    return _by_own_rules(folder, listing)


def is_wholly_ignored(folder: Path) -> bool:
    """Whether a rule matches the folder itself or one above it, and git tracks nothing in it."""
    # At the top of a repository, git takes a rule `*` to match `.` too.
    if (folder / ".git").exists():
        return False
    asking = ("-c", "core.fsmonitor=", "--no-literal-pathspecs", "check-ignore", "--quiet", ".")
    return Repo(folder).maybe(*asking) is not None


def _by_own_rules(folder: Path, listing: Iterable[str]) -> list[str]:
    """For a folder in no repository, or in one that ignores all of it.

    An empty repository lets git read the folder's own `.gitignore` files even so.
    """
    with tempfile.TemporaryDirectory() as empty:
        for name in ("objects", "refs"):
            Path(empty, name).mkdir()
        Path(empty, "HEAD").write_text("ref: refs/heads/main\n")
        return _listed(folder, listing, GIT_DIR=empty, GIT_WORK_TREE=str(folder.resolve()))


def _listed(folder: Path, listing: Iterable[str], **env: str) -> list[str]:
    # A downloaded folder's `.git/config` could name a program as its monitor.
    command = ("-c", "core.fsmonitor=", "ls-files", "-z", "--exclude-standard")
    listed = Repo(folder).run(*command, *listing, env=env)
    return sorted({os.fsdecode(name) for name in listed.split(b"\0")[:-1]})
