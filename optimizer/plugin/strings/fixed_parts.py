"""The fixed text in a script's strings: each stretch between the values that it computes.

Empty stretches count too, and no wording can add or split one, so their numbers are stable.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from optimizer.plugin.strings.place import Place
from optimizer.plugin.strings.quoting import escaped, unescaped
from optimizer.plugin.strings.scanner import (
    Quoted,
    javascript_strings,
    javascript_tokens,
    python_strings,
)

BRACES = r"\{(?:[^{}]|\{[^{}]*\})*\}"
PERCENT_FIELD = r"%(?:\(\w+\))?[-+#0]*\d*(?:\.\d+)?[sdifrb]"
_FORMAT_FIELD = r"\{[\w.]*(?:[!:][^{}]*)?\}"
_NO_FIELD = "(?!)"
_JOINT = re.compile(r"\s*(?:\+\s*)?")
_COMMENT_OR_QUOTE_PAIR = re.compile(
    r"//[^\n]*|\\[^\n]|/\*.*?\*/"
    rf"""|(?P<quote>["'])(?>(?:\\.|\1{_JOINT.pattern}\1(?!\1)|(?!\1)[^\n])*)\1"""
    rf"|(?P<template>`)(?>(?:\\.|\${BRACES}|[^`])*)`",
    re.DOTALL,
)


@dataclass(frozen=True)
class StringInside:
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


def python_parts(text: str) -> Iterator[Place]:
    formats = ".format(" in text
    has_percent_operator = re.search(r"""["'\w)] % """, text)
    # The numbers in users' surfaces leave out a one-line string that goes on past `\` and CRLF.
    for pieces in _joined(text, python_strings(text.replace("\\\r\n", "\\ \n"))):
        prefix = pieces[0].prefix.lower()
        literal = _inside(pieces, keeps_unknown=True)
        source = text[literal.start : literal.end]
        if "r" in prefix or "b" in prefix:
            continue
        if "f" in prefix:
            literal = replace(literal, field=BRACES, doubled="{}")
        elif formats and re.search(_FORMAT_FIELD, source):
            literal = replace(literal, field=_FORMAT_FIELD, doubled="{}")
        elif has_percent_operator and re.search(PERCENT_FIELD, source):
            literal = replace(literal, field=PERCENT_FIELD, doubled="%")
        yield from literal.parts(text)


def javascript_parts(text: str) -> Iterator[Place]:
    for token in javascript_tokens(text):
        if token.lastgroup == "string":
            for pieces in _joined(text, javascript_strings(token)):
                yield from _inside(pieces, keeps_unknown=False).parts(text)


def quote_pair_parts(text: str) -> Iterator[Place]:
    """As `javascript_parts`, but a quote in a regular expression opens a string too.

    Users' surfaces hold numbers that were counted so, and any other count would move them.
    """
    for found in _COMMENT_OR_QUOTE_PAIR.finditer(text):
        if quote := found["quote"] or found["template"]:
            string = Quoted(*found.span(), "", quote, found[0][1:-1])
            yield from _inside([string], keeps_unknown=False).parts(text)


def _joined(text: str, strings: Iterable[Quoted]) -> list[list[Quoted]]:
    """Strings that are only joined, as a long one is over several lines, count as one."""

    def continues(last: Quoted, piece: Quoted) -> bool:
        is_alike = (last.prefix, last.quote) == (piece.prefix, piece.quote)
        is_next = _JOINT.fullmatch(text, last.end, piece.start) is not None
        return is_alike and is_next and piece.quote in ('"', "'") and bool(piece.inside)

    groups: list[list[Quoted]] = []
    for piece in strings:
        if groups and continues(groups[-1][-1], piece):
            groups[-1].append(piece)
        else:
            groups.append([piece])
    return groups


def _inside(pieces: list[Quoted], *, keeps_unknown: bool) -> StringInside:
    first = pieces[0]
    quote = first.quote
    joint = f"{quote}{_JOINT.pattern}{first.prefix}{quote}" if quote in ('"', "'") else _NO_FIELD

    def decode(source: str) -> str:
        joined = re.sub(rf"(\\.)|{joint}", r"\1", source.replace("\r\n", "\n"), flags=re.DOTALL)
        return unescaped(joined, keeps_unknown=keeps_unknown)

    return StringInside(
        first.inside_start,
        pieces[-1].inside_end,
        decode,
        encode=lambda value: escaped(value, quote),
        field=rf"\${BRACES}" if quote == "`" else _NO_FIELD,
    )
