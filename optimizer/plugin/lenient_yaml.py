"""YAML as Claude Code parses it, built on PyYAML.

Claude Code's parser follows YAML 1.2 and PyYAML 1.1, so each refuses some text that the other
takes. `tests/checks/test_odd_frontmatter.py` holds this module to the binary.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import yaml

from optimizer.errors import BadInput
from optimizer.files.schema import Loader, refuse_bombs

LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_ODD_CHARACTER = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
"""PyYAML refuses these or breaks the line at them, so they are hidden in a private-use plane."""
_HIDDEN = re.compile("[\U00100000-\U0010ffff]")
_PLANE = 0x100000
_SURROGATE_PAIR = re.compile(r"\\u(d[89ab][0-9a-f]{2})\\u(d[c-f][0-9a-f]{2})", re.IGNORECASE)
_TABS_BEFORE_NOTHING = re.compile(r"(?m)^\t[ \t]*(?=#|\r?$)")
_TABS_AFTER_INDENT = re.compile(r"(?m)^( +)\t[ \t]*+(?![\w-]+:\s|- )")
_LEADING_COMMA = re.compile(r"(?m)^([\w-]+:\s+),")
_STANDARD = "tag:yaml.org,2002:"


@dataclass(frozen=True)
class YamlProblem:
    """Why Claude Code's parser gives up."""

    line: int
    """Counted from 0."""
    problem: str


UNINDENTED = "a value goes on in a line that is not indented"


@dataclass(frozen=True)
class Parsed:
    root: yaml.Node | None
    data: Any = None
    fault: YamlProblem | None = None
    """There may be data all the same, where only Claude Code refuses the text."""


class _Loader(Loader):  # type: ignore[misc]
    """No value is a reason to give up: an unknown tag is ignored, an impossible date is text."""

    def construct_mapping(self, node: yaml.Node, deep: bool = False) -> dict[Any, Any]:
        if not isinstance(node, yaml.MappingNode):
            raise ValueError("a tag asks for a mapping")
        self.flatten_mapping(node)
        return {
            self.construct_object(key): self.construct_object(value, deep=deep)
            for key, value in node.value
            if isinstance(key, yaml.ScalarNode)  # `{{name}}` has a mapping for a key.
        }

    def construct_scalar(self, node: yaml.Node) -> str:
        super().construct_scalar(node)  # It refuses a collection.
        return text_of(node)

    def untagged(self, node: yaml.Node) -> Any:
        if isinstance(node, yaml.MappingNode):
            return self.construct_mapping(node, deep=True)
        if isinstance(node, yaml.SequenceNode):
            return self.construct_sequence(node, deep=True)
        return self.construct_scalar(node)


def _or_text(construct: Callable[[_Loader, yaml.Node], Any]) -> Callable[[_Loader, yaml.Node], Any]:
    def constructor(loader: _Loader, node: yaml.Node) -> Any:
        try:
            return construct(loader, node)
        except (ValueError, LookupError, AttributeError, TypeError):
            return loader.untagged(node)

    return constructor


_Loader.add_constructor(None, _Loader.untagged)
for _name in ("timestamp", "int", "float", "bool"):
    _tag = _STANDARD + _name
    _Loader.add_constructor(_tag, _or_text(_Loader.yaml_constructors[_tag]))


def text_of(node: yaml.Node) -> str:
    """As it is written: `no` and `1:30` are text to Claude Code."""
    return _HIDDEN.sub(_revealed, node.value)


def _hidden(character: str) -> str:
    return chr(_PLANE + ord(character))


def _revealed(hidden: re.Match[str]) -> str:
    character = chr(ord(hidden[0]) - _PLANE)
    return character if character == "," or _ODD_CHARACTER.match(character) else hidden[0]


def is_null(node: yaml.Node) -> bool:
    return node.tag == f"{_STANDARD}null"


def parse(source: str) -> Parsed:
    """The nodes keep the source's line numbers."""
    source = _ODD_CHARACTER.sub(lambda odd: _hidden(odd[0]), source)
    source = _TABS_BEFORE_NOTHING.sub("", source)
    parsed = _parse(source)
    if parsed.root is not None:
        return parsed
    # Only PyYAML objects to these.
    eased = _SURROGATE_PAIR.sub(_one_escape, source)
    eased = _TABS_AFTER_INDENT.sub(r"\1", eased)
    eased = _LEADING_COMMA.sub(lambda key: key[1] + _hidden(","), eased)
    return parsed if eased == source else _parse(eased)


def _one_escape(pair: re.Match[str]) -> str:
    character = bytes.fromhex(pair[1] + pair[2]).decode("utf-16-be")
    return f"\\U{ord(character):08x}"


def _parse(source: str) -> Parsed:
    try:
        refuse_bombs(source, "it")
        loader = _Loader(source)
        root = loader.get_single_node()
        data = None if root is None else loader.construct_document(root)
        return Parsed(root, data, _stricter_fault(source))
    except yaml.MarkedYAMLError as error:
        # What was never closed is found only further down, and is at fault where it began.
        began = error.context_mark if "block" not in (error.context or "block") else None
        mark = began or error.problem_mark
        return Parsed(None, fault=YamlProblem(mark.line if mark else 0, str(error.problem)))
    except (yaml.YAMLError, ValueError, TypeError, BadInput) as error:
        return Parsed(None, fault=YamlProblem(0, str(error).partition("\n")[0]))


def _stricter_fault(source: str) -> YamlProblem | None:
    """YAML 1.2 wants a quote or a bracket indented to its end, and a space before a comment."""
    lines = LINE.findall(source)
    indents = [-1]  # Of the block collections that are open.
    brackets = 0
    for token in yaml.scan(source, Loader):
        start, end = token.start_mark, token.end_mark
        if isinstance(token, yaml.BlockMappingStartToken | yaml.BlockSequenceStartToken):
            indents.append(start.column)
        elif isinstance(token, yaml.BlockEndToken):
            indents.pop()
        elif isinstance(token, yaml.FlowMappingEndToken | yaml.FlowSequenceEndToken):
            brackets -= 1
        elif brackets and start.column <= indents[-1]:
            return YamlProblem(start.line, UNINDENTED)
        elif isinstance(token, yaml.FlowMappingStartToken | yaml.FlowSequenceStartToken):
            brackets += 1
        elif isinstance(token, yaml.ScalarToken) and token.style in ("'", '"'):
            for number in range(start.line + 1, end.line + 1):
                if lines[number].strip() and _indent(lines[number]) <= indents[-1]:
                    return YamlProblem(number, UNINDENTED)
            if lines[end.line][end.column :].startswith("#"):
                return YamlProblem(end.line, "a comment follows a quote with no space")
    return None


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))
