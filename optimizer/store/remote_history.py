"""What a remote has now, and so what a push to it would publish. Every push goes through here."""

import contextlib
from collections.abc import Sequence

from optimizer.files.git import GitFailed, Repo
from optimizer.store.blocking_refs import require_room_on
from optimizer.store.remotes import parse_refs

_REFS = ("refs/heads/*", "refs/tags/*", "refs/wordopt*")


class RemoteHistory:
    """The remote is asked, since a tracking branch may be of one that was deleted or rewritten."""

    def __init__(self, repo: Repo, remote: str) -> None:
        self.repo = repo
        self.name = remote
        # A push may go to other addresses than a fetch, and to several.
        addresses = repo.line("remote", "get-url", "--push", "--all", "--", remote).splitlines()
        if addresses == [repo.line("remote", "get-url", "--", remote)]:
            addresses = [remote]
        first, *others = (self._list(address) for address in addresses)
        self.refs = {
            ref: tip for ref, tip in first.items() if all(each.get(ref) == tip for each in others)
        }
        self.address = addresses[0]
        self._fetched = False

    def _list(self, address: str) -> dict[str, str]:
        listing = self.repo.run("ls-remote", "--refs", "--", address, *_REFS, interactive=True)
        return parse_refs(listing.decode(errors="replace"))

    def require_room(self) -> None:
        require_room_on(self.repo, self.name, self.refs)

    def lacks(self, commits: Sequence[str]) -> list[str]:
        """Those of these commits and their ancestors that the remote does not have."""
        lacking = self._beyond(commits)
        if lacking and not self._fetched:
            # They may be under a branch that has moved on since it was last fetched.
            self._fetched = True
            self._fetch_unknown_branches()
            lacking = self._beyond(commits)
        return lacking

    def newest_shared(self, commits: Sequence[str]) -> list[str]:
        """Each of these that the remote has, and where the others' history meets the remote's."""
        lacking = self.lacks(commits)
        parents = self._rev_list(commits, "--parents").split()
        return [commit for commit in dict.fromkeys([*commits, *parents]) if commit not in lacking]

    def _beyond(self, commits: Sequence[str]) -> list[str]:
        return self._rev_list(commits).split()

    def _rev_list(self, commits: Sequence[str], *flags: str) -> str:
        known = (f"^{tip}" for tip in self._known_tips())
        wanted = "".join(f"{line}\n" for line in (*commits, *known))
        return self.repo.line("rev-list", *flags, "--stdin", stdin=wanted.encode())

    def _known_tips(self) -> set[str]:
        tips = "".join(f"{tip}\n" for tip in self.refs.values())
        found = self.repo.line("cat-file", "--batch-check", stdin=tips.encode()).splitlines()
        return {line.split()[0] for line in found if not line.endswith(" missing")}

    def _fetch_unknown_branches(self) -> None:
        """Only their commits: no ref here moves."""
        known = self._known_tips()
        unknown = [
            ref
            for ref, tip in self.refs.items()
            if tip not in known and ref.startswith("refs/heads/")
        ]
        if not unknown:
            return
        flags = ("--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--refmap=")
        # If this fails, more is held back, and never less.
        with contextlib.suppress(GitFailed):
            self.repo.run(
                "fetch", "--quiet", *flags, "--", self.address, *unknown, interactive=True
            )

    def push(self, *refspecs: str) -> None:
        """These and nothing else, whatever the user's settings would send along."""
        nothing_else = ("--no-follow-tags", "--no-recurse-submodules")
        self.repo.run(
            "push", "--quiet", *nothing_else, "--", self.name, *refspecs, interactive=True
        )
