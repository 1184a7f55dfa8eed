"""The mark by which wordopt knows a report of its own.

People write reports where they stand, which is in the plugin. Taken for one of its files, a report
would void the stored runs, and show Claude the tuning tasks with their answers.
"""

import re

_MARK = "<!-- Written by wordopt. -->\n"
_DECLARATION = r"\s*(?:<[!?](?!--).*\n)?"
"""That of HTML or XML, which must come first."""
_MARKED = re.compile((_DECLARATION + re.escape(_MARK.rstrip())).encode())


def marked(text: str) -> str:
    return re.sub(_DECLARATION, lambda found: found[0] + _MARK, text, count=1)


def is_own_report(data: bytes) -> bool:
    return _MARKED.match(data) is not None
