"""Files that a call read, as a glob, and whether a rule's path is among them."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from optimizer.claude.transcript import ROOT, place
from optimizer.files.globs import choices, fits_rule

_WILDCARD = re.compile(r"\[[^\]]*\]|[*?]")
_EXTENSION = re.compile(r"[^./]\.[A-Za-z]\w{0,4}$")
_MAX_BRACES = 3


@dataclass(frozen=True)
class ReadTarget:
    glob: str
    """As rules name a path."""
    excluded: tuple[str, ...] = ()
    """Folders and names that a search left out."""

    def reaches(self, pattern: str) -> bool:
        """Whether a file that fits the rule's pattern may be among these."""
        parts = self.glob.split("/")
        wanted = re.sub(r"\*\*(?=[^/])", "**/*", pattern).split("/")
        if any(_leaves_out(excluded, wanted) for excluded in self.excluded):
            return False
        if not _WILDCARD.search(self.glob):
            is_the_folder = pattern == f"{self.glob}/**"
            return fits_rule(pattern, self.glob) and not is_the_folder
        return _is_aimed(parts, wanted) and _overlap(parts, wanted)


def files(paths: Iterable[str]) -> list[ReadTarget]:
    return [ReadTarget(place(each)) for path in paths for each in _expanded(path)]


def searched(
    paths: Iterable[str], only: Sequence[str] = (), excluded: Sequence[str] = ()
) -> list[ReadTarget]:
    """What a recursive search covers. A glob in `only` that starts with `!` excludes."""
    left_out = [*excluded, *(glob[1:] for glob in only if glob.startswith("!"))]
    left_out = [each for glob in left_out for each in _expanded(glob)]
    globs = [each for glob in only if not glob.startswith("!") for each in _expanded(glob)]
    found = []
    for start in files(paths):
        found.append(start)
        if _EXTENSION.search(start.glob):
            continue
        folder = "**" if start.glob == ROOT else f"{start.glob}/**"
        for glob in globs or ["*"]:
            inside = posixpath.normpath(f"{folder}/{glob}")
            found.append(ReadTarget(inside, tuple(left_out)))
    return found


def _expanded(word: str) -> list[str]:
    """A word with many braces is inline code, whose spellings would be too many to list."""
    return choices(word) if word.count("{") <= _MAX_BRACES else [word]


def _leaves_out(excluded: str, wanted: list[str]) -> bool:
    """Whether it names a folder on the way to the wanted files, or all of those files."""
    parts = [part for part in excluded.split("/") if part not in ("", ".", "*", "**")]
    path = "/".join(wanted)
    name = "/".join(parts)
    return bool(parts) and fnmatchcase(f"/{path}/", f"*/{name}/*")


def _is_aimed(parts: list[str], wanted: list[str]) -> bool:
    """A search of the whole project passes through every folder, and is a look at none."""
    folders = [part for part in wanted[1:-1] if not _WILDCARD.search(part)]
    if wanted[0] != "project" or not folders:
        return True
    named = [part for part in parts[1:] if part.strip("*")]
    return any(fnmatchcase(folder, part) for folder in folders for part in named)


def _overlap(one: list[str], other: list[str]) -> bool:
    """Whether some path fits both globs, which are given as their parts."""
    if not one or not other:
        return not one and not other
    if "**" not in (one[0], other[0]):
        return _names_overlap(one[0], other[0]) and _overlap(one[1:], other[1:])
    if one[0] != "**":
        return _overlap(other, one)
    return len(one) == 1 or _overlap(one[1:], other) or _overlap(one, other[1:])


def _names_overlap(one: str, other: str) -> bool:
    first = _WILDCARD.split(one)
    second = _WILDCARD.split(other)
    if len(first) == 1 or len(second) == 1:
        return fnmatchcase(one, other) or fnmatchcase(other, one)
    starts_agree = first[0].startswith(second[0]) or second[0].startswith(first[0])
    ends_agree = first[-1].endswith(second[-1]) or second[-1].endswith(first[-1])
    return starts_agree and ends_agree
