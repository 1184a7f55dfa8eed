"""Match paths against the patterns of checker rules and of `paths:` frontmatter.

In both, `*` and `?` stay within one folder, `**` crosses folders wherever it stands, and `**/` may
match no folder at all. Dot files are matched and case counts. `[`, `!` and `\\` are plain text.
Glob libraries differ on these: in theirs, `vault/**.md` stays in one folder and `[id]` is a class.
"""

import re
from functools import cache

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_WILDCARD = re.compile(r"(\*\*/|\*\*|\*|\?)")
_INNERMOST_BRACES = re.compile(r"\{([^{}]*)\}")


def fits_rule(pattern: str, path: str) -> bool:
    """As a checker rule means it: `vault/**` takes in `vault` itself, and braces are plain text."""
    return _fits(pattern, path) or _fits(pattern.removesuffix("/**"), path)


def fits_frontmatter(pattern: str, path: str) -> bool:
    """As `paths:` means it: `{a,b}` is a choice, and `./` or `/` at the ends is ignored."""
    return any(_fits(each.removeprefix("./").strip("/"), path) for each in choices(pattern))


def choices(pattern: str) -> list[str]:
    """The pattern once for each choice in its braces."""
    braces = _INNERMOST_BRACES.search(pattern)
    if braces is None:
        return [pattern]
    chosen = (pattern.replace(braces[0], option, 1) for option in braces[1].split(","))
    return [spelling for each in chosen for spelling in choices(each)]


def _fits(pattern: str, path: str) -> bool:
    return _compiled(pattern).fullmatch(path) is not None


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    pieces = _WILDCARD.split(pattern)
    return re.compile("".join(_WILDCARDS.get(piece) or re.escape(piece) for piece in pieces))
