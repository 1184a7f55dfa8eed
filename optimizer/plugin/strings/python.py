"""The strings and docstrings of a Python file, each named after where it stands in the code."""

import ast
import re
import warnings
from collections.abc import Iterator
from itertools import pairwise

from optimizer.plugin.strings.place import NotFound, Place
from optimizer.plugin.strings.quoting import Padding, around, escaped, wrapped
from optimizer.plugin.strings.scanner import python_strings

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
StringPath = tuple[str, ...]


def strings(text: str) -> Iterator[tuple[StringPath, Place]]:
    code = text.removeprefix("\ufeff")
    try:
        with warnings.catch_warnings(action="ignore"):
            found = list(_walk(ast.parse(code), ()))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise NotFound(f"is not Python that wordopt's interpreter can read ({error})") from None
    line_ends = [match.end() for match in re.finditer(r"\r\n?|\n", text)]
    starts = [len(text) - len(code), *line_ends]

    def offset(line: int | None, column: int | None) -> int:
        """The syntax tree counts columns in bytes."""
        assert line is not None and column is not None
        start = starts[line - 1]
        return start + len(text[start : start + column].encode()[:column].decode())

    for label, node in found:
        start = offset(node.lineno, node.col_offset)
        end = offset(node.end_lineno, node.end_col_offset)
        before = text[starts[node.lineno - 1] : start]
        is_docstring = label[-1:] == ("docstring",) and not before.strip()
        place = _place(node, text[start:end], start, before if is_docstring else "")
        if place:
            yield label, place


def _text_of(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _walk(node: ast.AST, label: StringPath) -> Iterator[tuple[StringPath, ast.expr]]:
    if isinstance(node, ast.expr) and (isinstance(node, ast.JoinedStr) or _text_of(node)):
        yield label, node
    elif isinstance(node, ast.Dict):
        entries = [
            (_text_of(key), value) for key, value in zip(node.keys, node.values, strict=True)
        ]
        name = _text_of(dict(entries).get("name"))
        for key, value in entries:
            yield from _walk(value, (*label, *filter(None, (name, key))))
    else:
        inner = (*label, *filter(None, [_name_of(node)]))
        for child in ast.iter_child_nodes(node):
            yield from _walk(child, inner)


def _name_of(node: ast.AST) -> str | None:
    """What the node adds to the labels of the strings in it."""
    if isinstance(node, _DEFINITIONS):
        return node.name
    if isinstance(node, ast.Assign):
        return ast.unparse(node.targets[0])
    if isinstance(node, ast.AnnAssign):
        return ast.unparse(node.target)
    if isinstance(node, ast.keyword):
        return node.arg
    if isinstance(node, ast.Call):
        return _text_of({each.arg: each.value for each in node.keywords}.get("name"))
    if isinstance(node, ast.Expr) and _text_of(node.value):
        return "docstring"
    return None


def _value(node: ast.expr) -> tuple[str, set[str]] | None:
    """The string and its live expressions. An f-string's `{x}` reads as the placeholder `${x}`."""
    parts = []
    live = set()
    for part in node.values if isinstance(node, ast.JoinedStr) else [node]:
        fixed = _text_of(part)
        if fixed is None:
            field = ast.unparse(ast.JoinedStr([part]))[2:-1]
            if not re.fullmatch(r"""\{[^{}"'\\]+\}""", field):
                return None
            live.add(f"${field}")
            fixed = f"${field}"
        parts.append(fixed)
    return "".join(parts), live


def _place(node: ast.expr, source: str, start: int, indent: str) -> Place | None:
    """None for a string that could not be written back, such as one with a comment inside."""
    pieces = list(python_strings(source))
    gaps = [source[one.end : other.start] for one, other in pairwise(pieces)]
    is_whole = bool(pieces) and (pieces[0].start, pieces[-1].end) == (0, len(source))
    read = _value(node)
    if read is None or not is_whole or "".join(gaps).strip(" \t\r\n\\"):
        return None
    string, live = read
    quote = pieces[0].quote
    padding = Padding.of(string, spans_lines=len(quote) == 3, indent=indent)
    joins_first_line = len(quote) == 3 and re.match(r"\\\r?\n", pieces[0].inside)
    opening = f"{quote}\\\n" if joins_first_line else quote
    gap = gaps[0] if gaps else ""

    def plain(text: str) -> str:
        return escaped(text, quote, lambda character: ascii(character)[1:-1])

    def braces_doubled(text: str) -> str:
        return plain(text).replace("{", "{{").replace("}", "}}")

    def literal(text: str) -> str:
        if not any(field in text for field in live):
            return f"{opening}{plain(text)}{quote}"
        return f"f{opening}{around(text, live, braces_doubled, lambda field: field[1:])}{quote}"

    def encode(new: str) -> str:
        padded = padding.add(new)
        if "\n" not in gap or len(quote) == 3:
            return literal(padded)
        return gap.join(map(literal, wrapped(padded, [piece.inside for piece in pieces])))

    return Place(start, start + len(source), padding.remove(string), encode)
