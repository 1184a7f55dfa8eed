"""Refs are paths, so git cannot have both `wordopt` and `wordopt/record`."""

import shlex
from collections.abc import Iterable

from optimizer.errors import BadInput
from optimizer.files.git import Repo

_HEADS = "refs/heads/"


def blocking(refs: Iterable[str], *, ignore_case: bool = False) -> str | None:
    """The first of these refs that leaves no room for one of wordopt's."""
    for ref in refs:
        name = ref.lower() if ignore_case else ref
        is_parent = name in (f"{_HEADS}wordopt", "refs/wordopt")
        if is_parent or name.startswith(f"{_HEADS}wordopt/record/"):
            return ref
    return None


def require_room(repo: Repo) -> None:
    refs = list(repo.refs(_HEADS, "refs/wordopt"))
    ignore_case = repo.maybe("config", "--type=bool", "core.ignorecase") == "true"
    if ref := blocking(refs, ignore_case=ignore_case):
        old, new = _names(ref)
        fix = f"git branch -m {old} {new}"
        if not ref.startswith(_HEADS):
            fix = f"git branch {new} {old} && git update-ref -d {old}"
        raise BadInput(f"{repo.folder}: {_in_the_way(ref)}; rename it with `{fix}`")


def require_room_on(repo: Repo, remote: str, refs: Iterable[str]) -> None:
    """`refs` are those that the remote has now."""
    there = shlex.quote(remote)
    if ref := blocking(refs):
        old, new = shlex.quote(ref), _names(ref)[1]
        fix = (
            f"git fetch {there} {old} && git push {there} FETCH_HEAD:{_HEADS}{new} :{old} "
            f"&& git remote prune {there}"
        )
        raise BadInput(f"on the remote {remote}, {_in_the_way(ref)}; rename it with `{fix}`")
    copies = f"refs/remotes/{remote}/"
    if ref := blocking(name.replace(copies, _HEADS, 1) for name in repo.refs(f"{copies}wordopt")):
        raise BadInput(
            f"{repo.folder}: still lists {remote}'s deleted branch {ref.removeprefix(_HEADS)}, "
            f"which leaves no room for wordopt/record; drop it with `git remote prune {there}`"
        )


def _names(ref: str) -> tuple[str, str]:
    """For a shell: its name now, and one that is out of the way."""
    name = ref.removeprefix(_HEADS)
    return shlex.quote(name), shlex.quote(f"my-{name.replace('/', '-')}")


def _in_the_way(ref: str) -> str:
    what = f"the branch {ref.removeprefix(_HEADS)}" if ref.startswith(_HEADS) else ref
    return f"{what} leaves git no room for wordopt's own refs, such as wordopt/record"
