"""A new value for a frontmatter field, written in the style that its author chose for the old."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import yaml

from optimizer.files.schema import Loader
from optimizer.plugin import frontmatter

USUAL_WIDTH = 80
"""For a folded value that was too short to show its author's width."""
_NARROWEST = 40
_WIDEST = 120
"""A single line that is longer shows that its author does not wrap."""
_ENTRY = re.compile(r"(?s)(?P<head>[^:]*:(?:\s+#[^\n]*(?=\n))*\s*)(?P<value>.*)")
_QUOTED = re.compile(r"""(?s)"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'""")
_COMMENT_LINES = re.compile(r"(?:\n[ \t]*#[^\n]*)*\Z")
_BLOCK_HEADER = re.compile(r"[|>][\d+-]{0,2}(?:[ \t]+#[^\n]*|[ \t]*)(?=\n|\Z)")
_LONE_SPACE = re.compile(r"(?<=\S) (?=[^\s#])")
"""Folding gives back one space. A line that starts with `#` may be taken for a comment."""


@dataclass(frozen=True)
class _Style:
    head: str
    """All before the text: the key, and for a block its header and the first indent."""
    mark: str
    """`>`, `|`, a quote, or nothing for a plain value."""
    indent: str
    width: int | None
    """None if lines are not wrapped."""
    tail: str = ""
    """The comments after the value."""


def on_one_line(text: str, key: str, value: str) -> str:
    """The entry in the spelling that can hold any value."""
    if _in_braces(text):
        return f'"{key}": {frontmatter.double_quoted(value)}'
    return f"{frontmatter.margin(text)}{key}: {frontmatter.scalar(value)}\n"


def like_the_author(text: str, span: tuple[int, int], key: str, value: str) -> str:
    """The entry to put at `span`: the nearest to the old one's style that reads back exactly."""
    start, end = span
    style = _style_of(text[start:end].replace("\r\n", "\n"), frontmatter.margin(text))
    if style and not _in_braces(text):
        for written in _spellings(style, value):
            changed = text[:start] + written + text[end:]
            if _is_valid_yaml(written, key, value) and _reads_back(changed, key, value):
                return written
    return on_one_line(text, key, value)


def _in_braces(text: str) -> bool:
    found = frontmatter.block(text)
    return found is not None and re.fullmatch(r"(?s)\s*\{.*\}\s*", found[1]) is not None


def _style_of(entry: str, margin: str) -> _Style | None:
    parts = _ENTRY.fullmatch(entry.rstrip())
    if parts is None or not parts["value"]:
        return None
    head, value = parts["head"], parts["value"]
    if header := _BLOCK_HEADER.match(value):
        lines = [line for line in value[header.end() :].split("\n") if line.strip()]
        indent = min(map(_indent_of, lines), key=len, default=f"{margin}  ")
        return _Style(f"{head}{header[0]}\n{indent}", value[0], indent, _width(lines))

    quoted = _QUOTED.match(value)
    if quoted and re.fullmatch(r"(?:\s+#[^\n]*)*", value[quoted.end() :]):
        mark, tail = value[0], value[quoted.end() :]
    else:
        # A comment on a plain value's own line is mostly text that was lost, so it is not kept.
        comments = _COMMENT_LINES.search(value)
        mark, tail = "", comments[0] if comments else ""
    before = head.rpartition("\n")[2]
    lines = [line for line in (before + value.removesuffix(tail)).split("\n") if line.strip()]
    on_own_lines = "\n" in head
    if len(lines) == 1 and not on_own_lines:
        return _Style(head, mark, f"{margin}  ", None, tail)
    return _Style(head, mark, _indent_of(lines[-1]), _width(lines), tail)


def _indent_of(line: str) -> str:
    return line.removesuffix(line.lstrip(" \t"))


def _width(lines: list[str]) -> int | None:
    # One long word, such as an address, could not have been wrapped.
    longest = max((len(line.rstrip()) for line in lines if " " in line.strip()), default=0)
    if longest > _WIDEST and (len(lines) == 1 or longest > 2 * _WIDEST):
        return None
    return max(longest, _NARROWEST if len(lines) > 1 else USUAL_WIDTH)


def _spellings(style: _Style, value: str) -> Iterator[str]:
    """The author's own, then double quotes, which hold anything, at the author's width."""
    is_printable = value.replace("\n", "").isprintable()
    in_one_line = style.width is None and style.mark in ("", "'")
    if is_printable and style.mark != '"' and not (in_one_line and "\n" in value):
        yield _written(style, _unwrapped(style.mark, value))
    if style.mark in (">", "|"):
        style = replace(style, head=f"{style.head.partition(':')[0]}: ")
    yield _written(replace(style, mark='"'), frontmatter.double_quoted(value))


def _unwrapped(mark: str, value: str) -> str:
    if mark == "|":
        return value
    if mark == ">":  # It folds no line break that is next to an indented line.
        return re.sub(r"(?m)^(\S.*\n+)(?=\S)", "\\1\n", value)
    # One line break would be folded into a space, so each run of them gets one more.
    unfolded = re.sub(r"\n+", "\\g<0>\n", value)
    return "'" + unfolded.replace("'", "''") + "'" if mark else unfolded


def _written(style: _Style, unwrapped: str) -> str:
    above, newline, before = style.head.rpartition("\n")
    lines = []
    for line in unwrapped.split("\n"):
        # Wrapping these would change the value.
        verbatim = style.mark == "|" or line.startswith(" ")
        first, *words = [line] if verbatim else _LONE_SPACE.split(line)
        lines.append(before + first if line else "")
        for word in words:
            if style.width is None or len(lines[-1]) + 1 + len(word) <= style.width:
                lines[-1] += f" {word}"
            else:
                lines.append(style.indent + word)
        before = style.indent
    return above + newline + "\n".join(lines) + style.tail + "\n"


def _is_valid_yaml(entry: str, key: str, value: str) -> bool:
    """Other tools read the file too, and mend nothing."""
    try:
        read = yaml.load(re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), entry), Loader)
    except (yaml.YAMLError, ValueError):
        return False
    return isinstance(read, dict) and isinstance(read.get(key), str) and read[key].strip() == value


def _reads_back(text: str, key: str, value: str) -> bool:
    return frontmatter.fault(text) is None and frontmatter.field(text, key) == value
