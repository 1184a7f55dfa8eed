"""Git through plumbing alone, so that the working tree, the index and HEAD are never touched."""

import io
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from optimizer.errors import BadInput, WordoptError

_FALLBACK_IDENTITY = {"NAME": "wordopt", "EMAIL": "wordopt@localhost"}


class GitFailed(WordoptError):
    pass


class Repo:
    """The repository that holds `folder`. File names are relative to that folder."""

    def __init__(self, folder: Path) -> None:
        if shutil.which("git") is None:
            raise BadInput("git was not found, and wordopt keeps its history there; install it")
        import git

        self.folder = folder
        self._git = git.Git(folder)

    def run(
        self,
        *arguments: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        interactive: bool = False,
    ) -> bytes:
        with tempfile.TemporaryFile() as source:
            source.write(stdin)
            source.seek(0)
            execute: Any = self._git.execute
            status, out, err = execute(
                ["git", "--literal-pathspecs", *arguments],
                istream=source,
                env={"GIT_OPTIONAL_LOCKS": "0", **(env or {})},
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
                start_new_session=not interactive,  # A Ctrl-C must not cut git off in mid-write.
            )
        if status:
            raise GitFailed(f"git {arguments[0]} failed in {self.folder}: {err.strip()}")
        return bytes(out)

    def line(
        self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> str:
        return self.run(*arguments, stdin=stdin, env=env).decode(errors="replace").rstrip("\n")

    def maybe(self, *arguments: str) -> str | None:
        try:
            return self.line(*arguments)
        except GitFailed:
            return None

    @cached_property
    def prefix(self) -> str:
        """The folder's path within the repository: empty, or ending in a slash."""
        found = self.maybe("rev-parse", "--show-prefix")
        if found is None:
            raise BadInput(
                f"{self.folder}: is in no git repository, and wordopt keeps its history there; "
                "run `wordopt tune` in the skill's own folder, which needs none, or put the "
                "workspace in a repository"
            )
        return found

    def require(self) -> None:
        """Refuse a folder that is in no repository."""
        _ = self.prefix

    @property
    def top(self) -> Path | None:
        found = self.maybe("rev-parse", "--show-toplevel")
        return Path(found).resolve() if found else None

    @cached_property
    def identity(self) -> dict[str, str]:
        """Variables that let a commit be made where git knows no name."""
        if self.maybe("config", "user.email") and self.maybe("config", "user.name"):
            return {}
        wanted = {
            f"GIT_{who}_{what}": v
            for who in ("AUTHOR", "COMMITTER")
            for what, v in _FALLBACK_IDENTITY.items()
        }
        return {name: os.environ.get(name) or value for name, value in wanted.items()}

    def resolve(self, name: str) -> str | None:
        return self.maybe("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")

    def refs(self, *patterns: str) -> dict[str, str]:
        lines = (
            self.maybe("for-each-ref", "--format=%(refname) %(objectname)", *patterns) or ""
        ).splitlines()
        return {name: commit for name, _, commit in (line.rpartition(" ") for line in lines)}

    def contains(self, commit: str, ancestor: str) -> bool:
        return self.maybe("merge-base", "--is-ancestor", ancestor, commit) is not None

    def read(self, commit: str, name: str) -> bytes | None:
        try:
            return self.run("cat-file", "blob", f"{commit}:{self.prefix}{name}")
        except GitFailed:
            return None

    def read_folder(self, commit: str, folder: str) -> dict[str, bytes]:
        blobs = self.blobs(commit, folder)
        return dict(zip(blobs, self.read_blobs(list(blobs.values())), strict=True))

    def blobs(self, commit: str, folder: str) -> dict[str, str]:
        """The id of each file in a folder, by its name."""
        listing = self._listing("ls-tree", "-r", "-z", commit, "--", f"{folder}/")
        return {name: columns[2] for name, columns in listing.items()}

    def read_blobs(self, blobs: Sequence[str]) -> list[bytes]:
        if not blobs:
            return []
        wanted = "".join(f"{blob}\n" for blob in blobs)
        # For each blob git prints "ID blob SIZE", its bytes, and a line end.
        stream = io.BytesIO(self.run("cat-file", "--batch", stdin=wanted.encode()))
        contents = []
        for _ in blobs:
            size = int(stream.readline().split()[2])
            contents.append(stream.read(size))
            stream.readline()
        return contents

    def _listing(
        self, *arguments: str, env: Mapping[str, str] | None = None
    ) -> dict[str, list[str]]:
        """Entries of the form "COLUMNS<tab>NAME", by name."""
        entries = self.line(*arguments, env=env).split("\0")[:-1]
        parts = (entry.partition("\t") for entry in entries)
        return {name: columns.split() for columns, _, name in parts}

    def commit(
        self, parent: str | None, files: Mapping[str, bytes], message: str, also: str | None = None
    ) -> str:
        """A commit that is `parent` with these files replaced. No ref moves."""
        arguments = ["commit-tree", "--no-gpg-sign", self._tree(parent, files)]
        for commit in filter(None, (parent, also)):
            arguments += ["-p", commit]
        return self.line(*arguments, stdin=message.encode(), env=self.identity)

    def signed(self, commit: str) -> str:
        """The same commit, signed with the user's key."""
        headers, _, message = self.run("cat-file", "commit", commit).partition(b"\n\n")
        arguments = ["commit-tree", "--gpg-sign", f"{commit}^{{tree}}"]
        for header in headers.decode(errors="replace").splitlines():
            if header.startswith("parent "):
                arguments += ["-p", header.removeprefix("parent ")]
        # The key may ask for its passphrase on the terminal.
        made = self.run(*arguments, stdin=message, env=self.identity, interactive=True)
        return made.decode().strip()

    def _tree(self, parent: str | None, files: Mapping[str, bytes]) -> str:
        with tempfile.TemporaryDirectory() as scratch:
            index = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
            self.run("read-tree", parent or "--empty", env=index)
            staged = {}
            if files:
                staged = self._listing("ls-files", "--stage", "-z", "--", *files, env=index)
            entries = ""
            for name, data in files.items():
                mode = staged[name][0] if name in staged else "100644"
                blob = self.line("hash-object", "-w", "--stdin", stdin=data)
                entries += f"{mode} {blob}\t{self.prefix}{name}\0"
            self.run("update-index", "-z", "--index-info", stdin=entries.encode(), env=index)
            return self.line("write-tree", env=index)

    def point(self, refs: Mapping[str, str | None]) -> None:
        """Move refs in one step; None deletes one."""
        lines = (
            f"update {ref} {commit}\n" if commit else f"delete {ref}\n"
            for ref, commit in refs.items()
        )
        self.run("update-ref", "--stdin", stdin="".join(lines).encode(), env=self.identity)
