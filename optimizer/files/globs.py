"""Match paths against the patterns of checker rules and of `paths:` frontmatter.

In both, `*` and `?` stay within one folder, `**` crosses folders wherever it stands, and `**/` may
match no folder at all. Dot files are matched and case counts. `[`, `!` and `\\` are plain text.

`wcmatch.glob` means something else by several of these: its `vault/**.md` stays in one folder, and
its `**` skips `.` and `..`. So each wildcard is respelt as the extended pattern that says exactly
what it means here, and `wcmatch.fnmatch` does the matching.
"""

import re
from functools import cache

from wcmatch import fnmatch

_FLAGS = fnmatch.EXTMATCH | fnmatch.DOTMATCH | fnmatch.CASE | fnmatch.FORCEUNIX
_ANY_DEPTH = "*([!\n])"
_WILDCARDS = {"**/": f"?({_ANY_DEPTH}/)", "**": _ANY_DEPTH, "*": "*([!/])", "?": "[!/]"}
_WILDCARD = re.compile(r"(\*\*/|\*\*|\*|\?)")
_INNERMOST_BRACES = re.compile(r"\{([^{}]*)\}")


def fits_rule(pattern: str, path: str) -> bool:
    """As a checker rule means it: `vault/**` takes in `vault` itself, and braces are plain text."""
    return _fits(path, _rule_patterns(pattern))


def fits_frontmatter(pattern: str, path: str) -> bool:
    """As `paths:` means it: `{a,b}` is a choice, and `./` or `/` at the ends is ignored."""
    return _fits(path, _frontmatter_patterns(pattern))


def _fits(path: str, patterns: tuple[str, ...]) -> bool:
    # Both sides start with a slash, because the library matches nothing to an empty path.
    return _matcher(patterns).match(f"/{path}")


@cache
def _matcher(patterns: tuple[str, ...]) -> "fnmatch.WcMatcher[str]":
    return fnmatch.compile([f"/{pattern}" for pattern in patterns], flags=_FLAGS, limit=0)


@cache
def _rule_patterns(pattern: str) -> tuple[str, ...]:
    if pattern.endswith("/**"):
        folder = _respelt(pattern.removesuffix("/**"))
        return folder, f"{folder}/{_ANY_DEPTH}"
    return (_respelt(pattern),)


@cache
def _frontmatter_patterns(pattern: str) -> tuple[str, ...]:
    return tuple(_respelt(each.removeprefix("./").strip("/")) for each in choices(pattern))


def choices(pattern: str) -> list[str]:
    """The library's braces are the shell's, in which `{a}` is plain text and `{1..3}` a range."""
    braces = _INNERMOST_BRACES.search(pattern)
    if braces is None:
        return [pattern]
    spellings = []
    for option in braces[1].split(","):
        spellings += choices(pattern.replace(braces[0], option, 1))
    return spellings


def _respelt(pattern: str) -> str:
    pieces = _WILDCARD.split(pattern)
    return "".join(_WILDCARDS.get(piece) or fnmatch.escape(piece) for piece in pieces)
