"""Frontmatter as Claude Code reads it, which is not as PyYAML does.

The block ends at the first `---`, even in mid-line. If it is not valid YAML, values that look like
prose are quoted, tabs that indent become spaces, and it is parsed once more; if that fails too, the
file has no fields at all.
"""

import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

import yaml

from optimizer.plugin import lenient_yaml
from optimizer.plugin.lenient_yaml import LINE, Parsed, YamlProblem

_BLOCK = re.compile(r"\A\ufeff?---[^\S\n]*\n(.*?)---[ \t]*(?:\r?\n)?", re.DOTALL)
_ONE_LINE_FIELD = re.compile(r"^([A-Za-z_-]+):[^\S\r\n]+(\S[^\r\n\u2028\u2029]*)$", re.MULTILINE)
_LEADING_TABS = re.compile(r"(?:^|(?<=\r))\t+", re.MULTILINE)
_PROSE = re.compile(r"[{}\[\]*&#!|>%@`]|: ")
_MAYBE_YAML = re.compile(r"""^["'|>&!{#]|^\*\w|^\[(?!.*\]$)|\s#""")
_SAFE_PLAIN = re.compile(r"[^\W\d_][\w ,.;()/'’+-]* [\w ,.;()/'’+-]*[\w.)]")
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t"}
_YES = ("true", "yes", "on", "1")


def block(text: str) -> re.Match[str] | None:
    """Group 1 is the YAML; the match ends where the body starts."""
    return _BLOCK.match(text)


def _parse(text: str) -> Parsed:
    found = block(text)
    return _parse_block(found[1] if found else "")


@lru_cache(maxsize=8192)
def _parse_block(source: str) -> Parsed:
    """Every cell asks about the same blocks. The result is shared, so no one may change it."""
    as_written = lenient_yaml.parse(source)
    if as_written.fault is None:
        return as_written
    mended = lenient_yaml.parse(_mended(source))
    if mended.fault and "\r\n" in source:
        unix = source.replace("\r\n", "\n")
        mended = lenient_yaml.parse(_mended(unix))
        if mended.fault is None:
            return replace(mended, fault=_too_doubtful(unix))
    if mended.fault is None:
        return mended
    # Quoting the first line of a sound value breaks it, so the later fault is the author's.
    faults = (as_written.fault, mended.fault)
    readable = mended if as_written.root is None else as_written
    return replace(readable, fault=max(faults, key=lambda each: each.line))


def _mended(source: str) -> str:
    """A line that ends in CRLF is not quoted."""
    quoted = _ONE_LINE_FIELD.sub(_quote_prose, source)
    return _LEADING_TABS.sub(lambda tabs: "  " * len(tabs[0]), quoted)


def _too_doubtful(source: str) -> YamlProblem | None:
    """Lines that ended in CRLF are quoted only if none of them might be meant as YAML."""
    for line in _ONE_LINE_FIELD.finditer(source):
        if _quote_prose(line) != line[0] and _MAYBE_YAML.search(line[2].rstrip()):
            return YamlProblem(source.count("\n", 0, line.start()), "a value needs quotes")
    return None


def _quote_prose(line: re.Match[str]) -> str:
    key, value = line.groups()
    is_quoted = value[0] == value[-1] and value[0] in "\"'"
    if is_quoted or not _PROSE.search(value):
        return line[0]
    if value[0] + value[-1] == "[]" and isinstance(lenient_yaml.parse(value).data, list):
        return line[0]
    return f"{key}: {double_quoted(value.rstrip(' '))}"


def fields(text: str) -> dict[str, Any]:
    """What can be read, even where `fault` says that Claude Code will not."""
    data = _parse(text).data
    return data if isinstance(data, dict) else {}


def fault(text: str) -> YamlProblem | None:
    """Why Claude Code would find no fields in the block. Its `line` is the file's, from 1."""
    found = _parse(text).fault
    return found and YamlProblem(found.line + 2, found.problem)


def _nodes(root: yaml.Node | None, key: str) -> tuple[yaml.Node, yaml.Node] | None:
    """A field's key and value. Of a repeated key, the last one counts."""
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    return next((pair for pair in reversed(pairs) if pair[0].value == key), None)


def field(text: str, key: str) -> str:
    """One field as text. It is empty if it is missing, a list or a mapping."""
    nodes = _nodes(_parse(text).root, key)
    if nodes is None or not isinstance(nodes[1], yaml.ScalarNode) or lenient_yaml.is_null(nodes[1]):
        return ""
    return lenient_yaml.text_of(nodes[1]).strip()


def is_on(text: str, key: str) -> bool:
    """Whether a switch such as `disable-model-invocation` is set."""
    return field(text, key).lower() in _YES


def entry(text: str, key: str) -> tuple[int, int] | None:
    """The span of the whole `key: value` entry, or the empty span where a new one would go.

    It is of whole lines, unless the block is one mapping in braces.
    """
    found = block(text)
    if found is None:
        return None
    parsed = _parse(text)
    root = None if parsed.fault else parsed.root
    nodes = _nodes(root, key)
    lines = LINE.findall(found[1])

    def offset(line: int, column: int = 0) -> int:
        return found.start(1) + sum(map(len, lines[:line])) + column

    if nodes and isinstance(root, yaml.MappingNode) and root.flow_style:
        start, end = nodes[0].start_mark, nodes[1].end_mark
        return offset(start.line, start.column), offset(end.line, end.column)

    own_key = re.compile(rf"""{margin(text)}["']?{re.escape(key)}["']?[ \t]*:""")
    starts = [number for number, line in enumerate(lines) if own_key.match(line)]
    closed_in_mid_line = starts == [len(lines) - 1] and not lines[-1].endswith(("\n", "\r"))
    if not starts or (closed_in_mid_line and not found[0].endswith("\n")):
        return found.end(1), found.end(1)
    last = starts[-1]
    if nodes and nodes[1].end_mark.column:  # A block scalar ends at the start of the next line.
        last = max(last, nodes[1].end_mark.line)
    # Each indented line after that is the entry's too, with any blank lines between them.
    deeper = re.compile(rf"{margin(text)}[ \t]+\S")
    for number in range(last + 1, len(lines)):
        if deeper.match(lines[number]):
            last = number
        elif lines[number].strip(" \t\r\n"):
            break
    return offset(starts[-1]), offset(last + 1)


def margin(text: str) -> str:
    """What every key of the block is indented by. It is seldom anything."""
    found = block(text)
    first_key = re.search(r"(?m)^([ \t]*)[^\s#]", found[1]) if found else None
    return first_key[1] if first_key else ""


def scalar(value: str) -> str:
    """One line of YAML that reads back as exactly `value`."""
    if _SAFE_PLAIN.fullmatch(value) and "---" not in value:
        return value
    return double_quoted(value)


def double_quoted(value: str) -> str:
    escaped = "".join(map(_escape, value))
    # Three dashes would end the block, even inside quotes.
    escaped = re.sub(r"(?<=--)-", r"\\x2d", escaped)
    return f'"{escaped}"'


def _escape(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    return character if character.isprintable() else f"\\U{ord(character):08x}"
