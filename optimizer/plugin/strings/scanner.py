"""Where the strings of a Python or JavaScript file start and end.

This reads tokens, not grammar. A string that it misreads fails the proof that `init` runs, and is
not offered.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

EXPRESSION = r"\$\{(?>(?:[^{}`]|`[^`]*+`|\{[^{}]*+\})*)\}"
"""A computed value in a JavaScript template."""
_ONE_LINE = r""""(?>(?:[^"\\\n]|\\\r?.)*)"|'(?>(?:[^'\\\n]|\\\r?.)*)'"""
_TRIPLE = r'"""(?:\\.|[^\\])*?"""' r"|'''(?:\\.|[^\\])*?'''"
_PYTHON_TOKEN = re.compile(
    rf"#[^\n]*|(?P<prefix>\b[a-zA-Z]{{1,2}})?(?P<string>{_TRIPLE}|{_ONE_LINE})", re.DOTALL
)
_JAVASCRIPT_STRING = re.compile(rf"{_ONE_LINE}|`(?>(?:\\.|{EXPRESSION}|[^\\`])*)`", re.DOTALL)
_JAVASCRIPT_TOKEN = re.compile(
    r"(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))"
    # Strings that are added together count as one.
    rf"|(?P<string>(?:{_JAVASCRIPT_STRING.pattern})"
    rf"(?>(?:\s*+\+\s*+(?:{_JAVASCRIPT_STRING.pattern}))*))"
    r"|[\w$]+|\S",
    re.DOTALL,
)
_REGEX = re.compile(r"(?P<regex>/(?>(?:\\.|\[(?>(?:\\.|[^\]\\\n])*)\]|[^/\\\n\[])+)/)")
_BEFORE_REGEX = frozenset([*"(,=:[!&|?{};>+", "return", "case"])
_ANY_STRING = re.compile(rf"""\s*({_TRIPLE}|(["'`])(?:\\.|[^\\])*?\2)""", re.DOTALL)
_INTERPRETER = re.compile(r"#!.*\b(?:(?P<python>python|uv)|(?P<javascript>node|bun|deno))")
_SUFFIXES = {
    ".py": "python",
    **dict.fromkeys((".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"), "javascript"),
}


@dataclass(frozen=True)
class Quoted:
    """A pair of quotes, with `inside` between them. The span takes in the quotes and the prefix."""

    start: int
    end: int
    prefix: str
    quote: str
    inside: str

    @classmethod
    def of(cls, found: re.Match[str], group: int | str = 0, prefix: str = "") -> "Quoted":
        source = found[group]
        quote = source[:3] if source[:3] in ('"""', "'''") else source[0]
        start, end = found.span(group)
        return cls(start - len(prefix), end, prefix, quote, source[len(quote) : -len(quote)])

    @property
    def inside_end(self) -> int:
        return self.end - len(self.quote)

    @property
    def inside_start(self) -> int:
        return self.inside_end - len(self.inside)


def language_of(file: str, text: str) -> str | None:
    """`python` or `javascript`, by the suffix or else the first line."""
    found = _INTERPRETER.match(text)
    return _SUFFIXES.get(PurePosixPath(file).suffix) or (found.lastgroup if found else None)


def python_strings(text: str) -> Iterator[Quoted]:
    for token in _PYTHON_TOKEN.finditer(text):
        if token["string"]:
            yield Quoted.of(token, "string", token["prefix"] or "")


def javascript_tokens(text: str) -> Iterator[re.Match[str]]:
    """All but comments. `lastgroup` is `string`, `regex`, or None for a word or a mark."""
    position = 0
    last = ";"
    while token := _JAVASCRIPT_TOKEN.search(text, position):
        if token[0] == "/" and last in _BEFORE_REGEX:
            token = _REGEX.match(text, token.start()) or token
        position = token.end()
        if token.lastgroup != "comment":
            last = token[0]
            yield token


def javascript_strings(token: re.Match[str]) -> list[Quoted]:
    """The pairs of quotes within a token."""
    return list(map(Quoted.of, _JAVASCRIPT_STRING.finditer(token.string, *token.span())))


def string_at(text: str, position: int) -> Quoted | None:
    """The one that comes next but for white space, in a file of any language."""
    found = _ANY_STRING.match(text, position)
    return Quoted.of(found, 1) if found else None
