"""The fixed text in a script's strings: each stretch between the values that it computes.

Empty stretches count too, and no wording can add or split one, so their numbers are stable. This is
no parser. A string that it misreads fails the proof that `init` runs, and is not offered.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from optimizer.plugin.strings.quoting import unescaped
from optimizer.plugin.surfaces.surface import Place

_BRACES = r"\{(?:[^{}]|\{[^{}]*\})*\}"
_SUBSTITUTION = r"\$\((?:[^()]|\([^()]*\))*\)"
_EXPANSION = rf"\${_BRACES}|{_SUBSTITUTION}|\$[A-Za-z_]\w*|\$[\d@*#?$!]|`[^`]*`"
_PERCENT_FIELD = r"%(?:\(\w+\))?[-+#0]*\d*(?:\.\d+)?[sdifrb]"
_FORMAT_FIELD = r"\{[\w.]*(?:[!:][^{}]*)?\}"
_NO_FIELD = "(?!)"

_PYTHON_TOKEN = re.compile(r"""#.*|\\.|(?P<prefix>\b[a-zA-Z]{1,2})?(?P<quote>\"\"\"|'''|["'])""")
_JAVASCRIPT_TOKEN = re.compile(r"""//.*|\\.|/\*(?s:.*?)\*/|(?P<prefix>)(?P<quote>["'`])""")
_SHELL_TOKEN = re.compile(
    r"(?<!\S)#.*|\\.|<<|\b(?:echo|printf)\b"
    r"""|'(?P<single>(?:'\\''|[^'])*+)'"""
    rf"""|"(?P<double>(?:\\(?s:.)|{_SUBSTITUTION}|[^"\\])*+)\""""
)
_PRINTF = re.compile(r"\bprintf[ \t]+(?:-v[ \t]+\w+[ \t]+|--[ \t]+)?\Z")
_MAX_PRINTF_LENGTH = 100


@dataclass(frozen=True)
class _Literal:
    """The inside of a pair of quotes."""

    start: int
    end: int
    decode: Callable[[str], str]
    encode: Callable[[str], str]
    field: str = _NO_FIELD
    """The pattern of a computed value in it."""
    doubled: str = ""
    """The characters that stand twice, so as not to start a field."""
    escape: str = r"\\."

    def parts(self, text: str) -> Iterator[Place]:
        plain = [self.escape, *(re.escape(mark * 2) for mark in self.doubled)]
        pieces = re.compile("|".join([*plain, f"(?P<field>{self.field})"]), re.DOTALL)
        start = self.start
        for found in pieces.finditer(text, self.start, self.end):
            if found["field"]:
                yield self._place(text, start, found.start())
                start = found.end()
        yield self._place(text, start, self.end)

    def _place(self, text: str, start: int, end: int) -> Place:
        value = self.decode(text[start:end])
        for mark in self.doubled:
            value = value.replace(mark * 2, mark)

        def encode(new: str) -> str:
            for mark in self.doubled:
                new = new.replace(mark, mark * 2)
            return self.encode(new)

        return Place(start, end, value, encode)


def escaped(value: str, quote: str) -> str:
    """Locks hold the mask as this spells it, so `quoting.escaped` cannot take its place."""
    special = r"[\\`$]" if quote == "`" else rf"[\\{quote[0]}]"
    source = re.sub(special, r"\\\g<0>", value)
    if quote in ('"', "'"):
        return source.replace("\n", "\\n").replace("\t", "\\t")
    return source


def python_parts(text: str) -> Iterator[Place]:
    formats = ".format(" in text
    has_percent_operator = re.search(r"""["'\w)] % """, text)
    for prefix, literal in _code_literals(text, _PYTHON_TOKEN):
        source = text[literal.start : literal.end]
        if "r" in prefix or "b" in prefix:
            continue
        if "f" in prefix:
            literal = replace(literal, field=_BRACES, doubled="{}")
        elif formats and re.search(_FORMAT_FIELD, source):
            literal = replace(literal, field=_FORMAT_FIELD, doubled="{}")
        elif has_percent_operator and re.search(_PERCENT_FIELD, source):
            literal = replace(literal, field=_PERCENT_FIELD, doubled="%")
        yield from literal.parts(text)


def javascript_parts(text: str) -> Iterator[Place]:
    for _, literal in _code_literals(text, _JAVASCRIPT_TOKEN):
        if text[literal.end] == "`":
            literal = replace(literal, field=rf"\${_BRACES}")
        yield from literal.parts(text)


def _code_literals(text: str, token: re.Pattern[str]) -> Iterator[tuple[str, _Literal]]:
    position = 0
    while found := token.search(text, position):
        position = found.end()
        prefix = found["prefix"] or ""
        literal = found["quote"] and _code_literal(
            text, position, prefix, found["quote"], is_python=token is _PYTHON_TOKEN
        )
        if literal:
            yield prefix.lower(), literal
            position = literal.end + len(found["quote"])


def _code_literal(
    text: str, start: int, prefix: str, quote: str, *, is_python: bool
) -> _Literal | None:
    """Strings that are only joined, as a long one is over several lines, count as one."""
    joint = _NO_FIELD
    character = rf"\${_BRACES}|." if quote == "`" else "."
    if quote in ('"', "'"):
        joint = rf"{quote}\s*(?:\+\s*)?{prefix}{quote}(?!{quote})"
        character = r"[^\n]"
    inside = re.compile(rf"(?:\\.|{joint}|(?!{quote})(?:{character}))*+(?={quote})", re.DOTALL)
    found = inside.match(text, start)
    if not found:
        return None

    def decode(source: str) -> str:
        joined = re.sub(rf"(\\.)|{joint}", r"\1", source.replace("\r\n", "\n"), flags=re.DOTALL)
        return unescaped(joined, keeps_unknown=is_python)

    return _Literal(start, found.end(), decode, lambda value: escaped(value, quote))


def shell_parts(text: str, covered: Sequence[re.Pattern[str]]) -> Iterator[Place]:
    """`covered` are the commands that are containers in their own right."""
    position = 0
    while found := _SHELL_TOKEN.search(text, position):
        commands = (pattern.match(text, found.start()) for pattern in covered)
        command = next(filter(None, commands), None)
        position = (command or found).end()
        if found.lastgroup and not text.endswith("$", 0, found.start()):
            yield from _shell_literal(text, found).parts(text)


def _shell_literal(text: str, found: re.Match[str]) -> _Literal:
    if found.lastgroup == "single":
        literal = _Literal(
            *found.span("single"),
            decode=lambda source: source.replace("'\\''", "'"),
            encode=lambda value: value.replace("'", "'\\''"),
            escape=r"'\\''",
        )
    else:
        literal = _Literal(
            *found.span("double"),
            decode=lambda source: re.sub(r'\\(?:([\\$`"])|\n)', r"\1", source),
            encode=lambda value: re.sub(r'[\\$`"]', r"\\\g<0>", value),
            field=_EXPANSION,
        )
    if not _PRINTF.search(text, max(0, found.start() - _MAX_PRINTF_LENGTH), found.start()):
        return literal
    return replace(
        literal,
        decode=lambda source: unescaped(literal.decode(source), keeps_unknown=True),
        encode=lambda value: literal.encode(value.replace("\\", "\\\\").replace("\n", "\\n")),
        field=f"{literal.field}|{_PERCENT_FIELD}",
        doubled="%",
    )
